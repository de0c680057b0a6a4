import csv
import json
import os
import signal

import numpy as np
import pytest
from PIL import Image

from tests.helpers import (
    SET_SMALL,
    SHAPES,
    start_bovw,
    texture,
    write_classes,
)


def test_json_gives_every_class_unless_told(bovw, tmp_path):
    root = write_classes(tmp_path / "five", list("abcde"), count=2)
    bovw("train", root, "-o", "m", "--folds", 0, *SET_SMALL)
    (answer,) = json.loads(bovw("predict", "m", root / "a/000.png", "--json").out)["predictions"]
    assert sum(answer["probabilities"].values()) == pytest.approx(1)
    assert len(answer["scores"]) == 5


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


def test_predicting_loads_no_scikit_learn(model, fresh):
    out, imported = start_bovw("predict", model, fresh, flags=["-X", "importtime"]).communicate()
    assert "ring" in out
    assert " sklearn\n" not in imported


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals and pipes")
@pytest.mark.parametrize(("ending", "status"), [("interrupt", 130), ("closed pipe", 141)])
def test_being_stopped_ends_cleanly(model, shapes, ending, status):
    with start_bovw("predict", model, *[shapes] * 300) as process:
        process.stdout.readline()
        if ending == "interrupt":
            process.send_signal(signal.SIGINT)
            process.stdout.read()
        process.stdout.close()
        assert process.stderr.read() in ("", "Interrupted.\n")
    assert process.returncode == status


def test_unknown_pictures_keep_their_label_without_a_threshold(bovw, model):
    Image.new("L", (60, 60)).save("black.png")
    (row,) = csv.DictReader(bovw("predict", model, "black.png", "--csv").out.splitlines())
    assert list(row)[-2:] == ["novelty", "unknown"]
    assert (row["label"] in SHAPES, row["unknown"]) == (True, "true")
    cells = bovw("predict", model, "black.png", "--threshold=0").out.splitlines()[1].split()
    assert (cells[0], cells[4]) == ("unsure", "yes")
