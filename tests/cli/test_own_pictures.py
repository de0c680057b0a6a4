import csv
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

from tests.helpers import ROOT, SET_SMALL, SHAPES, texture, write_classes


@pytest.fixture
def model(bovw, shapes):
    assert bovw("train", shapes, "-o", "model.npz", "--folds", 0, *SET_SMALL).status == 0
    return "model.npz"


@pytest.fixture
def fresh(tmp_path):
    return write_classes(tmp_path / "fresh", count=2, first=100)


def test_training_estimates_its_accuracy(bovw, shapes):
    (shapes / "single").mkdir()
    Image.fromarray(texture(0)).save(shapes / "single" / "only.png")
    shutil.copy(shapes / "ring/000.png", shapes / "loose.png")
    outcome = bovw("train", shapes, "-o", "new/model.npz", *SET_SMALL)
    assert "accuracy is 100.0% on 36 held-out" in outcome.out
    assert "leaving out single, which could not be tested" in " ".join(outcome.out.split())
    assert "loose.png" in outcome.err


def test_the_estimate_is_chance_on_meaningless_classes_with_copies(bovw, tmp_path):
    for seed in range(40):
        (tmp_path / "noise" / "ab"[seed % 2]).mkdir(parents=True, exist_ok=True)
        for copy in "xy":
            Image.fromarray(texture(seed)).save(f"noise/{'ab'[seed % 2]}/{seed}{copy}.png")
    facts = json.loads(bovw("train", "noise", "-o", "model.npz", "--json", *SET_SMALL).out)
    assert facts["accuracy"] < 0.75


def test_predictions_in_each_form(bovw, model, fresh):
    answers = json.loads(bovw("predict", model, fresh, "--json", "--top", 2).out)["predictions"]
    labels = np.repeat(SHAPES, 2).tolist()
    assert [answer["label"] for answer in answers] == labels
    assert all(len(answer["scores"]) == len(answer["probabilities"]) == 2 for answer in answers)
    rows = list(csv.DictReader(bovw("predict", model, fresh, "--csv").out.splitlines()))
    assert [(row["path"], row["label"]) for row in rows] == [
        (a["path"], a["label"]) for a in answers
    ]
    assert [
        line.split()[0] for line in bovw("predict", model, fresh).out.splitlines()[1:]
    ] == labels


def test_a_threshold_gives_unsure(bovw, model, shapes):
    Image.fromarray(texture(0)).save("other.png")
    outcome = bovw(
        "predict", model, "other.png", shapes / "ring/000.png", "--threshold=0.8", "--json"
    )
    assert [answer["label"] for answer in json.loads(outcome.out)["predictions"]] == [
        "unsure",
        "ring",
    ]


def test_bad_pictures_are_named_and_the_rest_answered(bovw, model, fresh):
    (fresh / "cross" / "empty.jpg").touch()
    (fresh / "ring" / "phone.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    outcome = bovw("predict", model, fresh, "absent.png", "--json")
    assert outcome.status == 1
    assert len(json.loads(outcome.out)["predictions"]) == 6
    assert all(name in outcome.err for name in ("empty.jpg", "phone.HEIC", "absent.png"))


def test_evaluation(bovw, model, shapes, fresh):
    shutil.rmtree(fresh / "square")
    shutil.copy(shapes / "ring/003.png", fresh / "ring")
    outcome = bovw("evaluate", model, fresh, "--json", "--report")
    result = json.loads(outcome.out)
    assert result["confusion_matrix"] == [[2, 0, 0], [0, 3, 0], [0, 0, 0]]
    assert (result["n_train"], result["mean_class_accuracy"]) == (36, 1)
    assert "003.png" in outcome.err
    assert "0.0%" in PdfReader("reports/report.pdf").pages[0].extract_text()
    (fresh / "star").mkdir()
    assert "no class star" in bovw("evaluate", model, fresh).error


def test_explaining(bovw, model, fresh):
    picture = fresh / "ring/100.png"
    assert "Predicted: ring" in bovw("explain", model, picture, "--class", "Cross").out
    with Image.open("100_explained.png") as drawing:
        assert drawing.width > 600
    assert "no class star" in bovw("explain", model, picture, "--class", "star").error
    assert "one of the inputs" in bovw("explain", model, picture, "-o", picture).error


def start(*arguments, flags=()):
    command = [sys.executable, *flags, "-m", "bovw", *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, env=environment)


def test_predicting_loads_no_scikit_learn(model, fresh):
    out, imported = start("predict", model, fresh, flags=["-X", "importtime"]).communicate()
    assert "ring" in out
    assert " sklearn\n" not in imported


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals and pipes")
@pytest.mark.parametrize(("ending", "status"), [("interrupt", 130), ("closed pipe", 141)])
def test_being_stopped_ends_cleanly(model, shapes, ending, status):
    with start("predict", model, *[shapes] * 300) as process:
        process.stdout.readline()
        if ending == "interrupt":
            process.send_signal(signal.SIGINT)
            process.stdout.read()
        process.stdout.close()
        assert process.stderr.read() in ("", "Interrupted.\n")
    assert process.returncode == status


def test_two_runs_at_once_agree(shapes):
    runs = [start("run", "--data-path", shapes, "--json", *SET_SMALL) for _ in range(2)]
    first, second = (json.loads(run.communicate()[0]) for run in runs)
    assert first == second
    assert not list(Path("cache").rglob("*.part"))
