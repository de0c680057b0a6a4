"""A perceptual hash of a picture, and the similarity of two once one is aligned with the other.

A perceptual hash, here called a *signature*, changes little when its picture changes little. The
picture's local contrast is written as a sum of cosine waves by the discrete cosine transform (DCT),
and every frequency is made equally strong. So light and shade, and stripes that many pictures
share, count for little, and the chance arrangement of details counts for much. The signature keeps
the signs of the lowest 32 × 32 coefficients in 128 bytes, and the magnitudes of the lowest 12 × 12
in 144 bytes.

A *warp* is an affine 2 × 3 matrix on coordinates that run from -0.5 to 0.5 across the picture.
`@kernel` compiles a function with Numba, so that its plain loops are fast.
"""

from functools import cache
from itertools import product

import cv2
import numpy as np

from bovw.data.pixels import resize
from bovw.support.jit import kernel

f32 = np.float32

#: The side in pixels to which a picture is shrunk first.
_SIDE = 64
#: The σ of three Gaussian blurs: those that give the local brightness and the local contrast, in
#: pixels, and the one that gives the energy of nearby frequencies, in coefficients.
_BRIGHTNESS_SIGMA = 2.5
_CONTRAST_SIGMA = 2.2
_ENERGY_SIGMA = 1.5
#: The signs of _FINE × _FINE coefficients are kept, and the magnitudes of _COARSE × _COARSE.
_FINE = 32
_COARSE = 12
_SIGN_BYTES = _FINE**2 // 8
SIGNATURE_BYTES = _SIGN_BYTES + _COARSE**2
#: The stored byte that stands for a magnitude of 1, which is the root mean square.
_UNIT = 32
#: The mean magnitude of a standard normal number. A coefficient with only a sign is given this.
_MEAN_MAGNITUDE = 0.8
#: The length of a trial warp's shift, and how far a thumbnail reaches from the picture's centre.
#: Both are shares of the picture's side.
_TRIAL_SHIFT = 0.08
_THUMBNAIL_REACH = 0.33
#: Pictures are aligned three times, redrawn from more and more coefficients along each side.
_RESOLUTIONS = (_COARSE, 20, _FINE)
#: The steps of alignment at each resolution, and the share of each step that is taken.
_ALIGNMENT_STEPS = 5
_DAMPING = 0.8


def signature(grey: np.ndarray) -> np.ndarray:
    """The signature (272,) of a uint8 picture (H, W). That of a blank one is all 0."""
    small = resize(grey, _SIDE, _SIDE).astype(f32)
    if np.ptp(small) == 0:
        return np.zeros(SIGNATURE_BYTES, np.uint8)
    detail = small - cv2.GaussianBlur(small, (0, 0), _BRIGHTNESS_SIGMA)
    # Faint parts count as much as bold ones, or two drawings of a ring would be copies.
    contrast = cv2.GaussianBlur(np.abs(detail), (0, 0), _CONTRAST_SIGMA)
    evened = detail / (contrast + contrast.mean() / 100)  # a blank part must not divide by 0
    coefficients = cv2.dct(evened)[:_FINE, :_FINE]
    energy = cv2.GaussianBlur(coefficients * coefficients, (0, 0), _ENERGY_SIGMA)
    coefficients = coefficients / (np.sqrt(energy) + 1e-6)
    magnitudes = (_UNIT * np.abs(coefficients[:_COARSE, :_COARSE])).clip(0, 255).astype(np.uint8)
    return np.concatenate([np.packbits(coefficients > 0), magnitudes.ravel()])


