import numpy as np
import pytest

from bovw.detection.windows.layout import choose_layout


@pytest.mark.parametrize(("width", "height"), [(16, 16), (771, 61), (40, 120)])
def test_the_window_follows_the_boxes(width, height):
    layout = choose_layout([np.array([[0, 0, width, height]] * 5)], context=1, interval=4)
    ((columns, rows),) = layout.shapes
    assert columns / rows == pytest.approx(width / height, rel=0.1)
    assert layout.pyramid.finest * rows <= height <= layout.pyramid.coarsest * rows
