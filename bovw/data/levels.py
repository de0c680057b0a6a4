"""Mapping the values of a deep picture to the 256 greys of an 8-bit one.

A *deep* picture has any type but uint8: 16-bit scans, thermal frames, floats. Its *level* is where
its values lie. It is either *stretched* by itself, so that its own range runs from black to white,
or put on a *scale* that all the pictures of a data set share, which keeps its level.
"""

from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from bovw.data.subject_range import subject_range
from bovw.support.errors import InputError

NO_VALUES = "has no values, only NaN, infinity or no-data; replace it or remove it"

#: What rasters hold, by convention, where nothing was measured; so is anything beyond `_LARGEST`.
_NO_DATA = (-999, -9999, -32767, -32768, -99999, -(2**31))
_LARGEST = 1e30
#: The range of a larger picture is judged from a grid of about this many values.
_MOST_SAMPLED = 4_000_000
#: The greys of a `Scale`'s ends. They leave room for pictures beyond those it was learned from.
_DARK, _LIGHT = 32, 223
#: On a scale that is far wider than a picture, its detail still gets this many greys.
_LEAST_CONTRAST = 64
#: 16-bit values that span no more than this are a sensor's dim picture, and not 8-bit levels.
_DIM_SPAN = 64
#: Floats up to this have a scale of their own, as the 0 to 16 of scikit-learn's digits do.
_OWN_SCALE = 64


class NoValuesError(InputError):
    """A picture in which nothing was measured."""


class Scale(NamedTuple):
    """The range of values that a set of deep pictures shares, in the pictures' own unit."""

    low: float
    high: float

    @classmethod
    def restored(cls, saved: list[float] | None) -> Scale | None:
        """The scale that a model file holds as a list, if it holds one."""
        return None if saved is None else cls(*saved)


class Level(NamedTuple):
    """Where the values of one picture's subject lie."""

    low: float
    median: float
    high: float


def eight_bit_levels(pixels: np.ndarray, scale: Scale | None = None) -> np.ndarray:
    """Map pixels to uint8 of the same shape: stretched by themselves, or on a shared `scale`."""
    if pixels.dtype == np.uint8:
        return pixels
    if scale is None:
        return _mapped(pixels, *black_and_white(pixels))
    return _on_scale(pixels, scale)


def level_of(pixels: np.ndarray) -> Level:
    """Measure a deep picture, without its specks, borders and missing values."""
    plane = _sampled_plane(pixels)
    low, high = subject_range(plane, with_spots=True)
    median = np.median(plane[(plane >= low) & (plane <= high)])
    return Level(low, float(median), high)


def _on_scale(pixels: np.ndarray, scale: Scale) -> np.ndarray:
    """Map pixels to uint8 as: grey = the median's grey on the scale + gain × (value - median)."""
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
    """Map pixels linearly to uint8, so that `black` and NaN become 0, and `white` 255."""
    values = pixels.astype(np.result_type(pixels.dtype, np.float32))
    np.nan_to_num(values, copy=False, nan=black)
    np.clip(values, black, white, out=values)
    values -= black  # before narrowing, which would round away the detail on a large offset
    values = values.astype(np.float32, copy=False)
    values *= 255 / (white - black)
    return np.rint(values, out=values).astype(np.uint8)


def black_and_white(pixels: np.ndarray) -> tuple[float, float]:
    """The values that become 0 and 255 when a deep picture is stretched by itself."""
    plane = _sampled_plane(pixels)
    values = plane[~np.isnan(plane)]
    if white := _eight_bit_white(values, pixels.dtype):
        return 0, white
    low, high = subject_range(plane)
    values = values[(values >= low) & (values <= high)]
    if white := _eight_bit_white(values, pixels.dtype):
        return 0, white
    # A picture that makes good use of its depth keeps its brightness.
    white = _nominal_white(values.astype(pixels.dtype))
    if low >= 0 and (high - low >= white / 2 or low == high):
        return 0, white
    if low == high:  # a flat picture below zero becomes black
        return low, 0
    return low, high


def _sampled_plane(pixels: np.ndarray) -> np.ndarray:
    """A picture's values as a `_plane` of bounded size. It is an error if all are missing."""
    plane = _plane(pixels, step=ceil(sqrt(pixels.size / _MOST_SAMPLED)))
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
    while True:  # a no-data value counts only where nothing lies below it
        lowest = np.fmin.reduce(plane, axis=None)
        if lowest not in _NO_DATA:
            return plane
        plane[plane == lowest] = np.nan


def _eight_bit_white(values: np.ndarray, dtype: np.dtype) -> float | None:
    """The value of white, if these are 8-bit levels: plain, divided by 255, or times 257."""
    if not values.size or values.min() < 0 or values.max() > 65535:
        return None
    white = next(top for top in (1, 255, 65535) if values.max() <= top)
    if white == 255 and dtype.name.endswith("int16") and 0 < np.ptp(values) <= _DIM_SPAN:
        return None  # it must be stretched, or resizing would round its few levels away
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
    if values.dtype.kind == "f" and high <= _OWN_SCALE:
        return high
    bits = max(8, int(high).bit_length())
    return 2 ** (bits + bits % 2) - 1  # sensors have 8, 10, 12, 14 or 16 bits
