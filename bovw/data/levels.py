"""Which values of a deep or float picture become black and white."""

from math import ceil, sqrt
from typing import NamedTuple

import cv2
import numpy as np

from bovw.support.errors import InputError

NO_VALUES = "has no values, only NaN, infinity or no-data; replace it or remove it"

#: What rasters hold, by convention, where nothing was measured; so is anything beyond `_LARGEST`.
_NO_DATA = (-999, -9999, -32767, -32768, -99999, -(2**31))
_LARGEST = 1e30
_SATURATED = [2**bits - 1 for bits in (10, 12, 14, 15, 16)]
_LARGEST_CLUSTER = 50
#: The range of a larger picture is judged from a grid of about this many values.
_MOST_JUDGED = 4_000_000
#: The greys of a `Scale`'s ends. They leave room for pictures beyond those it was learned from.
_DARK, _LIGHT = 32, 223
#: On a scale that is far wider than a picture, its detail still gets this many greys.
_LEAST_CONTRAST = 64


class NoValuesError(InputError):
    """A picture in which nothing was measured."""


class Scale(NamedTuple):
    """The range of values that a set of deep pictures shares, in the pictures' own unit."""

    low: float
    high: float

    @classmethod
    def restored(cls, saved: list[float] | None) -> Scale | None:
        """From a model file, which holds a scale as a list."""
        return None if saved is None else cls(*saved)


class Level(NamedTuple):
    """Where the values of one picture's subject lie."""

    low: float
    median: float
    high: float


def eight_bit_levels(pixels: np.ndarray, scale: Scale | None = None) -> np.ndarray:
    """Map a deep picture to 0..255: by the range that it uses itself, or on a shared `scale`."""
    if pixels.dtype == np.uint8:
        return pixels
    if scale is None:
        return _mapped(pixels, *black_and_white(pixels))
    return _on_scale(pixels, scale)


def level_of(pixels: np.ndarray) -> Level:
    """Measure a deep picture, without its specks, borders and missing values."""
    plane = _judged_plane(pixels)
    low, high = _subject_range(plane, with_spots=True)
    median = np.median(plane[(plane >= low) & (plane <= high)])
    return Level(low, float(median), high)


def _on_scale(pixels: np.ndarray, scale: Scale) -> np.ndarray:
    """grey = the median's grey on the scale + gain × (value - median)."""
    low, median, high = level_of(pixels)
    gain = (_LIGHT - _DARK) / (scale.high - scale.low)
    if low < high:
        gain = max(gain, _LEAST_CONTRAST / (high - low))
    black = median - np.interp(median, scale, (_DARK, _LIGHT)) / gain
    # A hole or a hot pixel must not have more contrast than the subject.
    subject = np.nan_to_num(pixels.astype(np.float64), copy=False, nan=low).clip(low, high)
    return _mapped(subject, black, black + 255 / gain)


def eight_bit_opacity(alpha: np.ndarray) -> np.ndarray:
    """Map alpha to 0..255. Its values are absolute, so it is never stretched."""
    if alpha.dtype == np.uint8:
        return alpha
    return _mapped(alpha, 0, _nominal_white(alpha[np.isfinite(alpha)]))


def _mapped(pixels: np.ndarray, black: float, white: float) -> np.ndarray:
    values = pixels.astype(np.result_type(pixels.dtype, np.float32))
    np.nan_to_num(values, copy=False, nan=black)
    np.clip(values, black, white, out=values)
    values -= black  # before narrowing, which would round away the detail on a large offset
    values = values.astype(np.float32, copy=False)
    values *= 255 / (white - black)
    return np.rint(values, out=values).astype(np.uint8)


def black_and_white(pixels: np.ndarray) -> tuple[float, float]:
    """The values that become 0 and 255 when a deep picture is stretched by itself."""
    plane = _judged_plane(pixels)
    values = plane[~np.isnan(plane)]
    if white := _eight_bit_white(values, pixels.dtype):
        return 0, white
    low, high = _subject_range(plane)
    values = values[(values >= low) & (values <= high)]
    if white := _eight_bit_white(values, pixels.dtype):
        return 0, white
    # A picture that makes good use of its depth keeps its brightness.
    white = _nominal_white(values.astype(pixels.dtype))
    if low >= 0 and (high - low >= white / 2 or low == high):
        return 0, white
    return (low, high) if low < high else (low, 0)


def _judged_plane(pixels: np.ndarray) -> np.ndarray:
    """A `_plane` of bounded size that has some values."""
    plane = _plane(pixels, step=ceil(sqrt(pixels.size / _MOST_JUDGED)))
    if np.isnan(plane).all():
        plane = _plane(pixels, step=1)
    if np.isnan(plane).all():
        raise NoValuesError(f"An image {NO_VALUES}.")
    return plane


