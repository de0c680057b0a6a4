"""Giving a picture the brightness, contrast and tint of another, by histogram matching.

A level is a pixel value from 0 to 255, and a tone curve is a table of a new level for each old one.
The curve maps percentiles to percentiles: the picture's median level, for example, to the target's.
"""

import cv2
import numpy as np

_LEVELS = 256
#: Red, green and blue each have a curve, which stays within this many levels of their shared one.
_MAX_TINT = 6


def match_exposure(picture: np.ndarray, target: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Remap a grey or RGB picture's levels so that its histogram under the mask is the target's.

    Both pictures and the mask have one height and width. Levels keep their order.
    """
    histograms = _histograms(picture, mask)
    target_histograms = _histograms(target, mask)
    shared = _tone_curve(histograms.sum(axis=0), target_histograms.sum(axis=0))
    curves = []
    for histogram, target_histogram in zip(histograms, target_histograms, strict=True):
        curve = _tone_curve(histogram, target_histogram)
        # Without the limit, the three curves could turn a red shirt into a blue one.
        curves.append(curve.clip(shared - _MAX_TINT, shared + _MAX_TINT))
    return cv2.LUT(picture, np.dstack(curves).astype(np.uint8))


def _histograms(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The counts (channels, 256) of the picture's levels under the mask."""
    n_channels = picture.shape[2] if picture.ndim == 3 else 1
    rows = [
        cv2.calcHist([picture], [channel], mask, [_LEVELS], [0, _LEVELS]).ravel()
        for channel in range(n_channels)
    ]
    return np.array(rows, float)


def _tone_curve(histogram: np.ndarray, target: np.ndarray) -> np.ndarray:
    """For each level (256,) of a histogram, the level that has the same rank in the target."""
    ranks = histogram.cumsum() - histogram / 2  # the darker pixels, and half of the level's own
    # A level darker than every counted pixel has rank 0, which would map it to black. A rank of
    # 0.5 maps it to the target's darkest level.
    ranks = np.maximum(ranks, 0.5)
    return np.searchsorted(target.cumsum(), ranks).clip(0, _LEVELS - 1)
