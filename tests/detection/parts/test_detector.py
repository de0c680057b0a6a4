import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bovw.detection import PartDetector, load_detector
from bovw.detection.boxes import iou
from tests.detection.helpers import random_component


@given(
    st.integers(1, 130), st.integers(1, 130), st.integers(0, 6), st.integers(1, 5), st.booleans()
)
def test_any_picture_gives_boxes_inside_it(height, width, padding, interval, is_3d):
    rng = np.random.default_rng(3)
    components = [random_component(rng, in_scale=0.01 * is_3d), random_component(rng, (12, 3), [])]
    image = rng.integers(0, 256, (height, width, 3), np.uint8)
    found = PartDetector("x", components, interval, padding).detect(image, -9)
    assert (found.boxes[:, :2] >= 0).all()
    assert (found.boxes[:, :2] < found.boxes[:, 2:]).all()
    assert (found.boxes[:, 2:] <= (width, height)).all()
    assert found.parts.shape == (len(found.scores), 2, 4)


@pytest.mark.parametrize("model", ["bicycle_2d", "bicycle_3d", "car_2d", "person_2d"])
def test_published_models_give_fflds_detections(model, ffld, voc):
    expected, detector = (
        np.loadtxt(ffld / "expected" / f"{model}.txt"),
        load_detector(ffld / f"{model}.txt"),
    )
    again = []
    for scene in np.unique(expected[expected[:, 1] > -0.5, 0])[:6]:
        own = expected[(expected[:, 0] == scene) & (expected[:, 1] > -0.9)]
        boxes, scores = detector.detect(voc / f"JPEGImages/{scene:06.0f}.jpg", -1.1)
        same_box = iou(own[:, 2:] - [1, 1, 0, 0], boxes) == 1
        again += (same_box & (np.abs(own[:, 1:2] - scores) < 0.01)).any(axis=1).tolist()
    assert np.mean(again) > 0.95  # a near tie between components can go either way
