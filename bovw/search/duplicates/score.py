"""Scoring whether two pictures agree wherever they overlap, by their pixels.

One picture is laid on the other, and what copying changes is evened out: size, exposure and
sharpness. The small window in which they then differ most gives the score:

    score = 1 / (1 + (difference / tolerance)²)

It is 1 for the same pixels, and 0.5 for the largest difference that copying explains. Two kinds of
difference are measured, and the worse one counts: structure, which is the pattern of light and dark
within a window, and colour. Chroma is the part of a colour that is not its brightness.
"""

import cv2
import numpy as np

from bovw.data.pixels import is_grey
from bovw.search.duplicates.alignment import align, outline_homography, warp_onto
from bovw.search.duplicates.exposure import match_exposure
from bovw.search.pixels import eroded, to_grey

#: Two pictures are copies if they score at least this.
MIN_COPY_SCORE = 0.5
#: A score that is not worth trying to improve on.
CERTAIN_SCORE = 0.9

#: Pictures are first compared shrunk to at most the area of this square. If they score under
#: `_HOPELESS_SCORE` there, the full comparison is skipped.
_SMALL_SIDE = 400
_HOPELESS_SCORE = 0.15
#: The side of a window, in pixels.
_WINDOW = 9
#: Each step blurs by about 0.7 pixels.
_MAX_BLUR_STEPS = 8

#: In grey levels: detail that is fainter than this may be a JPEG's doing.
_NOISE = 10
#: A noisy copy differs a little everywhere, and so may differ more in its worst window. But if two
#: invoices agree exactly elsewhere, one changed digit is too much. So the tolerance of structure
#: grows with the typical window's difference, between these limits.
_MIN_STRUCTURE_TOLERANCE = 0.15
_MAX_STRUCTURE_TOLERANCE = 0.45
_STRUCTURE_TOLERANCE_GROWTH = 12

#: In levels of YCrCb, whose channels are brightness and two of chroma.
_COLOUR_TOLERANCE = 30
#: Brightness counts less, since the difference of structure measures it too.
_COLOUR_WEIGHTS = (0.4, 1, 1)
#: In 8 bits, chroma is stored with this added.
_CHROMA_OFFSET = np.array([0.0, 128, 128])
#: A change of chroma over a tenth of the picture, such as a recoloured shirt, has a tighter
#: tolerance. That grows with the typical window's difference, as the tolerance of structure does.
_MIN_CHROMA_TOLERANCE = 6
_CHROMA_TOLERANCE_GROWTH = 6
#: A copy may be this many times as vivid. With no limit, a greyish shirt would match a blue one.
_MAX_SATURATION_GAIN = 1.6


def copy_score(first: np.ndarray, second: np.ndarray, outline: np.ndarray) -> float:
    """Score two RGB pictures from 0 to 1.

    `outline` says where the first's corners (4, 2) lie in the second; see alignment.py.
    """
    if not _is_small(first) and not _is_small(second):
        rough_score = _align_and_score(_made_small(first), _made_small(second), outline)
        if rough_score < _HOPELESS_SCORE:
            return rough_score
    return _align_and_score(first, second, outline)


def thumbnail(picture: np.ndarray) -> np.ndarray:
    """A small, grey and blurred version of an RGB picture."""
    return _blurred(_blurred(to_grey(_made_small(picture))))


