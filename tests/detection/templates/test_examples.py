import numpy as np

from bovw.data.decode import read_image
from bovw.detection import load_detector, read_scenes
from bovw.detection.boxes import iou
from bovw.detection.templates.examples import hard_negatives
from bovw.detection.windows.negatives import NegativeCache

pytest_plugins = ["tests.detection.fixtures"]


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
