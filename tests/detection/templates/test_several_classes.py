import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from pypdf import PdfReader

from bovw.cli import main
from bovw.data.annotations import Object, Scene
from bovw.detection import DetectorSettings, evaluate, load_detector, read_scenes
from bovw.detection.boxes import iou
from bovw.detection.templates.plan import Plan
from tests.helpers import texture

#: Two that differ only in colour, and one of another shape.
CLASSES = {"red disc": (40, 40, 220), "blue disc": (220, 60, 40), "post": (230, 230, 230)}


def write_split(folder, count, seed):
    rng = np.random.default_rng(seed)
    (folder / "images").mkdir(parents=True), (folder / "labels").mkdir()
    for number in range(count):
        image = np.dstack([texture(100 * seed + number, 120, 240) // 4 + 70] * 3).astype(np.uint8)
        lines = []
        for slot, label in enumerate(rng.permutation(3)):
            x, y, r = (
                40 + 80 * slot + int(rng.integers(-9, 9)),
                *map(int, rng.integers((40, 15), (80, 20))),
            )
            axes = (r // 2, 2 * r) if label == 2 else (r, r)
            cv2.ellipse(image, (x, y), axes, 0, 0, 360, list(CLASSES.values())[label], -1)
            lines.append(f"{label} {x / 240} {y / 120} {axes[0] / 120} {axes[1] / 60}\n")
        if seed == number == 0:
            lines.append("3 0.05 0.1 0.05 0.1\n")
        cv2.imwrite(str(folder / f"images/{number}.png"), image)
        (folder / f"labels/{number}.txt").write_text("".join(lines))


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    root = tmp_path_factory.mktemp("export")
    for seed, (split, count) in enumerate({"train": 12, "valid": 6, "test": 5}.items()):
        write_split(root / "set" / split, count, seed)
    (root / "set/classes.txt").write_text("\n".join([*CLASSES, "stray"]))
    assert main(["detect", "train", str(root / "set"), "-r", str(root / "m"), "--rounds=2"]) == 0
    return root


def test_one_model_learns_every_class_that_has_enough_objects(export):
    detector = load_detector(export / "m")
    assert detector.names == sorted(CLASSES)
    assert detector.history["too_few"] == {"stray": 1}
    assert (detector.history["scenes"], detector.history["held_out"]) == (12, 6)
    assert len(detector.thresholds) == 3
    assert evaluate(detector, read_scenes(export / "set", "test")).ap > 0.95


def test_an_object_gets_one_box_at_any_threshold(export):
    found = load_detector(export / "m").detect(export / "set/test/images/0.png", -1.5)
    assert len(set(found.classes)) == 3
    assert np.triu(iou(found.boxes, found.boxes), 1).max() < 0.5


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


def test_a_damaged_validation_picture_is_named_before_the_training(export, bovw):
    shutil.copytree(export / "set", "set")
    picture = Path("set/valid/images/2.png")
    picture.write_bytes(picture.read_bytes()[:2000])
    done = bovw("detect", "train", "set", "-r", "m")
    assert "2.png" in done.error
    assert "Mining" not in done.err


def test_a_shape_that_only_held_out_scenes_have_gets_no_template():
    wide, tall = (
        Scene(0, Path(), [Object("a", box)] * 30) for box in [(0, 0, 90, 30), (0, 0, 30, 90)]
    )
    ((columns, rows),) = Plan.choose([wide], [tall], ["a"], DetectorSettings()).layout.shapes
    assert columns > rows


def test_written_labels_are_read_back_and_never_replaced(export, bovw):
    Path("new").mkdir()
    for picture in (export / "set/test/images").iterdir():
        Path("new", picture.name).write_bytes(picture.read_bytes())
    assert bovw("detect", "test", "new", "-m", export / "m", "--labels", "new").status == 0
    assert Path("new/classes.txt").read_text().splitlines() == [*CLASSES, "stray"]
    truths = read_scenes(export / "set", "test").scenes
    for written, truth in zip(read_scenes("new").scenes, truths, strict=True):
        for name in CLASSES:
            assert iou(written.labelled(name).boxes, truth.labelled(name).boxes).item() > 0.5
    Path("new/0.txt").write_text("0 0.5 0.5 0.1 0.1\n")
    again = bovw("detect", "test", "new", "-m", export / "m", "--labels", "new")
    assert "may hold corrections" in again.error
    assert Path("new/0.txt").read_text() == "0 0.5 0.5 0.1 0.1\n"
