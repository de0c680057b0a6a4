"""A perceptual hash of a picture, and how alike two are once one is laid over the other.

A signature holds the cosine transform of the picture's local contrast, with every frequency made
equally strong, as in phase correlation. So light and shade, and stripes that many pictures share,
count for little, and the chance arrangement of details counts for much. It keeps the signs of the
lowest 32 × 32 frequencies, and the strengths of the lowest 12 × 12.

A warp is a 2 × 3 matrix on coordinates that run from -0.5 to 0.5 across the picture.
"""

from functools import cache
from itertools import product

import cv2
import numpy as np

from bovw.data.pixels import resize
from bovw.support.jit import kernel

f32 = np.float32

_FINE, _COARSE = 32, 12
_SIGN_BYTES = _FINE**2 // 8
SIGNATURE_BYTES = _SIGN_BYTES + _COARSE**2
#: The stored number that stands for an average frequency's strength.
_UNIT = 32


def signature(grey: np.ndarray) -> np.ndarray:
    """The signature (272,) of a uint8 picture (H, W). That of a blank one is all 0."""
    small = resize(grey, 64, 64).astype(f32)
    if np.ptp(small) == 0:
        return np.zeros(SIGNATURE_BYTES, np.uint8)
    detail = small - cv2.GaussianBlur(small, (0, 0), 2.5)
    # Faint parts count as much as bold ones, or two drawings of a ring would be copies.
    contrast = cv2.GaussianBlur(np.abs(detail), (0, 0), 2.2)
    waves = cv2.dct(detail / (contrast + contrast.mean() / 100))[:_FINE, :_FINE]
    waves = waves / (np.sqrt(cv2.GaussianBlur(waves * waves, (0, 0), 1.5)) + 1e-6)
    strengths = (_UNIT * np.abs(waves[:_COARSE, :_COARSE])).clip(0, 255).astype(np.uint8)
    return np.concatenate([np.packbits(waves > 0), strengths.ravel()])


def _waves(signatures: np.ndarray, count: int) -> np.ndarray:
    """The lowest frequencies (n, count, count) of signatures."""
    signs = np.unpackbits(signatures[:, :_SIGN_BYTES], axis=1).reshape(-1, _FINE, _FINE)
    waves = signs[:, :count, :count].astype(f32) * 2 - 1
    strengths = signatures[:, _SIGN_BYTES:].reshape(-1, _COARSE, _COARSE)
    waves[:, :_COARSE, :_COARSE] *= strengths / f32(0.8 * _UNIT)
    waves[:, 0, 0] = 0
    return waves * (signatures.max(axis=1) > 0)[:, None, None]


def _cosines(positions: np.ndarray, count: int) -> np.ndarray:
    """The transform's basis (positions, count)."""
    basis = np.cos(np.pi * np.outer(positions + 0.5, np.arange(count)))
    basis[:, 0] *= 0.5**0.5
    return basis.astype(f32)


@cache
def trial_warps() -> np.ndarray:
    """Small turns, zooms and shifts, with every mirror and quarter turn. The first is none."""
    around = np.radians(np.arange(0, 360, 60))
    shifts = [(0.0, 0.0), *zip(0.08 * np.cos(around), 0.08 * np.sin(around), strict=True)]
    warps = []
    for angle, zoom, (x, y) in product(np.radians([0, -10, 10]), (1, 0.87, 1.15), shifts):
        cos, sin = zoom * np.cos(angle), zoom * np.sin(angle)
        for across, down in product((1, -1), repeat=2):
            warp = np.array([[cos, -sin, x], [sin, cos, y]]) * [[across], [down]]
            warps += [warp, warp[::-1]]
    return np.array(warps)


@cache
def _samplers() -> np.ndarray:
    """(warps, points, frequencies): each reads a grid of points from the coarse frequencies."""
    steps = np.linspace(-0.33, 0.33, _COARSE - 2)
    grid = np.array([(x, y, 1) for x, y in product(steps, steps)]).T
    xs, ys = (trial_warps() @ grid).transpose(1, 0, 2)
    samplers = _cosines(ys, _COARSE)[:, :, None] * _cosines(xs, _COARSE)[:, None]
    return samplers.reshape(*xs.shape, -1)


