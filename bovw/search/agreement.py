"""Whether two pictures agree wherever they overlap, judged by their pixels.

Keypoints find what two pictures share, such as a letterhead. Only the pixels show what they do
not. So one picture is laid on the other, and what copying changes is evened out: size, exposure
and sharpness. The window where they then differ most gives the score:

    score = 1 / (1 + (difference / tolerance)²)

It is 1 for the same pixels, and 0.5 for the largest difference that copying explains.
"""

import cv2
import numpy as np

from bovw.data.pictures import Source, source_pixels
from bovw.search.alignment import aligned, eroded, grey, homography_of, laid_on, shrunk
from bovw.search.exposure import exposed_like

LEAST_SCORE = 0.5

#: Pictures are compared with at most the area of this square, at which print is still legible.
_SIDE = 900
#: A second look at this size settles whether small print differs.
CLOSE_SIDE = 2000
#: A first look below this size saves most of the work on pictures that score under `_HOPELESS`.
_SMALL_SIDE = 400
_HOPELESS = 0.15
#: A score that is not worth trying to improve on.
CERTAIN = 0.9
#: The side of a window, in pixels.
_WINDOW = 9
#: In grey levels: detail that is fainter than this may be a JPEG's doing.
_NOISE = 10
#: A noisy copy differs a little everywhere, and so may differ more in its worst window. Where the
#: rest agrees exactly, one other digit is too much.
_LEAST_TOLERANCE = 0.15
_MOST_TOLERANCE = 0.45
_TIMES_TYPICAL = 12
#: In levels of YCrCb. Brightness counts less, since the structure has it too.
_COLOUR_TOLERANCE = 30
_COLOUR_WEIGHTS = (0.4, 1, 1)
#: Less is tolerated over a tenth of the picture, such as a shirt, where other parts agree exactly.
_LEAST_HUE_TOLERANCE = 6
_TIMES_TYPICAL_HUE = 6
#: How many times as vivid a copy may be. Without a limit, an ash shirt would be a pale blue one.
_MOST_VIVID = 1.6
#: Each step blurs by about 0.7 pixels.
_MOST_BLURS = 8


