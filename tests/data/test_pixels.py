import numpy as np
import pytest
from PIL import Image

from bovw.data.pixels import is_grey, to_eight_bit
from tests.helpers import texture

RGB = np.dstack([texture(0), texture(1), texture(2)])
PICTURE = Image.fromarray(RGB)
GREY = np.asarray(PICTURE.convert("L"))


@pytest.mark.parametrize(
    "pixels", [GREY * 1.02 / 255, GREY / 128 - 1, GREY.astype(np.int64), GREY[..., None]]
)
def test_arrays_in_any_range(pixels):
    assert np.corrcoef(to_eight_bit(pixels, False).ravel(), GREY.ravel())[0, 1] > 0.999


def test_pure_green_is_not_grey():
    assert is_grey(np.full((2, 2, 3), 9, np.uint8))
    assert not is_grey(np.full((2, 2, 3), (9, 200, 9), np.uint8))
