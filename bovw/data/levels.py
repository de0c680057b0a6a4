"""Mapping the values of a deep picture to the 256 greys of an 8-bit one.

A *deep* picture has any type but uint8: 16-bit scans, thermal frames, floats. Its *level* is its
low, median and high value, such as 20, 35 and 80 degrees. Its *subject* is what it shows, without
faulty pixels and blank borders (see `subject_range.py`). There are two ways to map it:

- It is *stretched* by itself, so that its own range runs from black to white. The level is lost.
- It is put on a *scale* that a whole data set shares, so that a hotter picture stays brighter.
"""

from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from bovw.data.subject_range import subject_range
from bovw.support.errors import InputError

NO_VALUES = "has no values, only NaN, infinity or no-data; replace it or remove it"

#: By convention these values mark a pixel where nothing was measured. So does any beyond ±_LARGEST.
_NO_DATA = (-999, -9999, -32767, -32768, -99999, -(2**31))
_LARGEST = 1e30
#: The range of a larger picture is judged from a grid of about this many values.
_MOST_SAMPLED = 4_000_000
#: The greys of a `Scale`'s ends. They leave room for values that no training picture had.
_DARK, _LIGHT = 32, 223
#: On a scale that is far wider than a picture, its detail still gets this many greys.
_LEAST_CONTRAST = 64
#: 16-bit values that span no more than this are a sensor's dim picture, and not 8-bit greys.
_DIM_SPAN = 64
#: Floats up to this take their maximum as white, which suits the 0 to 16 of scikit-learn's digits.
_SMALL_FLOAT = 64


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
    median_grey = np.interp(median, scale, (_DARK, _LIGHT))
    black = median - median_grey / gain
    # A missing or faulty pixel must not have more contrast than the subject.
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
    values -= black  # first, since float32 would round away small differences of large values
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
    # A few faulty pixels may have hidden that the others are 8-bit greys.
    if white := _eight_bit_white(values, pixels.dtype):
        return 0, white
    # A picture that is flat, or spans half of the range of its bits, keeps its brightness.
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
    # A value such as -999 marks missing pixels only if it is the lowest. Otherwise it is real.
    while True:
        lowest = np.fmin.reduce(plane, axis=None)  # the minimum, ignoring NaN
        if lowest not in _NO_DATA:
            return plane
        plane[plane == lowest] = np.nan


def _eight_bit_white(values: np.ndarray, dtype: np.dtype) -> float | None:
    """The value of white if these are only 8-bit greys stored in a deeper type, or else None.

    The greys may run up to 255, or have been rescaled to run up to 1 or to 65535.
    """
    if not values.size or values.min() < 0 or values.max() > 65535:
        return None
    white = next(top for top in (1, 255, 65535) if values.max() <= top)
    if white == 255 and dtype.name.endswith("int16") and 0 < np.ptp(values) <= _DIM_SPAN:
        return None  # it must be stretched, or resizing would round its few greys away
    greys = values * (255 / white)
    # 8-bit greys are whole numbers, but for the relative error of a float16 or a float32.
    rounding = 1e-3 if dtype == np.float16 and white == 1 else 3e-7
    if (np.abs(greys - np.rint(greys)) > rounding * greys).any():
        return None
    return _nominal_white(values.astype(dtype)) if white == 255 else white


def _nominal_white(values: np.ndarray) -> float:
    """The highest value that these values' source seems able to give, such as 4095 for 12 bits."""
    high = float(values.max(initial=0))
    if high <= 1:
        return 1
    if values.dtype.kind == "f" and high <= _SMALL_FLOAT:
        return high
    bits = max(8, int(high).bit_length())
    return 2 ** (bits + bits % 2) - 1  # sensors have 8, 10, 12, 14 or 16 bits
