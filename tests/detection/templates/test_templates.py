import csv
import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pypdf import PdfReader

from bovw.data.annotations import Object, Scene
from bovw.data.decode import read_image
from bovw.data.demo_scenes import write_demo_scenes
from bovw.detection import (
    DetectorSettings,
    Evaluation,
    evaluate,
    load_detector,
    read_scenes,
    save_detector,
    train_detector,
)
from bovw.detection.base import VERSION
from bovw.detection.boxes import iou
from bovw.detection.templates.examples import hard_negatives
from bovw.detection.windows.layout import Layout
from bovw.detection.windows.negatives import Negative, NegativeCache
from tests.helpers import ROOT, texture


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    write_demo_scenes(folder / "train", 14, seed=0)
    write_demo_scenes(folder / "test", 12, seed=1)
    save_detector(trained(folder), folder / "sign.npz")
    return folder


def trained(folder, n_jobs=2, **changes):
    scenes = read_scenes(folder / "train").of_class("sign")
    return train_detector(scenes, "sign", DetectorSettings(rounds=3, **changes), n_jobs)


def ap(detector, scenes):
    return Evaluation(scenes, detector.detect_all([scene.path for scene in scenes], -1.5)).ap


def test_each_step_raises_fewer_false_alarms(demo):
    scenes, alarms = read_scenes(demo / "test").scenes, []
    simpler = [trained(demo, stage=stage) for stage in ("mean", "svm")]
    for detector in [*simpler, load_detector(demo / "sign.npz")]:
        result = Evaluation(scenes, detector.detect_all([scene.path for scene in scenes]))
        assert result.ap > 0.8
        alarms.append(result.counts(-0.5)[1])
    assert alarms[0] > alarms[1] > alarms[2]


def test_a_saved_detector_equals_one_trained_on_one_worker(demo):
    picture = demo / "test/000.jpg"
    found = [
        detector.detect(picture)
        for detector in (trained(demo, 1), load_detector(demo / "sign.npz"))
    ]
    assert len(found[0].scores)
    np.testing.assert_equal(*found)


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_files_of_every_version_keep_their_detections(version):
    if version == 2:
        pytest.importorskip("torch")
    detector = load_detector(ROOT / f"tests/fixtures/v{version}_detector.npz")
    with np.load(ROOT / f"tests/fixtures/v{version}_detections.npz") as expected:
        boxes, scores = detector.detect(expected["image"], 0.3 if version == 2 else 0)
        np.testing.assert_allclose(boxes, expected["boxes"], atol=1)
        np.testing.assert_allclose(scores, expected["scores"], atol=0.03)


@pytest.mark.parametrize("version", [1, 3])
def test_a_file_of_any_version_can_be_saved_again(version):
    detector = load_detector(ROOT / f"tests/fixtures/v{version}_detector.npz")
    assert detector.rescorer
    save_detector(detector, "again")
    with np.load(ROOT / f"tests/fixtures/v{version}_detections.npz") as kept:
        image = kept["image"]
    np.testing.assert_equal(load_detector("again").detect(image), detector.detect(image))


def test_mined_windows_are_away_from_objects_and_score_as_scanned(demo):
    detector, scene = load_detector(demo / "sign.npz"), read_scenes(demo / "test").scenes[0]
    found = hard_negatives(detector, scene, read_image(scene.path, colour=True), -3, 150)
    assert len(found) == 150
    assert iou(np.array([negative.box for negative in found]), scene.boxes).max() < 0.25
    (template,) = detector.templates
    scores = [np.vdot(negative.features, template.weights) + template.bias for negative in found]
    np.testing.assert_allclose(scores, [negative.score for negative in found], atol=1e-4)
    roomy, tight = NegativeCache(1000), NegativeCache(20)
    for cache in (roomy, tight):
        cache.add(found + found)
    assert (len(roomy), len(tight)) == (150, 20)
    assert any((row == found[0].features).all() for row in tight.rows)


def test_a_flood_of_hard_negatives_leaves_those_on_the_margin():
    def windows(scores):
        return [Negative(s, 0, (s,), None, np.array([s], np.float32)) for s in scores]

    cache = NegativeCache(10)
    cache.add(windows([-1, -0.875, -0.75]))
    cache.rescore(np.ones(1), 0)
    cache.protect_margin()
    cache.add(windows(range(50)))
    assert sorted(cache.rows[:, 0]) == [-1, -0.875, -0.75, *range(43, 50)]