def _dct_coefficients(signatures: np.ndarray, count: int) -> np.ndarray:
    """The lowest DCT coefficients (n, count, count) that signatures (n, 272) hold."""
    signs = np.unpackbits(signatures[:, :_SIGN_BYTES], axis=1).reshape(-1, _FINE, _FINE)
    coefficients = signs[:, :count, :count].astype(f32) * 2 - 1  # the bits 0 and 1 become -1 and 1
    magnitudes = signatures[:, _SIGN_BYTES:].reshape(-1, _COARSE, _COARSE)
    coefficients[:, :_COARSE, :_COARSE] *= magnitudes / f32(_MEAN_MAGNITUDE * _UNIT)
    coefficients[:, 0, 0] = 0  # this coefficient is only the picture's mean
    is_blank = signatures.max(axis=1) == 0
    coefficients[is_blank] = 0
    return coefficients


def _cosines(positions: np.ndarray, count: int) -> np.ndarray:
    """The DCT's basis functions (n, count) at n positions from -0.5 to 0.5."""
    basis = np.cos(np.pi * np.outer(positions + 0.5, np.arange(count)))
    basis[:, 0] *= 0.5**0.5
    return basis.astype(f32)


@cache
def trial_warps() -> np.ndarray:
    """The warps (504, 2, 3) from which an alignment may start. The first is the identity.

    They are small rotations, zooms and shifts, each with every mirroring and quarter turn.
    """
    angles = np.radians([0, -10, 10])
    zooms = (1, 0.87, 1.15)
    directions = np.radians(np.arange(0, 360, 60))
    x_shifts = _TRIAL_SHIFT * np.cos(directions)
    y_shifts = _TRIAL_SHIFT * np.sin(directions)
    shifts = [(0.0, 0.0), *zip(x_shifts, y_shifts, strict=True)]
    warps = []
    for angle, zoom, (x, y) in product(angles, zooms, shifts):
        cos, sin = zoom * np.cos(angle), zoom * np.sin(angle)
        for x_sign, y_sign in product((1, -1), repeat=2):
            warp = np.array([[cos, -sin, x], [sin, cos, y]]) * [[x_sign], [y_sign]]
            warps += [warp, warp[::-1]]  # the second swaps x and y
    return np.array(warps)


@cache
def _samplers() -> np.ndarray:
    """For each trial warp, the matrix (100, 144) that turns coarse coefficients into a thumbnail.

    A row is the inverse DCT at one point of a warped 10 × 10 grid.
    """
    steps = np.linspace(-_THUMBNAIL_REACH, _THUMBNAIL_REACH, _COARSE - 2)
    grid = np.array([(x, y, 1) for x, y in product(steps, steps)]).T
    xs, ys = (trial_warps() @ grid).transpose(1, 0, 2)
    samplers = _cosines(ys, _COARSE)[:, :, None] * _cosines(xs, _COARSE)[:, None]
    return samplers.reshape(*xs.shape, -1)


