import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits

from bovw.data.decode import UnreadableImageError, read_image
from bovw.data.pixels import to_eight_bit
from bovw.support.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@given(st.integers(0, 190), st.integers(65, 255), st.integers(0, 99))
def test_eight_bit_data_keeps_its_levels_in_any_type(low, high, seed):
    levels = np.random.default_rng(seed).integers(min(low, high), high + 1, (9, 7, 3))
    levels[0, 0] = high
    wide = [levels, levels.astype(np.float32), levels.astype(np.uint16) * 257]
    fractions = [(levels / 255).astype(kind) for kind in (np.float16, np.float32, np.float64)]
    for pixels in wide + fractions:
        np.testing.assert_array_equal(to_eight_bit(pixels, True), levels)


@given(st.lists(st.floats() | st.sampled_from([0, 1, -9999]), min_size=12, max_size=12))
def test_any_values_keep_their_order(values):
    pixels = np.array([*values, 0.5, 7, -3]).reshape(3, 5)
    known = ~np.isnan(pixels)
    found = to_eight_bit(pixels, False)[known]
    assert (np.diff(found[np.argsort(pixels[known])].astype(int)) >= 0).all()


def test_digits_reach_white():
    for digit in load_digits().images[:50]:
        expected = np.rint(digit.astype(np.float32) * (255 / float(digit.max())))
        np.testing.assert_array_equal(to_eight_bit(digit, False), expected)


@pytest.mark.parametrize(("value", "level"), [(0.0, 0), (0.3001, 77), (-5, 0), (True, 255)])
def test_a_flat_picture(value, level):
    assert (to_eight_bit(np.full((4, 4), value), False) == level).all()


@pytest.mark.parametrize("value", [np.nan, np.inf, -9999])
def test_a_picture_without_values_is_an_error(tmp_path, value):
    pixels = np.full((9, 9), value, np.float32)
    with pytest.raises(InputError, match="no values"):
        to_eight_bit(pixels, False)
    tifffile.imwrite(tmp_path / "void.tif", pixels)
    with pytest.raises(UnreadableImageError, match=r"void\.tif: .*NaN"):
        read_image(tmp_path / "void.tif")
