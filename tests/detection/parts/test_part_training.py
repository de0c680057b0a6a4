import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader
from scipy.optimize import minimize

from bovw.data.copies import Fingerprints
from bovw.detection import (
    Evaluation,
    PartSettings,
    load_detector,
    read_scenes,
    save_detector,
    train_parts,
)
from bovw.detection.windows.latent_svm import STIFFNESS, Examples, objective, solve
from bovw.support.errors import InputError
from bovw.support.progress import shown_by
from tests.helpers import ROOT, interrupted_at, write_carts

QUICK = {"components": 1, "relabel": 2, "interval": 3, "padding": 3, "cache": 300, "C": 0.02}
OPTIONS = ["-x", 1, "-l", 2, "-e", 3, "-p", 3, "--cache", 300, "-c", 0.02]


@pytest.fixture(scope="module")
def carts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("carts")
    write_carts(folder / "train", 16, seed=0)
    write_carts(folder / "test", 12, seed=1)
    save_detector(trained(folder), folder / "cart.txt")
    return folder


def trained(folder, n_jobs=2, checkpoint=None, **changes):
    scenes = read_scenes(folder / "train").of_class("cart")
    return train_parts(scenes, "cart", PartSettings(**QUICK | changes), n_jobs, None, checkpoint)


@pytest.mark.parametrize("seed", range(3))
def test_the_solver_reaches_the_optimum_that_a_general_one_finds(seed):
    rng, C, J = np.random.default_rng(seed), 0.3, 2
    problems = [
        Examples(*(rng.normal(1 + s * gap, 1, (n, 8)).astype("f") for s, n in ((1, 6), (-1, 9))), 1)
        for gap in (0.2, 0.9)
    ]
    solutions = solve(problems, C, J, rng, tolerance=0.001)
    labels = np.repeat([1, -1], [6, 9])

    def constraints(x):  # x is both w, both biases, the hinges, and the largest squared norm
        ws, biases, hinges = x[:16].reshape(2, 8), x[16:18], x[18:48].reshape(2, 15)
        scores = [np.vstack(p[:2]) @ w + b for p, w, b in zip(problems, ws, biases, strict=True)]
        margins = labels * scores - 1 + hinges
        stiff = STIFFNESS - ws[:, 2::2]
        return np.r_[margins.ravel(), hinges.ravel(), stiff.ravel(), x[48] - (ws**2).sum(axis=1)]

    costs = np.r_[np.zeros(18), np.tile(np.where(labels > 0, C * J, C), 2), 0.5]
    reference = minimize(costs.dot, np.ones(49), constraints={"type": "ineq", "fun": constraints})
    assert objective(problems, solutions, C, J) == pytest.approx(reference.fun, rel=0.01)
    assert all((weights[2::2] <= np.float32(STIFFNESS)).all() for weights, _ in solutions)


def test_a_trained_model_finds_objects_facing_either_way(carts):
    detector, scenes = (
        load_detector(carts / "cart.txt"),
        read_scenes(carts / "test").of_class("cart"),
    )
    assert [len(component.parts) for component in detector.components] == [8, 8]
    assert detector.components[1].mirrors(detector.components[0])
    assert Evaluation(scenes, detector.detect_all([scene.path for scene in scenes])).ap > 0.9


def test_an_interrupted_run_resumes_to_the_same_model(carts):
    for title in ("Round 2", "Round 3"):
        with interrupted_at(title):
            trained(carts, checkpoint="run")
    with pytest.raises(InputError, match="unfinished run that differs in J"):
        trained(carts, checkpoint="run", J=3)
    with shown_by(lambda name, steps: pytest.fail(name) if "Round 2" in name else silent()):
        save_detector(trained(carts, n_jobs=1, checkpoint="run"), "resumed.txt")
    assert Path("resumed.txt").read_text() == (carts / "cart.txt").read_text()


@contextmanager
def silent():
    yield lambda done: None


def test_the_commands_go_on_from_a_model_in_3d_and_draw_it(carts, bovw):
    done = bovw(
        "detect",
        "train",
        carts / "train",
        "-m",
        carts / "cart.txt",
        "--3d",
        "-r",
        "c.txt",
        *OPTIONS,
    )
    assert "a 3D part model with 2 components" in done.out
    assert sorted(path.name for path in Path().glob("c.txt*")) == ["c.txt", "c.txt.pictures"]
    outputs = ["--results", "found.txt", "-i", "drawn", "--report", "--json"]
    done = bovw("detect", "test", carts / "test", "-m", "c.txt", "-t=-0.6", "-z", 1, *outputs)
    facts = json.loads(done.out)
    assert (facts["name"], facts["n_scenes"], facts["threshold"]) == ("cart", 10, -0.6)
    assert facts["ap"] > 0.9
    assert all(edge.isdigit() for edge in Path("found.txt").read_text().split("\n")[0].split()[2:])
    white = (cv2.imread("drawn/001.png") == 255).all(axis=2)
    assert white.sum() > 300  # the parts' outlines
    assert "cost of moving" in " ".join(
        p.extract_text() for p in PdfReader("reports/detection_report.pdf").pages
    ).replace("\n", " ")
    assert bovw("detect", "show", "c.txt").status == 0
    assert Image.open("c_template.png").width > 600


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--method", "dpm", "--stage", "svm"], "--stage is not an option of --method dpm"),
        (["--method", "dpm", "--tune"], "--tune is not an option"),
        (["-l", 2], "--relabel is not an option of --method hog"),
        (["--method", "dpm", "-x", 0], "components must be a whole number from 1"),
        (["-m", ROOT / "tests/fixtures/v1_detector.npz"], "is not a part model"),
        (["--method", "dpm", "-v", 0.99, *OPTIONS], "No window overlaps any cart by 0.99"),
    ],
)
def test_training_refuses_what_it_cannot_do(words, message, carts, bovw):
    assert message in bovw("detect", "train", carts / "train", "-r", "m.txt", *words).error
    assert not Path("m.txt").exists()


def test_training_pictures_are_remembered_beside_the_very_model(carts, bovw):
    def copies():
        done = bovw("detect", "test", carts / "train/001.png", "-m", "cart.txt", "--json")
        return json.loads(done.out)["training_copies"]

    shutil.copy(carts / "cart.txt", ".")
    assert copies() is None
    shutil.copy(carts / "cart.txt.pictures", ".")
    assert copies() == 1
    shutil.copy(ROOT / "tests/fixtures/v1_parts.txt", "cart.txt")
    assert copies() is None


def test_the_first_version_of_that_file_opens():
    detector = load_detector(ROOT / "tests/fixtures/v1_parts.txt")
    with np.load(ROOT / "tests/fixtures/v1_detections.npz") as file:
        exact, _ = detector.fingerprints.copies_among(Fingerprints.of([file["image"]], 1))
    assert exact.tolist() == [True]


def test_a_model_is_not_trained_over_itself(carts, bovw):
    words = ["-m", carts / "cart.txt", "-r", carts / "cart.txt"]
    assert "one of the inputs" in bovw("detect", "train", carts / "train", *words).error


def test_an_option_of_templates_is_refused_for_a_part_model(carts, bovw):
    done = bovw("detect", "test", carts / "test", "-m", carts / "cart.txt", "--min-size", 20)
    assert "--min-size is not an option for a dpm model" in done.error
