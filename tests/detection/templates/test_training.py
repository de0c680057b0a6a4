from pathlib import Path

import cv2
import numpy as np

from bovw.data.annotations import Object, Scene
from bovw.detection import (
    DetectorSettings,
    Evaluation,
    evaluate,
    load_detector,
    read_scenes,
    train_detector,
)
from tests.detection.helpers import EXPORT_CLASSES, ap_on, trained_templates
from tests.helpers import texture

pytest_plugins = ["tests.detection.fixtures"]


def test_each_step_raises_fewer_false_alarms(demo):
    scenes, alarms = read_scenes(demo / "test").scenes, []
    simpler = [trained_templates(demo, stage=stage) for stage in ("mean", "svm")]
    for detector in [*simpler, load_detector(demo / "sign.npz")]:
        result = Evaluation(scenes, detector.detect_all([scene.path for scene in scenes]))
        assert result.ap > 0.8
        alarms.append(result.counts(-0.5)[1])
    assert alarms[0] > alarms[1] > alarms[2]


def test_a_saved_detector_equals_one_trained_on_one_worker(demo):
    picture = demo / "test/000.jpg"
    found = [
        detector.detect(picture)
        for detector in (trained_templates(demo, 1), load_detector(demo / "sign.npz"))
    ]
    assert len(found[0].scores)
    np.testing.assert_equal(*found)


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
    assert ap_on(detector, scenes[44:]) > 0.9


def test_one_model_learns_every_class_that_has_enough_objects(export):
    detector = load_detector(export / "m")
    assert detector.names == sorted(EXPORT_CLASSES)
    assert detector.history["too_few"] == {"stray": 1}
    assert (detector.history["scenes"], detector.history["held_out"]) == (12, 6)
    assert len(detector.thresholds) == 3
    assert evaluate(detector, read_scenes(export / "set", "test")).ap > 0.95


def test_a_template_mistakes_the_mirror_image_only_when_told_to_mirror(wedges, fresh_wedges):
    scenes, starboard_hits = read_scenes(wedges).of_class("port"), {}
    for mirror in ("auto", "augment"):
        detector = train_detector(scenes, "port", DetectorSettings(rounds=2, mirror=mirror))
        assert evaluate(detector, fresh_wedges).counts(-0.3)[0] == 4 or mirror == "augment"
        starboard_hits[detector.history["mirror"]] = evaluate(
            detector, fresh_wedges, "starboard"
        ).counts(-0.3)[0]
    assert starboard_hits["none"] == 0 < starboard_hits["augment"]
