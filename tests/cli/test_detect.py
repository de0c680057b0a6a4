import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

from bovw.data.decode import read_image
from bovw.detection import Evaluation, evaluate, load_detector, read_scenes
from tests.detection.helpers import NETWORK_OPTIONS, PART_OPTIONS
from tests.helpers import ROOT

pytest_plugins = ["tests.detection.fixtures"]


def test_the_demo_from_the_shell(bovw):
    assert bovw("detect", "demo").status == 0
    assert "not empty" in bovw("detect", "demo").error
    training = bovw(
        "detect", "train", "demo_scenes/train", "--method", "hog", "-r", "m", "--rounds=2", "--tune"
    )
    assert training.out.count("<- best") == 1
    outcome = bovw(
        "detect", "test", "demo_scenes/test", "-m", "m", "--json", "--report", "-i", "drawn"
    )
    result = json.loads(outcome.out)
    assert min(result["ap"], result["ap_voc07"]) > 0.9
    assert result["dice"] > 0.7
    assert len(list(Path("drawn").iterdir())) == 20
    assert (
        f"{result['ap']:.3f}" in PdfReader("reports/detection_report.pdf").pages[0].extract_text()
    )
    assert "1 template" in bovw("detect", "show", "m").out
    assert read_image("m_template.png").std() > 20


@pytest.mark.parametrize(
    "words",
    [
        ["train", "-r", "set/000.jpg"],
        ["train", "-r", "set/annotations.json"],
        ["test", "-m", "m.json", "-r", "set/annotations.json"],
        ["test", "-m", "m.json", "-r", "m.json"],
        ["test", "-m", "m.json", "-i", "linked"],
        ["test", "-m", "m.json", "-i", "locked"],
        ["test", "-m", "m.json", "-r", "locked/found.csv"],
        ["test", "-m", "m.json", "--report", "--out", "locked"],
    ],
)
def test_no_output_replaces_an_input_or_a_read_only_file(words, bovw, demo):
    shutil.copytree(demo / "test", "set")
    shutil.copy(demo / "sign.npz", "m.json")
    Path("linked").mkdir(), Path("locked").mkdir()
    Path("linked/005.jpg").hardlink_to("set/005.jpg")
    for name in ("005.jpg", "found.csv", "detection_report.pdf"):
        Path("locked", name).touch(0o444)
    done = bovw("detect", words[0], "set", *words[1:])
    assert ("read-only" if "locked" in words[-1] else "one of the inputs") in done.error
    assert "..." not in done.err  # no stage of the work began


def test_the_two_kinds_of_model_are_told_apart(bovw, demo):
    assert "holds a bovw detector" in bovw("predict", demo / "sign.npz", demo / "test").error
    classifier = ROOT / "tests/fixtures/v1_histogram.npz"
    assert "holds a bovw classifier" in bovw("detect", "show", classifier).error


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
        *PART_OPTIONS,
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


def test_the_commands_train_on_every_class_and_score_each(tents, bovw):
    words = ["--method", "yolo", "--backbone", tents, "--iterations", 160, *NETWORK_OPTIONS]
    assert bovw("detect", "train", tents / "train", "-r", "m.npz", *words).status == 0
    assert sorted(p.name for p in Path().glob("m*")) == [
        "m.npz",
        "m.npz.checkpoint",
        "m.npz.map.png",
    ]
    best, latest = load_detector("m.npz"), load_detector("m.npz.checkpoint")
    assert best.history["validation_map"] == round(max(score for *_, score in latest.curve), 4)
    assert str(tents.parent) not in json.dumps(best.history)

    test = ["detect", "test", tents / "test", "-m", "m.npz"]
    facts = json.loads(bovw(*test, "--json", "--report", "-r", "found.txt", "-i", "drawn").out)
    by_name = {own["name"]: own["ap"] for own in facts["classes"]}
    assert list(by_name) == ["cart", "tent"]
    assert facts["map"] == pytest.approx(np.mean([*by_name.values()]))
    assert facts["map"] > 0.8
    assert sorted(p.name for p in Path().glob("found*")) == ["found_cart.txt", "found_tent.txt"]
    assert "for 2 classes" in PdfReader("reports/detection_report.pdf").pages[0].extract_text()
    assert json.loads(bovw(*test, "--name", "Tent", "--json").out)["ap"] == by_name["tent"]
    data = read_scenes(tents / "test")
    found = best.detect_all([scene.path for scene in data.scenes])
    assert Evaluation(data.of_class("tent"), found).ap == pytest.approx(by_name["tent"])
    assert Evaluation(data.of_classes(), found).ap == pytest.approx(facts["map"])
    assert evaluate(best, data).ap == pytest.approx(facts["map"])
    assert evaluate(best, data.scenes, "Cart").ap == pytest.approx(by_name["cart"])
    assert facts["training_copies"] == 0
    seen = bovw("detect", "test", tents / "train/001.png", "-m", "m.npz", "--json")
    assert json.loads(seen.out)["training_copies"] == 1
    assert "(mAP) at IoU 0.5 is" in bovw(*test, "-r", "found.json").out
    assert {r["category_id"] for r in json.loads(Path("found.json").read_text())} == {0, 1}
    assert "no class 'bus'" in bovw(*test, "--name", "bus").error
    assert "no device 'tpu'" in bovw(*test, "--device", "tpu").error
    assert " tent " in bovw("detect", "test", tents / "test/001.png", "-m", "m.npz", "-t", 0.05).out
    assert bovw("detect", "show", "m.npz").status == 0


def run_python(code, *words, **environment):
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | environment
    command = [sys.executable, "-c", f"{code}; from bovw.cli import entry_point; entry_point()"]
    return subprocess.run(
        [*command, *map(str, words)], capture_output=True, text=True, env=environment
    )


def test_without_pytorch_only_networks_ask_for_it(tents):
    hidden, picture = "import sys; sys.modules['torch'] = None", tents / "test/001.png"
    for words in (
        ["train", tents / "train", "--method", "yolo", "-r", "m"],
        ["test", picture, "-m", ROOT / "tests/fixtures/v2_detector.npz"],
    ):
        done = run_python(hidden, "detect", *words)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1)
        assert "pip install --prefer-binary torch" in done.stderr
    template = ROOT / "tests/fixtures/v1_detector.npz"
    assert run_python(hidden, "detect", "test", picture, "-m", template).returncode == 0