def working_picture(source: Source, side: int = _SIDE) -> np.ndarray:
    """The RGB pixels that are compared."""
    return shrunk(source_pixels(source, colour=True, min_side=2 * side // 3), side)


def is_grey(picture: np.ndarray) -> bool:
    """Whether an RGB picture has no colour."""
    return np.array_equal(picture[..., 0], picture[..., 2])


def agreement(first: np.ndarray, second: np.ndarray, outline: np.ndarray) -> float:
    """The score of two working pictures. `outline` is the first's in the second, as in a `Fit`."""
    small_first, small_second = _small(first), _small(second)
    if small_first is not first and small_second is not second:
        first_look = _score(small_first, small_second, outline)
        if first_look < _HOPELESS:
            return first_look
    return _score(first, second, outline)


def thumbnail(picture: np.ndarray) -> np.ndarray:
    """A working picture for `rough_differences`: small, grey and soft."""
    return _blurred(_blurred(grey(_small(picture))))


def rough_differences(first: np.ndarray, second: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """Around each pixel of the second thumbnail, how much the first differs; NaN where it ends."""
    first, overlap = laid_on(second, first, homography_of(outline, first, second))
    inside = eroded(overlap, _WINDOW // 2)
    difference = cv2.subtract(exposed_like(second, first, inside), second, dtype=cv2.CV_32F)
    return np.where(inside, _variance(difference), np.nan)


def _small(picture: np.ndarray) -> np.ndarray:
    while picture.shape[0] * picture.shape[1] > _SMALL_SIDE**2:
        picture = cv2.pyrDown(picture)
    return picture


def _score(first: np.ndarray, second: np.ndarray, outline: np.ndarray) -> float:
    first, second, overlap = aligned(first, second, outline)
    inside = eroded(overlap, _WINDOW // 2)
    if not inside.any():
        return 0.0
    score = _as_a_copy(first, second, inside)
    if score >= CERTAIN:
        return score
    # Clipped highlights and lost colours cannot be brought back, so either may be the copy.
    return max(score, _as_a_copy(second, first, inside))


def _as_a_copy(original: np.ndarray, copy: np.ndarray, inside: np.ndarray) -> float:
    """The score, once the original is treated as the copy seems to have been."""
    if is_grey(copy):
        original = cv2.cvtColor(grey(original), cv2.COLOR_GRAY2RGB)
    original = exposed_like(copy, original, inside)
    colour = _colour_difference(original, copy, inside)
    structure = _structural_difference(*_equally_sharp(grey(original), grey(copy), inside), inside)
    return 1 / (1 + max(colour, structure) ** 2)


def _equally_sharp(
    original: np.ndarray, copy: np.ndarray, inside: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Both a little blurred, and the original further for as long as that brings them closer."""
    copy, distance = _blurred(_blurred(copy)), np.inf
    for _ in range(_MOST_BLURS):
        softer = exposed_like(copy, _blurred(original), inside)
        new_distance = cv2.norm(softer, copy, cv2.NORM_L2, inside)
        if new_distance >= distance:
            break
        original, distance = softer, new_distance
    return original, copy


def _structural_difference(first: np.ndarray, second: np.ndarray, inside: np.ndarray) -> float:
    """The largest in any window, in tolerances.

    A window's is 1 minus the contrast and structure terms of SSIM (Wang et al. 2004):
    1 - (2 cov + c) / (var₁ + var₂ + c) = var(first - second) / (var₁ + var₂ + c)
    """
    detail, floor = _variance(first) + _variance(second), 2 * _NOISE**2
    differences = _variance(cv2.subtract(first, second, dtype=cv2.CV_32F)) / (detail + floor)
    # Blank paper always agrees, so it says nothing about how noisy the copy is.
    detailed = differences[(detail > floor) & (inside > 0)]
    typical = float(np.percentile(detailed[::_WINDOW], 75)) if len(detailed) else 0.0
    tolerance = min(_LEAST_TOLERANCE + _TIMES_TYPICAL * typical, _MOST_TOLERANCE)
    return cv2.minMaxLoc(differences, inside)[1] / tolerance


def _colour_difference(original: np.ndarray, copy: np.ndarray, inside: np.ndarray) -> float:
    """The largest in any window, in tolerances. The copy may be paler or more vivid all over."""
    centres = np.s_[_WINDOW // 2 :: _WINDOW, _WINDOW // 2 :: _WINDOW]
    is_inside = inside[centres] > 0
    if not is_inside.any():
        return 0.0

    def mean_colours(picture: np.ndarray) -> np.ndarray:
        means = cv2.blur(picture, (_WINDOW, _WINDOW))[centres]
        return cv2.cvtColor(means, cv2.COLOR_RGB2YCrCb)[is_inside] - np.array([0.0, 128, 128])

    own, other = mean_colours(original), mean_colours(copy)
    saturation = (own[:, 1:] * other[:, 1:]).sum() / ((own[:, 1:] ** 2).sum() + 1)
    own[:, 1:] *= np.clip(saturation, 1 / _MOST_VIVID, _MOST_VIVID)
    distances = np.linalg.norm((own - other) * _COLOUR_WEIGHTS, axis=1)
    hue_distances = np.linalg.norm(own[:, 1:] - other[:, 1:], axis=1)
    typical, widespread = np.percentile(hue_distances, [25, 90])
    hue_tolerance = _LEAST_HUE_TOLERANCE + _TIMES_TYPICAL_HUE * typical
    return float(max(distances.max() / _COLOUR_TOLERANCE, widespread / hue_tolerance))


def _variance(picture: np.ndarray) -> np.ndarray:
    """In the window around each pixel."""
    window = (_WINDOW, _WINDOW)
    mean = cv2.boxFilter(picture, cv2.CV_32F, window)
    return cv2.sqrBoxFilter(picture, cv2.CV_32F, window) - mean**2


def _blurred(picture: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(picture, (3, 3), 0)
