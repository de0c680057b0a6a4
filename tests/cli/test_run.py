import csv
import json
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from bovw.cli.options import Script
from bovw.cli.requirements import DISTRIBUTIONS
from bovw.cli.results import matrix_lines
from bovw.support.text import width
from tests.helpers import ROOT, SET_SMALL, write_classes


def python(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)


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


def test_many_classes_put_the_matrix_in_a_file(bovw, tmp_path):
    names = ["=cmd()", *(f"class {number:02}" for number in range(29))]
    root = write_classes(tmp_path / "many", names, count=3)
    assert "worst confusions" in bovw("run", "--data-path", root, *SET_SMALL).out
    rows = list(csv.reader(Path("reports/confusion_matrix.csv").read_text().splitlines()))
    assert rows[0][1] == rows[1][0] == "'=cmd()"
    assert np.array([row[1:] for row in rows[1:]], int).sum() == 30


@pytest.mark.parametrize("count", [2, 10, 15, 20])
def test_the_matrix_fits_80_columns(count):
    names = [f"長い名前 {'x' * 60} {number}" for number in range(count)]
    lines = matrix_lines(np.full((count, count), 20), names)
    assert len(lines) == count + 1
    assert len({width(line) for line in lines}) == 1
    assert width(lines[0]) <= 80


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


def test_listings(bovw, shapes):
    assert re.search(r"2 +ring +12", bovw("classes", "--data-path", shapes).out)
    assert "kernel=" in bovw("settings").out


def test_missing_libraries_get_one_command():
    done = python(
        "-I", "-S", "-c", f"import sys; sys.path[:0] = [{str(ROOT)!r}]; import bovw.__main__", "run"
    )
    assert done.returncode == 1
    assert (
        "-m pip install --prefer-binary numpy opencv-contrib-python-headless scikit-learn"
        in done.stderr
    )
    assert len(done.stderr.splitlines()) == 1


def test_the_advice_covers_every_dependency():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {re.split("[><=]", line)[0] for line in declared} == set(DISTRIBUTIONS.values())


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], ["numpy", "sklearn"]), (["--demo", "--classes=1,2"], ["matplotlib", "typst"])],
)
def test_heavy_imports_are_late(arguments, unwanted):
    imported = python("-X", "importtime", ROOT / "main.py", *arguments).stderr
    assert "bovw.cli" in imported
    assert not [name for name in unwanted if f" {name}\n" in imported]


def test_a_wheel_holds_every_file_of_the_package(tmp_path):
    from zipfile import ZipFile

    source = tmp_path / "source"
    shutil.copytree(ROOT / "bovw", source / "bovw", ignore=shutil.ignore_patterns("__pycache__"))
    expected = {p.relative_to(source).as_posix() for p in source.rglob("*") if p.is_file()}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    build = "import os, setuptools.build_meta as b; os.chdir('source'); b.build_wheel('..')"
    assert python("-c", build).returncode == 0
    with ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert expected <= set(wheel.namelist())