@pytest.mark.parametrize(("width", "height"), [(16, 16), (771, 61), (40, 120)])
def test_the_window_follows_the_boxes(width, height):
    layout = Layout.choose([np.array([[0, 0, width, height]] * 5)], context=1, interval=4)
    ((columns, rows),) = layout.shapes
    assert columns / rows == pytest.approx(width / height, rel=0.1)
    assert layout.pyramid.finest * rows <= height <= layout.pyramid.coarsest * rows


def test_a_mirrored_pair_finds_wedges_of_two_shapes_facing_either_way():
    scenes, rng = [], np.random.default_rng(0)
    for number in range(52):
        image, (x, y) = texture(number, 130, 170) // 4 + 60, rng.integers(5, 50, 2).tolist()
        w, h = [(80, 30), (30, 64)][number % 2]
        tip = x + w * (number // 2 % 2)
        cv2.fillPoly(image, [np.array([[x, y + h], [x + w, y + h], [tip, y]])], 240)
        cv2.imwrite(f"{number}.png", image)
        scenes.append(Scene(number, Path(f"{number}.png"), [Object("w", (x, y, x + w, y + h))]))
    detector = train_detector(scenes[:44], "w", DetectorSettings(mirror="pair", rounds=2))
    assert len(detector.scanner.groups) == 4
    for mean in detector.mean_positives:
        assert abs(mean.astype(int) - mean[:, ::-1]).mean() > 15
    assert ap(detector, scenes[44:]) > 0.9


@pytest.mark.parametrize("shape", [(1, 1), (8, 8), (2, 500), (500, 3)])
def test_a_picture_smaller_than_the_window_has_no_detections(demo, shape):
    assert load_detector(demo / "sign.npz").detect(texture(0, *shape), -100).boxes.shape == (0, 4)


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


def test_a_root_is_read_by_its_splits(bovw, demo):
    done = bovw("detect", "train", demo, "-r", "m", "--stage", "mean")
    assert "14 scenes of the split train" in done.out
    assert "Read 14 scenes of the split train with" in done.err
    done = bovw("detect", "test", demo, "-m", "m", "--json")
    facts = json.loads(done.out)
    assert (facts["split"], facts["n_scenes"], facts["training_copies"]) == ("test", 12, 0)
    assert "Read 12 scenes of the split test with" in done.err
    assert "warning" not in done.err
    done = bovw("detect", "test", demo, "-m", "m", "--split", "train", "--json")
    assert json.loads(done.out)["training_copies"] == 14
    assert "training or validation had 14 of these 14 pictures" in done.err


def test_a_recompressed_training_picture_is_recognised(bovw, demo):
    shutil.copytree(demo / "test", "mixed")
    Image.open(demo / "train/003.jpg").save("mixed/003.jpg", quality=50)
    done = bovw("detect", "test", "mixed", "-m", demo / "sign.npz", "--json")
    assert json.loads(done.out)["near_copies"] == 1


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


def test_training_from_crops(bovw, demo):
    Path("sign").mkdir(), Path("empty").mkdir()
    for scene in read_scenes(demo / "train").scenes:
        image = read_image(scene.path, colour=True).copy()
        for left, top, right, bottom in scene.boxes.astype(int):
            Image.fromarray(image[top:bottom, left:right]).save(f"sign/{scene.id}_{left}.png")
            image[top:bottom, left:right] = 128
        Image.fromarray(image).save(f"empty/{scene.id}.png")
    assert "--negatives" in bovw("detect", "train", "sign", "-r", "m").error
    assert (
        bovw("detect", "train", "sign", "--negatives", "empty", "-r", "m", "--rounds=3").status == 0
    )
    assert ap(load_detector("m"), read_scenes(demo / "test").scenes) > 0.85
    tuned = bovw(
        "detect", "train", "sign", "--negatives", "empty", "-r", "t", "--rounds=1", "--tune"
    )
    assert tuned.out.count("<- best") == 1
    assert max(load_detector("t").history["validation_ap"].values()) > 0.8


def test_the_two_kinds_of_model_are_told_apart(bovw, demo):
    assert "holds a bovw detector" in bovw("predict", demo / "sign.npz", demo / "test").error
    classifier = ROOT / "tests/fixtures/v1_histogram.npz"
    assert "holds a bovw classifier" in bovw("detect", "show", classifier).error
