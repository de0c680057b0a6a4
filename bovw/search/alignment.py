"""Laying one picture on another, to a fraction of a pixel."""

from math import sqrt

import cv2
import numpy as np

from bovw.data.pixels import resize
from bovw.search.exposure import exposed_like

#: In pixels: the rim of the overlap, which resampling spoils.
_RIM = 3
_FEWEST_CORNERS, _MOST_CORNERS = 12, 150
#: Up to this ratio of sizes, shrinking would only blur.
_SAME_SCALE = 1.1


def aligned(
    first: np.ndarray, second: np.ndarray, outline: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Both RGB pictures in the second's frame and at the coarser scale, and their overlap's mask.

    `outline` has the first's corners (4, 2) in the second, as a `Fit` does.
    """
    first, second = _at_one_scale(first, second, outline)
    homography = _refined(homography_of(outline, first, second), grey(first), grey(second))
    first, overlap = laid_on(second, first, homography)
    return first, second, overlap


def _at_one_scale(
    first: np.ndarray, second: np.ndarray, outline: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Shrink the more detailed picture."""
    height, width = first.shape[:2]
    area = cv2.contourArea((outline * max(second.shape[:2])).astype(np.float32))
    growth = sqrt(area / (width * height))
    if growth < 1 / _SAME_SCALE:
        return _scaled(first, growth), second
    if growth > _SAME_SCALE:
        return first, _scaled(second, 1 / growth)
    return first, second


def homography_of(outline: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """From the first picture's pixels to the second's."""
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * first.shape[1::-1]
    # OpenCV counts from the first pixel's centre, not from its corner.
    sources, targets = corners - 0.5, outline * max(second.shape[:2]) - 0.5
    return cv2.getPerspectiveTransform(sources.astype(np.float32), targets.astype(np.float32))


def _refined(homography: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Keypoints align to a few pixels. Tracking corners (Lucas and Kanade 1981) does the rest."""
    laid, overlap = laid_on(second, first, homography)
    spacing = max(second.shape) / 40
    corners = cv2.goodFeaturesToTrack(second, _MOST_CORNERS, 0.01, spacing, mask=overlap)
    if corners is None or len(corners) < _FEWEST_CORNERS:
        return homography
    laid = exposed_like(second, laid, overlap)
    tracked, _, _ = cv2.calcOpticalFlowPyrLK(
        second, laid, corners, corners.copy(), winSize=(15, 15), maxLevel=2
    )
    correction = cv2.findHomography(tracked, corners, cv2.RANSAC, 1.0, maxIters=200)[0]
    return homography if correction is None else correction @ homography


def laid_on(
    base: np.ndarray, picture: np.ndarray, homography: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The picture in the base's frame, and a mask of where the two overlap."""
    size = base.shape[1::-1]
    laid = cv2.warpPerspective(picture, homography, size, borderMode=cv2.BORDER_REPLICATE)
    whole = np.ones(picture.shape[:2], np.uint8)
    overlap = cv2.warpPerspective(whole, homography, size, flags=cv2.INTER_NEAREST)
    return laid, eroded(overlap, _RIM)


def eroded(mask: np.ndarray, rim: int) -> np.ndarray:
    """The mask without a rim of so many pixels."""
    return cv2.erode(mask, np.ones((2 * rim + 1, 2 * rim + 1), np.uint8), borderValue=(0,))


def grey(picture: np.ndarray) -> np.ndarray:
    """An RGB picture's brightness."""
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def shrunk(picture: np.ndarray, side: int) -> np.ndarray:
    """The picture with at most the area of a square of this side."""
    height, width = picture.shape[:2]
    return _scaled(picture, min(side / sqrt(width * height), 1))


def _scaled(picture: np.ndarray, scale: float) -> np.ndarray:
    return resize(picture, *(max(1, round(side * scale)) for side in picture.shape[1::-1]))
