import json
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from bovw.cli.options import Script
from tests.helpers import ROOT, SET_SMALL, python, start_bovw, write_classes


def test_two_runs_at_once_agree(shapes):
    runs = [start_bovw("run", "--data-path", shapes, "--json", *SET_SMALL) for _ in range(2)]
    first, second = (json.loads(run.communicate()[0]) for run in runs)
    assert first == second
    assert not list(Path("cache").rglob("*.part"))


def test_main_py_runs_the_demo_from_any_folder():
    done = python(ROOT / "main.py", "--demo")
    assert done.returncode == 0
    assert "handwritten digits" in done.stdout
    assert float(re.search(r"The test error is ([\d.]+)%", done.stdout)[1]) < 10
    assert max(map(len, done.stdout.splitlines())) <= 80
    assert "Learning the vocabulary" in done.stderr


def test_json_is_all_of_stdout(bovw, shapes):
    result = json.loads(
        bovw("run", "--data-path", shapes, "--json", "--classes", "ring,1", *SET_SMALL).out
    )
    assert result["classes"] == ["ring", "cross"]
    assert (result["n_train"], result["n_test"]) == (16, 8)
    assert result["confusion_matrix"] == [[4, 0], [0, 4]]
    assert (result["test_error"], result["mean_class_accuracy"]) == (0, 1)


def test_splits_are_averaged(bovw, tmp_path):
    root = write_classes(tmp_path / "hard", noise=250)
    common = ["run", "--data-path", root, "--json", *SET_SMALL]
    result = json.loads(bovw(*common, "--seed", 4, "--splits", 3).out)
    errors = [json.loads(bovw(*common, "--seed", seed).out)["test_error"] for seed in (4, 5, 6)]
    assert [split["test_error"] for split in result["splits"]] == errors
    assert result["test_error"] == pytest.approx(np.mean(errors))
    assert result["test_error_std"] == pytest.approx(np.std(errors, ddof=1))


def test_main_pys_path_is_relative_to_it(bovw, tmp_path):
    write_classes(tmp_path / "project" / "mine")
    outcome = bovw(*SET_SMALL, script=Script([3, 2], "mine", tmp_path / "project"))
    assert re.search(r"A square +4 +0\nB ring +0 +4", outcome.out)
    assert "trains on 8 and tests on 4" in " ".join(outcome.out.split())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--classes 0 1", "no class 0; choose from 1 to 3"),
        ("--classes 1-102", "choose from 1 to 3"),
        ("--classes 2,ring", "chosen twice"),
        ("--classes 1 rnig", "did you mean ring"),
        ("--classes 2", "two or more"),
        ("--classes 3-1", "backwards"),
        ("--train 12", "none to test"),
        ("--train 0", "1 or more"),
        ("--jobs 0", "--jobs"),
        ("--set S=20 --set descriptor=dense", "too small for the largest scale"),
        ("--set K=60000", "above the 2000 descriptors"),
        ("--set K=1500 --train 2", "descriptors sampled"),
        ("--set kernal=rbf", "did you mean kernel"),
        ("--set step=1.5", "step must be a whole number"),
        ("--set C=nan", "C must be a number"),
        ("--set C", "NAME=VALUE"),
        ("--set encoder=vlad --set kernel=chi2", "negative entries"),
    ],
)
def test_bad_options_get_one_line(bovw, shapes, options, cause):
    assert cause in bovw("run", "--data-path", shapes, *SET_SMALL, *options.split()).error


def test_bad_folders_get_one_line_before_training(bovw, shapes):
    (shapes / "ring/011.png").write_bytes(b"not a picture")
    outcome = bovw("run", "--data-path", shapes, *SET_SMALL)
    assert "011.png" in outcome.error
    assert "vocabulary" not in outcome.err
    (shapes / "void").mkdir()
    assert "void has no pictures" in bovw("run", "--data-path", shapes).error
    assert "no class folders" in bovw("run", "--data-path", shapes / "ring").error


def test_blank_and_odd_images_are_valid(bovw, shapes):
    for name, size in [("000", (50, 50)), ("001", (1, 1)), ("010", (3000, 1)), ("011", (9, 9))]:
        Image.new("L", size, 200).save(shapes / "ring" / f"{name}.png")
    assert json.loads(bovw("run", "--data-path", shapes, "--json", *SET_SMALL).out)["n_test"] == 12
