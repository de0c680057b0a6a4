import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pypdf import PdfReader

from bovw.detection import Evaluation, evaluate, load_detector, read_scenes
from bovw.detection.boxes import iou
from tests.detection.helpers import EXPORT_CLASSES
from tests.helpers import ROOT

pytest_plugins = ["tests.detection.fixtures"]


def test_the_three_result_formats_agree(bovw, demo):
    for name in ("r.txt", "r.csv", "r.json"):
        assert (
            bovw(
                "detect", "test", demo / "test", "-m", demo / "sign.npz", "-t=-0.5", "-r", name
            ).status
            == 0
        )
    lines = np.loadtxt("r.txt")
    table = [
        [row[k] for k in ("left", "top", "right", "bottom")]
        for row in csv.DictReader(Path("r.csv").read_text().splitlines())
    ]
    records = COCO(demo / "test/annotations.json").loadRes("r.json").dataset["annotations"]
    corners = np.array([[x, y, x + w, y + h] for x, y, w, h in (r["bbox"] for r in records)])
    np.testing.assert_allclose(np.array(table, float), corners)
    np.testing.assert_allclose(lines[:, 2:] - [1, 1, 0, 0], corners)
    assert lines[:, 1].min() >= -0.5


def test_plain_pictures_with_a_bad_one(bovw, demo):
    Path("plain").mkdir()
    shutil.copy(demo / "test/000.jpg", "plain")
    Path("plain/bad.jpg").touch()
    outcome = bovw("detect", "test", "plain", "-m", demo / "sign.npz", "--json")
    assert "bad.jpg" in outcome.error
    boxes = np.array([record["box"] for record in json.loads(outcome.out)["detections"]])
    assert (iou(read_scenes(demo / "test").scenes[0].boxes, boxes).max(axis=1) > 0.6).all()
    assert (
        "themselves"
        in bovw("detect", "test", "plain", "-m", demo / "sign.npz", "-i", "plain").error
    )


def test_python_scores_as_the_command_does(bovw, demo):
    bovw("detect", "test", demo / "test", "-m", demo / "sign.npz", "-r", "found.json")
    detector, data = load_detector(demo / "sign.npz"), read_scenes(demo / "test")
    scores = [record["score"] for record in json.loads(Path("found.json").read_text())]
    by_hand = Evaluation(data.of_class("sign"), detector.detect_all([s.path for s in data.scenes]))
    for result in (by_hand, evaluate(detector, data)):
        np.testing.assert_allclose(result.curve[0], sorted(scores, reverse=True), atol=1e-5)


def test_a_recompressed_training_picture_is_recognised(bovw, demo):
    shutil.copytree(demo / "test", "mixed")
    Image.open(demo / "train/003.jpg").save("mixed/003.jpg", quality=50)
    done = bovw("detect", "test", "mixed", "-m", demo / "sign.npz", "--json")
    assert json.loads(done.out)["near_copies"] == 1


def test_the_test_counts_each_class_at_its_own_threshold(export, bovw):
    words = "detect", "test", export / "set", "-m", export / "m"
    facts = json.loads(bovw(*words, "--json", "--report").out)
    assert [own["threshold"] for own in facts["classes"]] == load_detector(export / "m").thresholds
    assert all(own["precision"] == own["recall"] == 1 for own in facts["classes"])
    assert 0.4 < facts["map_coco"] < facts["map"]
    assert facts["map_coco_large"] is None
    text = "".join(page.extract_text() for page in PdfReader("reports/detection_report.pdf").pages)
    assert "(background)" in text
    assert f"{facts['classes'][0]['ap_coco']:.3f}" in text
    one = json.loads(bovw(*words, "--json", "--name", "post").out)
    assert (one["threshold"], one["map"]) == (facts["classes"][1]["threshold"], one["ap"])
    assert "validation had 6 of these 6" in bovw(*words, "--split", "valid").err


def test_a_class_that_was_not_learned_is_named_in_a_test(export, bovw):
    done = bovw("detect", "test", export / "set", "-m", export / "m", "--split=train", "--json")
    assert json.loads(done.out)["unscored"] == {"stray": 1}
    assert "the model lacks: stray (1)" in done.err


def test_written_labels_are_read_back_and_never_replaced(export, bovw):
    Path("new").mkdir()
    for picture in (export / "set/test/images").iterdir():
        Path("new", picture.name).write_bytes(picture.read_bytes())
    assert bovw("detect", "test", "new", "-m", export / "m", "--labels", "new").status == 0
    assert Path("new/classes.txt").read_text().splitlines() == [*EXPORT_CLASSES, "stray"]
    truths = read_scenes(export / "set", "test").scenes
    for written, truth in zip(read_scenes("new").scenes, truths, strict=True):
        for name in EXPORT_CLASSES:
            assert iou(written.labelled(name).boxes, truth.labelled(name).boxes).item() > 0.5
    Path("new/0.txt").write_text("0 0.5 0.5 0.1 0.1\n")
    again = bovw("detect", "test", "new", "-m", export / "m", "--labels", "new")
    assert "may hold corrections" in again.error
    assert Path("new/0.txt").read_text() == "0 0.5 0.5 0.1 0.1\n"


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


def test_an_option_of_templates_is_refused_for_a_part_model(carts, bovw):
    done = bovw("detect", "test", carts / "test", "-m", carts / "cart.txt", "--min-size", 20)
    assert "--min-size is not an option for a dpm model" in done.error


def test_python_gives_the_table_and_the_drawings_of_the_command(bovw, export):
    done = bovw("detect", "test", export / "set", "-m", export / "m", "--json", "-i", "drawn")
    evaluation = evaluate(load_detector(export / "m"), read_scenes(export / "set", "test"))
    printed = pd.DataFrame(json.loads(done.out)["classes"]).set_index("name")
    pd.testing.assert_frame_equal(evaluation.to_frame(), printed, check_names=False)
    np.testing.assert_equal(evaluation.draw(0), np.array(Image.open("drawn/0.png")))


def test_python_finds_in_a_plain_picture_what_the_command_prints(bovw, export):
    picture = shutil.copy(export / "set/test/images/0.png", "plain.png")
    done = bovw("detect", "test", picture, "-m", export / "m", "-i", "drawn")
    detector = load_detector(export / "m")
    found = detector.detect(picture).above(detector.shown)
    heading, *lines, _ = done.out.splitlines()
    assert heading.split() == ["score", "left", "top", "right", "bottom", "class", "path"]
    assert len(lines) == 3
    for line, name, score in zip(lines, found.to_frame()["class"], found.scores, strict=True):
        assert name in line
        assert float(line.split()[0]) == pytest.approx(score, abs=0.006)
    np.testing.assert_equal(found.draw(), np.array(Image.open("drawn/plain.png")))
