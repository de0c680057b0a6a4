import numpy as np
import pytest

pytest.importorskip("torch")

from bovw.detection.yolo.choices import choose_anchors, choose_side


@pytest.mark.parametrize(("share", "side"), [(0.5, 352), (1 / 32, 512), (0.001, 704)])
def test_small_objects_get_a_larger_square(share, side):
    assert choose_side(np.array([[0, 0, share, share]] * 3 + [[0, 0, 1, 1]] * 7)) == side


def test_anchors_are_the_typical_sizes():
    sizes = np.array([[0.05, 0.05], [0.1, 0.3], [0.4, 0.1], [0.3, 0.8], [0.9, 0.9]])
    boxes = np.hstack([np.zeros((5, 2)), sizes]).repeat(10, axis=0)
    np.testing.assert_allclose(choose_anchors(boxes, 5, 0), sizes, rtol=0.03)
