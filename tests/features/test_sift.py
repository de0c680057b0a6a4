import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from bovw.features.colour import colour_descriptors
from bovw.features.gradients import turns
from bovw.features.opencv_sift import opencv_sift
from bovw.features.sift import Sift, cell_lattice, dense_sift
from bovw.features.turned_sift import turned_sift
from experiments import vlfeat
from tests.helpers import scene, texture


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


@given(st.floats(0, 6.28), st.floats(1e-4, 10))
def test_turns_is_atan2(angle, length):
    dx, dy = np.float32([np.cos(angle), np.sin(angle)]) * np.float32(length)
    assert turns(dx, dy) * 360 == pytest.approx(np.degrees(angle), abs=0.04)


def test_blank_and_small_images_have_no_descriptors():
    assert dense_sift(np.full((40, 40), 9, np.uint8), 4, 4)[0].shape == (0, 128)
    assert dense_sift(texture(0, 12, 80), 4, 4)[0].shape == (0, 128)
    assert dense_sift(texture(0, 13, 13), 4, 4)[1].tolist() == [[6, 6]]


def test_a_faint_picture_is_described_like_a_clear_one():
    image = texture(0, 64, 64)
    clear, faint = (Sift().describe(pixels).values for pixels in (image, image // 16 + 100))
    assert clear.shape == faint.shape
    assert np.corrcoef(clear.ravel(), faint.ravel())[0, 1] > 0.98


def test_opencv_reference_is_cv2_sift():
    image = texture(1)
    found, centres = opencv_sift(image, 10, 8)
    assert centres[:2].tolist() == [[5, 5], [15, 5]]
    expected = cv2.SIFT.create().compute(image, [cv2.KeyPoint(15, 5, 8, 0)])[1]
    np.testing.assert_array_equal(found[1], expected[0])


def test_colour_descriptors_tell_apart_hues_of_one_lightness():
    image = np.zeros((20, 60, 3), np.uint8)
    image[:, :30], image[:, 30:] = (200, 0, 0), (0, 115, 0)
    values, centres = colour_descriptors(image, 4, 4)
    red_to_green = values.reshape(-1, 6, 16)[:, 1].mean(axis=1)
    assert (red_to_green[centres[:, 0] < 20] > 40).all()
    assert (red_to_green[centres[:, 0] > 40] < -40).all()


@pytest.mark.parametrize("angle", [90, 180, 30, 215])
@pytest.mark.parametrize("is_mirrored", [False, True])
def test_turned_sift_is_the_same_at_any_angle(angle, is_mirrored):
    def middle(image):
        return turned_sift(cell_lattice(image, 8, 1), image.shape, 12, 8, 1)[0][4] / 512

    cosines = []
    for image in (scene(seed, 49, 49) for seed in range(15)):
        turn = cv2.getRotationMatrix2D((24, 24), angle, 1)
        other = cv2.warpAffine(
            cv2.flip(image, 1) if is_mirrored else image, turn, (49, 49), borderMode=2
        )
        cosines.append(middle(image) @ middle(other))
    assert np.median(cosines) > 0.96