def thumbnails(signatures: np.ndarray, n_warps: int) -> np.ndarray:
    """Thumbnails (n, n_warps, 100) of the pictures' middles, under the first `trial_warps`.

    Each has 10 × 10 pixels and a norm of 1, so the dot product of two is their correlation.
    """
    count = len(signatures)
    samplers = _samplers()[:n_warps].reshape(-1, _COARSE**2)
    coarse = _dct_coefficients(signatures, _COARSE).reshape(count, _COARSE**2)
    pixels = (coarse @ samplers.T).reshape(count, n_warps, len(samplers) // n_warps)
    squared_norms = np.einsum("ijk,ijk->ij", pixels, pixels)
    pixels /= np.sqrt(squared_norms + f32(1e-9))[..., None]
    return pixels


def similarity(moved: np.ndarray, fixed: np.ndarray, warps: np.ndarray) -> np.ndarray:
    """The correlation (n,) of pairs of signatures (n, 272), once each pair is aligned.

    The alignment starts from `warps` (n, 2, 3), and is refined from coarse to fine. The result is
    about 0.15 for unrelated pictures, 0.6 for a cropped or rotated copy, and 1 at most.
    """
    warps = warps.copy()
    for count in _RESOLUTIONS:
        side = 2 * count
        basis = _cosines((np.arange(side) + 0.5) / side - 0.5, count)
        pictures = basis @ _dct_coefficients(moved, count) @ basis.T  # the inverse DCT
        templates = basis @ _dct_coefficients(fixed, count) @ basis.T
        correlations = _align(pictures, templates, warps)
    return correlations


@kernel
def _align(pictures: np.ndarray, templates: np.ndarray, warps: np.ndarray) -> np.ndarray:
    """Improve the warps in place (Lucas and Kanade 1981), and return the correlations (n,).

    Each picture is warped to fit its template, which stays still. With T the template and P the
    warped picture, the correlation is ΣTP / √(ΣT² ΣP²). The six `slopes` are the derivatives of T
    with respect to the six entries of the warp.
    """
    correlations = np.empty(len(pictures))
    side = pictures.shape[1]
    margin = side // 10 + 1  # rotated copies have black corners, and cropped ones lack the rim
    slopes = np.empty(6)
    step = np.empty(6)
    sums = np.empty((3, 6))  # the rows add up slope × P, slope × T and slope²
    for n in range(len(pictures)):
        picture = pictures[n]
        template = templates[n]
        warp = warps[n]
        for _ in range(_ALIGNMENT_STEPS):
            sum_tp = 0.0
            sum_tt = 1e-9
            sum_pp = 1e-9
            sums.fill(1e-9)
            for row in range(margin, side - margin, 2):
                for column in range(margin, side - margin, 2):
                    # The template's point (x, y) is warped to the picture's pixel (u, v).
                    x, y = (column + 0.5) / side - 0.5, (row + 0.5) / side - 0.5
                    u = (warp[0, 0] * x + warp[0, 1] * y + warp[0, 2] + 0.5) * side - 0.5
                    v = (warp[1, 0] * x + warp[1, 1] * y + warp[1, 2] + 0.5) * side - 0.5
                    t = template[row, column]
                    if not (0 <= u < side - 1 and 0 <= v < side - 1):
                        # A point outside the picture lowers the correlation. Otherwise two
                        # pictures that barely overlap could match by chance.
                        sum_tt += t * t / 2
                        continue
                    p = _interpolated(picture, u, v)
                    sum_tp += t * p
                    sum_tt += t * t
                    sum_pp += p * p
                    dx = (template[row, column + 1] - template[row, column - 1]) * side / 2
                    dy = (template[row + 1, column] - template[row - 1, column]) * side / 2
                    slopes[0], slopes[1], slopes[2] = dx * x, dx * y, dx
                    slopes[3], slopes[4], slopes[5] = dy * x, dy * y, dy
                    for k in range(6):
                        sums[0, k] += slopes[k] * p
                        sums[1, k] += slopes[k] * t
                        sums[2, k] += slopes[k] * slopes[k]
            correlation = sum_tp / np.sqrt(sum_tt * sum_pp)
            correlations[n] = correlation
            # The six slopes are nearly orthogonal, so least squares needs no 6 × 6 system: each
            # entry's step is found by one division.
            for k in range(6):
                error = sums[0, k] * np.sqrt(sum_tt / sum_pp) - correlation * sums[1, k]
                step[k] = _DAMPING * error / sums[2, k] / max(correlation, 0.5)
            # The step is a small warp of the template, so the picture's warp takes its inverse.
            for axis in range(2):
                across, down = warp[axis, 0], warp[axis, 1]
                for k in range(3):
                    warp[axis, k] -= across * step[k] + down * step[3 + k]
    return correlations


@kernel
def _interpolated(picture: np.ndarray, x: float, y: float) -> float:
    """A picture's value between its pixels, by bilinear interpolation."""
    left, top = int(x), int(y)
    upper = picture[top, left] + (x - left) * (picture[top, left + 1] - picture[top, left])
    lower = picture[top + 1, left] + (x - left) * (
        picture[top + 1, left + 1] - picture[top + 1, left]
    )
    return upper + (y - top) * (lower - upper)
