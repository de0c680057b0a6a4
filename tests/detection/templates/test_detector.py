import numpy as np
import pytest

from bovw.detection import load_detector
from bovw.detection.boxes import iou
from tests.helpers import texture

pytest_plugins = ["tests.detection.fixtures"]


@pytest.mark.parametrize("shape", [(1, 1), (8, 8), (2, 500), (500, 3)])
def test_a_picture_smaller_than_the_window_has_no_detections(demo, shape):
    assert load_detector(demo / "sign.npz").detect(texture(0, *shape), -100).boxes.shape == (0, 4)


def test_an_object_gets_one_box_at_any_threshold(export):
    found = load_detector(export / "m").detect(export / "set/test/images/0.png", -1.5)
    assert len(set(found.classes)) == 3
    assert np.triu(iou(found.boxes, found.boxes), 1).max() < 0.5
