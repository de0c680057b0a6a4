"""Giving a picture the brightness, contrast and tint of another, by histogram matching."""

import cv2
import numpy as np

#: In levels: how far a channel's curve may lie from that of all three, as with a warmer tint.
_TINT = 6


def exposed_like(model: np.ndarray, picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The grey or RGB picture with the model's levels under the mask. Levels keep their order."""
    own, wanted = _histograms(picture, mask), _histograms(model, mask)
    shared = _tone_curve(own.sum(axis=0), wanted.sum(axis=0))
    # Left free, the channels' own curves would turn a red shirt into a blue one.
    curves = [
        _tone_curve(source, target).clip(shared - _TINT, shared + _TINT)
        for source, target in zip(own, wanted, strict=True)
    ]
    return cv2.LUT(picture, np.dstack(curves).astype(np.uint8))


def _histograms(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A row of 256 counts for each channel."""
    channels = range(picture.shape[2] if picture.ndim == 3 else 1)
    rows = [cv2.calcHist([picture], [c], mask, [256], [0, 256]).ravel() for c in channels]
    return np.array(rows, float)


def _tone_curve(own: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each level of one histogram, the level that has the same rank in another."""
    ranks = own.cumsum() - own / 2
    # A level that is darker than any counted has rank 0. It becomes the darkest wanted, not black.
    return np.searchsorted(wanted.cumsum(), np.maximum(ranks, 0.5)).clip(0, 255)