def _plane(pixels: np.ndarray, step: int) -> np.ndarray:
    """Every `step`th row and column, channel below channel, with NaN for what is missing."""
    channels = np.moveaxis(np.atleast_3d(pixels[::step, ::step]), 2, 0)
    plane = np.concatenate(list(channels)).astype(np.float64)
    plane[np.abs(plane) > _LARGEST] = np.nan
    while (lowest := np.fmin.reduce(plane, axis=None)) in _NO_DATA:
        plane[plane == lowest] = np.nan
    return plane


def _eight_bit_white(values: np.ndarray, dtype: np.dtype) -> float | None:
    """White, if these are 8-bit levels: as they are, divided by 255, or spread over 16 bits."""
    if not values.size or values.min() < 0 or values.max() > 65535:
        return None
    white = next(top for top in (1, 255, 65535) if values.max() <= top)
    if white == 255 and dtype.name.endswith("int16") and 0 < np.ptp(values) <= 64:
        return None  # a sensor's dim picture, whose few levels resizing would round away
    levels = values * (255 / white)
    rounding = 1e-3 if dtype == np.float16 and white == 1 else 3e-7
    if (np.abs(levels - np.rint(levels)) > rounding * levels).any():
        return None
    return _nominal_white(values.astype(dtype)) if white == 255 else white


def _nominal_white(values: np.ndarray) -> float:
    """The top of the scale that these values seem to be on."""
    high = float(values.max(initial=0))
    if high <= 1:
        return 1
    if values.dtype.kind == "f" and high <= 64:  # a scale of its own, as scikit-learn's digits have
        return high
    bits = max(8, int(high).bit_length())
    return 2 ** (bits + bits % 2) - 1  # sensors have 8, 10, 12, 14 or 16 bits


def _subject_range(plane: np.ndarray, with_spots: bool = False) -> tuple[float, float]:
    """The range of what the picture shows, without specks and borders.

    A small, extreme spot is glare, unless `with_spots`: in a measurement it may be the hot part.
    """
    known = ~np.isnan(plane)
    too_low, too_high = _fill_values(plane)
    measured = known & ~too_low & ~too_high
    smooth = _despeckled(plane, measured)
    has_detail = _has_detail(plane[measured], smooth)
    if not has_detail:
        # On a blank ground, what stands out is the subject, unless it is a dark border or a
        # cluster of hot pixels: a fine texture looks like noise too.
        if too_low.sum() >= measured.sum():
            measured |= too_low
        if not _is_hot_cluster(plane, too_high):
            measured |= too_high
        smooth = _despeckled(plane, measured)
    elif with_spots and np.nanmax(plane) not in _SATURATED:
        measured |= too_high
        smooth = _despeckled(plane, measured)
    values = plane[measured]
    low, high = smooth.min(), smooth.max()
    if low < high:  # the filter also took the tips off real detail
        margin = (high - low) / 2
        values = values[(values >= low - margin) & (values <= high + margin)]
    low, high = values.min(), values.max()
    if has_detail and not with_spots:
        floor, ceiling = _fences(smooth)
        low, high = max(low, floor), min(high, ceiling)
    return float(low), float(high)


def _is_hot_cluster(plane: np.ndarray, spots: np.ndarray) -> bool:
    """Whether these pixels are at a sensor's limit, and few of them lie together."""
    together = cv2.medianBlur(spots.astype(np.uint8), 3)
    return bool(together.sum() < _LARGEST_CLUSTER and np.nanmax(plane) in _SATURATED)


def _fences(values: np.ndarray) -> tuple[float, float]:
    """Values beyond these lie further from the middle 98% than that is wide."""
    low, high = np.percentile(values, [1, 99])
    return (2 * low - high, 2 * high - low) if low < high else (-np.inf, np.inf)


def _fill_values(plane: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the lowest and the highest value lie, if far from the rest: borders, or saturation."""
    lowest, highest = np.nanmin(plane), np.nanmax(plane)
    rest = (plane > lowest) & (plane < highest)
    is_small_object = rest.sum() < np.isfinite(plane).sum() / 10
    floor, ceiling = (-np.inf, np.inf) if is_small_object else _fences(_despeckled(plane, rest))
    return (plane == lowest) & (lowest < floor), (plane == highest) & (highest > ceiling)


def _despeckled(plane: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """The median of the 3 × 3 pixels around each measured one. Gaps repeat the value before."""
    values = plane[measured]
    filled = values[np.maximum(np.cumsum(measured) - 1, 0)].reshape(plane.shape)
    offset = np.median(values)  # OpenCV filters in single precision
    smooth = cv2.medianBlur((filled - offset).astype(np.float32), 3)
    return smooth[measured].astype(np.float64) + offset


def _has_detail(values: np.ndarray, smooth: np.ndarray) -> bool:
    """Whether most of the picture is more than noise, of whose variance a median leaves a fifth."""
    low, high = np.percentile(values, [5, 95])
    return bool(low < high and smooth.clip(low, high).var() > values.clip(low, high).var() / 3)