def thumbnail_differences(first: np.ndarray, second: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """How much two thumbnails differ around each pixel (H, W) of the second.

    It is NaN where they do not overlap.
    """
    first, overlap = warp_onto(first, second, outline_homography(first, second, outline))
    mask = eroded(overlap, _WINDOW // 2)
    first = match_exposure(first, second, mask)
    differences = _local_variance(cv2.subtract(first, second, dtype=cv2.CV_32F))
    return np.where(mask, differences, np.nan)


def _align_and_score(first: np.ndarray, second: np.ndarray, outline: np.ndarray) -> float:
    first, second, overlap = align(first, second, outline)
    mask = eroded(overlap, _WINDOW // 2)  # the pixels whose whole window is in the overlap
    if not mask.any():
        return 0.0
    score = _score_as_copy(first, second, mask)
    if score >= CERTAIN_SCORE:
        return score
    # Copying can lose highlights and colours, but never bring them back. So it matters which
    # picture is taken for the original, and the other way round is tried too.
    return max(score, _score_as_copy(second, first, mask))


def _score_as_copy(original: np.ndarray, copy: np.ndarray, mask: np.ndarray) -> float:
    """Treat the original as the copy seems to have been treated, and score what still differs."""
    if is_grey(copy):
        original = cv2.cvtColor(to_grey(original), cv2.COLOR_GRAY2RGB)
    original = match_exposure(original, copy, mask)
    colour = _colour_difference(original, copy, mask)
    original, copy = _match_sharpness(to_grey(original), to_grey(copy), mask)
    structure = _structural_difference(original, copy, mask)
    return 1 / (1 + max(colour, structure) ** 2)


def _match_sharpness(
    original: np.ndarray, copy: np.ndarray, mask: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Blur both grey pictures a little, and the original further while that brings them closer."""
    copy = _blurred(_blurred(copy))
    distance = np.inf
    for _ in range(_MAX_BLUR_STEPS):
        softer = match_exposure(_blurred(original), copy, mask)
        new_distance = cv2.norm(softer, copy, cv2.NORM_L2, mask)
        if new_distance >= distance:
            break
        original = softer
        distance = new_distance
    return original, copy


def _structural_difference(first: np.ndarray, second: np.ndarray, mask: np.ndarray) -> float:
    """The largest difference of structure in any window, as a multiple of its tolerance.

    A window's difference is var(first - second) / (var(first) + var(second) + noise). That is 1
    minus the contrast and structure terms of the structural similarity, SSIM (Wang et al. 2004).
    """
    detail = _local_variance(first) + _local_variance(second)
    noise = 2 * _NOISE**2
    differences = _local_variance(cv2.subtract(first, second, dtype=cv2.CV_32F)) / (detail + noise)
    # Blank paper always agrees, so it says nothing about how noisy the copy is.
    where_detailed = differences[(detail > noise) & (mask > 0)]
    typical = 0.0
    if len(where_detailed) > 0:
        sample = where_detailed[::_WINDOW]  # neighbouring windows overlap, so a sample will do
        typical = float(np.percentile(sample, 75))
    tolerance = _MIN_STRUCTURE_TOLERANCE + _STRUCTURE_TOLERANCE_GROWTH * typical
    _, largest, _, _ = cv2.minMaxLoc(differences, mask)
    return largest / min(tolerance, _MAX_STRUCTURE_TOLERANCE)


def _colour_difference(original: np.ndarray, copy: np.ndarray, mask: np.ndarray) -> float:
    """The largest difference of mean colour in any window, as a multiple of its tolerance."""
    # An index that picks the centre pixels of windows that tile the picture.
    centres = np.s_[_WINDOW // 2 :: _WINDOW, _WINDOW // 2 :: _WINDOW]
    is_inside = mask[centres] > 0
    if not is_inside.any():
        return 0.0

    def window_colours(picture: np.ndarray) -> np.ndarray:
        means = cv2.blur(picture, (_WINDOW, _WINDOW))[centres]
        return cv2.cvtColor(means, cv2.COLOR_RGB2YCrCb)[is_inside] - _CHROMA_OFFSET

    colours = window_colours(original)
    copy_colours = window_colours(copy)
    chroma = colours[:, 1:]  # a view, so scaling it changes `colours`
    copy_chroma = copy_colours[:, 1:]
    # The copy may be paler or more vivid all over. Least squares finds by how much.
    gain = (chroma * copy_chroma).sum() / ((chroma**2).sum() + 1)
    chroma *= np.clip(gain, 1 / _MAX_SATURATION_GAIN, _MAX_SATURATION_GAIN)

    distances = np.linalg.norm((colours - copy_colours) * _COLOUR_WEIGHTS, axis=1)
    chroma_distances = np.linalg.norm(chroma - copy_chroma, axis=1)
    # A tenth of the windows differ by `widespread` or more.
    typical, widespread = np.percentile(chroma_distances, [25, 90])
    chroma_tolerance = _MIN_CHROMA_TOLERANCE + _CHROMA_TOLERANCE_GROWTH * typical
    return float(max(distances.max() / _COLOUR_TOLERANCE, widespread / chroma_tolerance))


def _local_variance(picture: np.ndarray) -> np.ndarray:
    """The variance (H, W) of a grey picture in the window around each pixel."""
    window = (_WINDOW, _WINDOW)
    mean = cv2.boxFilter(picture, cv2.CV_32F, window)
    return cv2.sqrBoxFilter(picture, cv2.CV_32F, window) - mean**2


def _is_small(picture: np.ndarray) -> bool:
    height, width = picture.shape[:2]
    return height * width <= _SMALL_SIDE**2


def _made_small(picture: np.ndarray) -> np.ndarray:
    while not _is_small(picture):
        picture = cv2.pyrDown(picture)
    return picture


def _blurred(picture: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(picture, (3, 3), 0)
