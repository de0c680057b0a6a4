import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from bovw.features.sift import Sift, dense_sift
from experiments import vlfeat
from tests.helpers import texture


def by_the_formula(image, step, cell):
    padded = np.pad(cv2.GaussianBlur(image / 255, (0, 0), cell / 6), 1, "edge")
    dy, dx = (gradient[1:-1, 1:-1] for gradient in np.gradient(padded))
    distance = (np.arctan2(dy, dx)[..., None] * 4 / np.pi - np.arange(8) + 4) % 8 - 4
    planes = np.hypot(dx, dy)[..., None] * np.maximum(1 - abs(distance), 0)
    offsets = np.arange(1 - cell, cell) / cell
    for axis in (0, 1):
        planes = ndimage.convolve1d(planes, 1 - abs(offsets), axis, mode="constant")
    window = [np.exp(-((offsets + i - 1.5) ** 2) / 4.5).mean() for i in range(4)]
    for y in range(0, image.shape[0] - 3 * cell, step):
        for x in range(0, image.shape[1] - 3 * cell, step):
            values = (
                planes[y::cell, x::cell][:4, :4] * np.outer(window, window)[..., None]
            ).ravel()
            values = np.minimum(values / np.linalg.norm(values), 0.2)
            yield np.minimum(512 * values / np.linalg.norm(values), 255)


@given(
    st.integers(0, 99),
    st.integers(25, 50),
    st.integers(25, 50),
    st.integers(1, 9),
    st.integers(1, 8),
)
def test_matches_the_formula(seed, height, width, step, cell):
    image = texture(seed, height, width)
    found, _ = dense_sift(image, step, cell, min_contrast=0)
    np.testing.assert_allclose(found, list(by_the_formula(image, step, cell)), atol=1.5)


@pytest.mark.parametrize(("step", "cell"), [(4, 4), (3, 6), (4, 10), (5, 8)])
def test_agrees_with_vlfeat(step, cell):
    try:
        vlfeat.library()
    except OSError:
        pytest.skip("needs VLFeat (Debian's libvlfeat1)")
    assert vlfeat.cosines(texture(0, 150, 200), step, cell).mean() > 0.99


def test_blank_and_small_images_have_no_descriptors():
    assert dense_sift(np.full((40, 40), 9, np.uint8), 4, 4)[0].shape == (0, 128)
    assert dense_sift(texture(0, 12, 80), 4, 4)[0].shape == (0, 128)
    assert dense_sift(texture(0, 13, 13), 4, 4)[1].tolist() == [[6, 6]]


def test_a_faint_picture_is_described_like_a_clear_one():
    image = texture(0, 64, 64)
    clear, faint = (Sift().describe(pixels).values for pixels in (image, image // 16 + 100))
    assert clear.shape == faint.shape
    assert np.corrcoef(clear.ravel(), faint.ravel())[0, 1] > 0.98
