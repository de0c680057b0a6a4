import numpy as np
import pytest

from bovw.data.pixels import to_eight_bit
from tests.helpers import texture

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
GREY = texture(0, 120, 160)
DEEP = {
    "thermal": GREY.astype(np.uint16) + 29315,
    "dim": GREY.astype(np.uint16) + 100,
    "signed": GREY.astype(np.int16) - 1000,
    "counts": GREY.astype(np.int64) + 10**12,
    "kelvin": GREY.astype(np.float32) / 50 + 293,
    "celsius": GREY / 100 + 36.0,
    "faint": GREY * 1e-9,
}
SPECKS = np.random.default_rng(0).random(GREY.shape)
PLACES = {
    "pixel": np.s_[5, 5],
    "specks": SPECKS < 0.02,
    "blob": np.s_[20:26, 30:36],
    "column": np.s_[:, 7],
    "border": np.s_[:, :100],
}


def assert_shows(found, expected):
    assert np.corrcoef(found.ravel(), expected.ravel())[0, 1] > 0.995
    assert np.ptp(found) >= 0.6 * np.ptp(expected)


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    ("kind", "value"),
    [(kind, value) for kind in DEEP for value in (0, 32767)]
    + [("kelvin", value) for value in (np.nan, np.inf, -np.inf, -9999, -3.4e38, 9.97e36)],
)
def test_extreme_and_missing_values_do_not_set_the_range(kind, value, place):
    pixels, sound = DEEP[kind].copy(), np.ones(GREY.shape, bool)
    pixels[PLACES[place]], sound[PLACES[place]] = value, False
    assert_shows(to_eight_bit(pixels, False)[sound], GREY[sound])


@pytest.mark.parametrize("offset", [0, 100])
def test_a_dim_picture_of_few_counts_is_stretched(offset):
    pixels = GREY.astype(np.uint16) // 8 + offset
    pixels[0, 5] = 60000
    assert_shows(to_eight_bit(pixels, False)[1:], GREY[1:])


def test_a_hot_cluster_does_not_crush_a_texture_as_fine_as_noise():
    grain = (SPECKS * 255).astype(np.uint16)
    pixels = grain + 29315
    pixels[:5, :5] = 65535
    assert_shows(to_eight_bit(pixels, False)[5:], grain[5:])


def test_faults_of_several_kinds_at_once():
    pixels = DEEP["kelvin"].copy()
    pixels[:20], pixels[-20:], pixels[:, :20] = -9999, 0, np.nan
    hot = SPECKS < 0.01
    pixels[hot] = 400 + 1e5 * SPECKS[hot]
    sound = (pixels > 0) & ~hot
    assert_shows(to_eight_bit(pixels, False)[sound], GREY[sound])


@pytest.mark.parametrize("side", [3, 8, 30])
@pytest.mark.parametrize("noise", [0, 5])
@pytest.mark.parametrize("ground", [0, 29315])
@pytest.mark.parametrize("pattern", [0, 8])
def test_a_small_bright_object_on_a_flat_ground_survives(side, noise, ground, pattern):
    scene = ground + np.abs(np.random.default_rng(0).normal(0, noise, GREY.shape))
    scene[40 : 40 + side, 50 : 50 + side] = ground + 1000 + pattern * GREY[:side, :side].astype(int)
    pixels = scene.astype(np.uint16)
    pixels[0, 0] = 65535
    found = to_eight_bit(pixels, False)
    assert_shows(found[1:], (scene[1:] - ground) * 200 / np.ptp(scene))