def glimpses(signatures: np.ndarray, n_warps: int) -> np.ndarray:
    """Coarse views (n, n_warps, 100) of the middle, of length 1, under the first `trial_warps`."""
    samplers = _samplers()[:n_warps].reshape(-1, _COARSE**2)
    coarse = _waves(signatures, _COARSE).reshape(len(signatures), _COARSE**2)
    views = (coarse @ samplers.T).reshape(len(signatures), n_warps, len(samplers) // n_warps)
    views /= np.sqrt(np.einsum("ijk,ijk->ij", views, views) + f32(1e-9))[..., None]
    return views


def likeness(moved: np.ndarray, fixed: np.ndarray, warps: np.ndarray) -> np.ndarray:
    """The correlation (n,) of pairs of signatures, once each warp is refined from coarse to fine.

    It is about 0.15 for unrelated pictures, 0.6 for a cropped or turned copy, and 1 at most.
    """
    warps = warps.copy()
    for count in (_COARSE, 20, _FINE):
        basis = _cosines((np.arange(2 * count) + 0.5) / (2 * count) - 0.5, count)
        pictures, templates = (basis @ _waves(side, count) @ basis.T for side in (moved, fixed))
        correlations = _align(pictures, templates, warps)
    return correlations


@kernel
def _align(pictures: np.ndarray, templates: np.ndarray, warps: np.ndarray) -> np.ndarray:
    """Improve the warps in place (Lucas and Kanade 1981), and return the correlations."""
    correlations, side = np.empty(len(pictures)), pictures.shape[1]
    margin = side // 10 + 1  # turned copies have black corners, and cropped ones lack the rim
    slopes, sums = np.empty(6), np.empty((3, 6))
    for n in range(len(pictures)):
        picture, template, warp = pictures[n], templates[n], warps[n]
        for _ in range(5):
            shared, own, seen = 0.0, 1e-9, 1e-9
            sums.fill(1e-9)
            for row in range(margin, side - margin, 2):
                for column in range(margin, side - margin, 2):
                    x, y = (column + 0.5) / side - 0.5, (row + 0.5) / side - 0.5
                    u = (warp[0, 0] * x + warp[0, 1] * y + warp[0, 2] + 0.5) * side - 0.5
                    v = (warp[1, 0] * x + warp[1, 1] * y + warp[1, 2] + 0.5) * side - 0.5
                    wanted = template[row, column]
                    if not (0 <= u < side - 1 and 0 <= v < side - 1):
                        own += wanted * wanted / 2  # or a sliver of overlap could match by chance
                        continue
                    value = _interpolated(picture, u, v)
                    shared += wanted * value
                    own += wanted * wanted
                    seen += value * value
                    dx = (template[row, column + 1] - template[row, column - 1]) * side / 2
                    dy = (template[row + 1, column] - template[row - 1, column]) * side / 2
                    slopes[0], slopes[1], slopes[2] = dx * x, dx * y, dx
                    slopes[3], slopes[4], slopes[5] = dy * x, dy * y, dy
                    for k in range(6):
                        sums[0, k] += slopes[k] * value
                        sums[1, k] += slopes[k] * wanted
                        sums[2, k] += slopes[k] * slopes[k]
            correlations[n] = correlation = shared / np.sqrt(own * seen)
            # The six slopes are nearly orthogonal, so each takes its own step.
            for k in range(6):
                error = sums[0, k] * np.sqrt(own / seen) - correlation * sums[1, k]
                slopes[k] = 0.8 * error / sums[2, k] / max(correlation, 0.5)
            for axis in range(2):
                across, down = warp[axis, 0], warp[axis, 1]
                for k in range(3):
                    warp[axis, k] -= across * slopes[k] + down * slopes[3 + k]
    return correlations


@kernel
def _interpolated(picture: np.ndarray, x: float, y: float) -> float:
    left, top = int(x), int(y)
    upper = picture[top, left] + (x - left) * (picture[top, left + 1] - picture[top, left])
    lower = picture[top + 1, left] + (x - left) * (
        picture[top + 1, left + 1] - picture[top + 1, left]
    )
    return upper + (y - top) * (lower - upper)
