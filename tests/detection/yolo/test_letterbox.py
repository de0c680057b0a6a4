import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("torch")

from bovw.detection.yolo.letterbox import Letterbox


@given(st.integers(1, 3000), st.integers(1, 3000), st.integers(0, 1000))
def test_boxes_map_to_the_square_and_back(width, height, seed):
    frame = Letterbox.of(np.empty((height, width, 0)), 448)
    boxes = np.random.default_rng(seed).random((5, 4)) * (width, height, width, height)
    np.testing.assert_allclose(frame.to_picture(frame.to_square(boxes)), boxes, atol=1e-9)
    assert frame.scaled.max() == 448


def test_a_picture_is_centred_on_grey():
    image = np.zeros((100, 200, 3), np.uint8)
    frame = Letterbox.of(image, 448)
    expected = np.full((448, 448, 3), 128)
    expected[112:336] = 0
    np.testing.assert_array_equal(frame.square(image), expected)
    assert frame.to_square(np.array([0, 0, 200, 100])).tolist() == [0, 0.25, 1, 0.75]
