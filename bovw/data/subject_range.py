"""Finding the range of values that a deep picture's subject has, despite a sensor's faults.

A *deep* picture has more than 8 bits, as a thermal frame has. Its *subject* is what it shows, and
`levels.py` maps the subject's range to 256 greys. The lowest and highest values will not do: a
blank border, or one pixel stuck low (*dead*) or high (*hot*), would set the range and leave the
subject a flat grey. A `plane` is a 2-D array with NaN for missing values.
"""

import cv2
import numpy as np

#: The highest values that sensors of each depth can give.
_SATURATED = [2**bits - 1 for bits in (10, 12, 14, 15, 16)]
#: So many saturated pixels together are an object, and fewer are a fault.
_LARGEST_CLUSTER = 50


def subject_range(plane: np.ndarray, with_spots: bool = False) -> tuple[float, float]:
    """The lowest and the highest value of what the picture shows, without specks and borders.

    1. Extremes that lie far from all other values are set aside. The other pixels are `measured`.
    2. Those extremes are taken back if they may be the subject itself.
    3. A median filter removes specks, and values far beyond the range that it leaves are dropped.

    A small, extreme spot is dropped as glare. `with_spots` keeps it, since in a thermal frame such
    a spot may be the overheated part that is looked for.
    """
    known = ~np.isnan(plane)
    too_low, too_high = _far_extremes(plane)
    measured = known & ~too_low & ~too_high
    smooth = _despeckled(plane, measured)
    has_detail = _has_detail(plane[measured], smooth)
    if not has_detail:
        # The rest seems blank, so the extremes may be the subject. But a fine texture seems blank
        # too, so a dark border (the smaller part) and a cluster of hot pixels still stay out.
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
        floor, ceiling = _outlier_limits(smooth)
        low, high = max(low, floor), min(high, ceiling)
    return float(low), float(high)


def _is_hot_cluster(plane: np.ndarray, spots: np.ndarray) -> bool:
    """Whether these pixels are at a sensor's limit, and few of them lie together."""
    together = cv2.medianBlur(spots.astype(np.uint8), 3)
    return bool(together.sum() < _LARGEST_CLUSTER and np.nanmax(plane) in _SATURATED)


def _outlier_limits(values: np.ndarray) -> tuple[float, float]:
    """The limits beyond which a value is an outlier: the middle 98%, made three times as wide."""
    low, high = np.percentile(values, [1, 99])
    if low < high:
        return 2 * low - high, 2 * high - low
    return -np.inf, np.inf


def _far_extremes(plane: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the lowest and of the highest value, each empty unless it is far from the rest.

    Such values are usually a border that was filled in, or saturation.
    """
    lowest, highest = np.nanmin(plane), np.nanmax(plane)
    rest = (plane > lowest) & (plane < highest)
    is_small_object = rest.sum() < np.isfinite(plane).sum() / 10
    if is_small_object:  # the extremes are then the object's background, and are kept
        floor, ceiling = -np.inf, np.inf
    else:
        floor, ceiling = _outlier_limits(_despeckled(plane, rest))
    return (plane == lowest) & (lowest < floor), (plane == highest) & (highest > ceiling)


def _despeckled(plane: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """The median of the 3 × 3 pixels around each measured pixel, as a flat array."""
    values = plane[measured]
    # The filter needs a full grid, so each gap takes the last measured value in reading order.
    last_measured = np.maximum(np.cumsum(measured) - 1, 0)
    filled = values[last_measured].reshape(plane.shape)
    offset = np.median(values)  # OpenCV filters in float32, which is most precise near 0
    smooth = cv2.medianBlur((filled - offset).astype(np.float32), 3)
    return smooth[measured].astype(np.float64) + offset


def _has_detail(values: np.ndarray, smooth: np.ndarray) -> bool:
    """Whether most of the picture is more than noise.

    A 3 × 3 median leaves about a fifth of the variance of noise, so more than a third shows detail.
    """
    low, high = np.percentile(values, [5, 95])
    return bool(low < high and smooth.clip(low, high).var() > values.clip(low, high).var() / 3)
