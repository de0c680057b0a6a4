import numpy as np
import pytest

from bovw.detection import PartDetector
from bovw.detection.parts.mixture import with_mirrors
from tests.detection.helpers import random_component
from tests.helpers import texture


@pytest.mark.parametrize("in_scale", [0, 0.01], ids=["2D", "3D"])
def test_tiles_give_the_detections_of_the_whole_picture(in_scale, monkeypatch):
    rng = np.random.default_rng(4)
    detector = PartDetector("x", with_mirrors([random_component(rng, in_scale=in_scale)]), 3, 4)
    image = np.dstack([texture(2, 419, 533)] * 3)
    whole = detector.detect(image, -9)
    monkeypatch.setattr("bovw.detection.parts.scanning._MOST_BYTES", 500_000)
    tiled = detector.detect(image, -9)
    whole, tiled = (found.take(np.lexsort(found.boxes.T)) for found in (whole, tiled))
    assert len(whole.scores) > 100
    np.testing.assert_array_equal(tiled.boxes, whole.boxes)
    np.testing.assert_allclose(tiled.scores, whole.scores, atol=1e-4)
    np.testing.assert_allclose(tiled.parts, whole.parts)
