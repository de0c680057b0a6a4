import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bovw.features.hog import hog, mirrored, render
from tests.helpers import texture


def by_the_formula(image, cell):
    padded = np.pad(image / 255, [(1, 1), (1, 1), (0, 0)], "edge")
    dx, dy = padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]
    longest = np.round(dx**2 + dy**2, 10).argmax(axis=2)[..., None]
    dx, dy = (np.take_along_axis(d, longest, 2) for d in (dx, dy))
    away = (np.arctan2(dy, dx) * 9 / np.pi - np.arange(18) + 9) % 18 - 9
    votes = np.hypot(dx, dy) * np.maximum(1 - abs(away), 0)

    def shares(side):
        cells = np.arange(-1, (side + cell // 2) // cell + 1)[:, None]
        return np.maximum(1 - abs((np.arange(side) + 0.5) / cell - 0.5 - cells), 0)

    h = np.einsum("ry,cx,yxk->rck", *map(shares, image.shape[:2]), votes, optimize=True)
    unsigned = h[..., :9] + h[..., 9:]
    e = (unsigned**2).sum(axis=2)
    blocks = e[:-1, :-1] + e[:-1, 1:] + e[1:, :-1] + e[1:, 1:]
    norms = np.sqrt([blocks[:-1, :-1], blocks[:-1, 1:], blocks[1:, :-1], blocks[1:, 1:]])
    capped = np.minimum(np.dstack([h, unsigned])[1:-1, 1:-1] / norms[..., None], 0.2)
    return np.dstack([capped.sum(axis=0) / 2, *(0.2357 * capped[..., :18].sum(axis=3))])


@given(st.integers(0, 99), st.integers(16, 40), st.integers(16, 40), st.integers(2, 8))
def test_matches_the_formula(seed, height, width, cell):
    image = np.dstack([texture(seed + channel, height, width) for channel in range(3)])
    np.testing.assert_allclose(hog(image, cell), by_the_formula(image, cell), atol=5e-3)


@pytest.mark.parametrize("cell", [4, 5, 8])
def test_the_mirror_permutation(cell):
    image = texture(0, 40, 80)
    np.testing.assert_allclose(
        mirrored(hog(image, cell)), hog(image[:, ::-1].copy(), cell), atol=2e-3
    )


def test_a_vertical_edge_is_drawn_vertical():
    image = np.zeros((24, 24), np.uint8)
    image[:, 12:] = 255
    middle = render(hog(image, 8))[24:48, 24:48] > 60
    assert middle.any(axis=1).sum() > 5 * middle.any(axis=0).sum()
