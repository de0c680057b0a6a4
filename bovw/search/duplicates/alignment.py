"""Laying one picture on another, to a fraction of a pixel.

An `outline` says where the first picture's corners (4, 2) lie in the second, in fractions of the
second's longer side. It comes from matched keypoints (search/verification.py). A homography is the
3 × 3 matrix that maps one picture's points to the other's.
"""

from math import sqrt

import cv2
import numpy as np

from bovw.features.keypoints import UNIT_SQUARE
from bovw.search.duplicates.exposure import match_exposure
from bovw.search.pixels import eroded, scaled, to_grey

#: In pixels: the rim of the overlap, which resampling spoils.
_RIM = 3
#: Pictures whose scales differ by at most this factor are not resized, which would only blur them.
_SAME_SCALE = 1.1
#: The limits on how many corner features are tracked.
_MIN_TRACKED = 12
_MAX_TRACKED = 150
#: Tracked corners are kept apart, so that at most this many fit along the longer side.
_TRACKED_PER_SIDE = 40


def align(
    first: np.ndarray, second: np.ndarray, outline: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Warp the first RGB picture onto the second, at the scale of the less detailed one.

    Returns both pictures (H, W, 3), and a mask (H, W) of where they overlap.
    """
    first, second = _at_one_scale(first, second, outline)
    homography = outline_homography(first, second, outline)
    homography = _refine(homography, to_grey(first), to_grey(second))
    first, overlap = warp_onto(first, second, homography)
    return first, second, overlap


def outline_homography(first: np.ndarray, second: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """The homography (3, 3) from the first picture's pixels to the second's."""
    height, width = first.shape[:2]
    # OpenCV counts from the first pixel's centre, not from its corner.
    sources = UNIT_SQUARE * (width, height) - 0.5
    targets = outline * max(second.shape[:2]) - 0.5
    return cv2.getPerspectiveTransform(sources.astype(np.float32), targets.astype(np.float32))


def warp_onto(
    picture: np.ndarray, base: np.ndarray, homography: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Warp a picture into the base's frame. Return it, and a mask (H, W) of their overlap."""
    height, width = base.shape[:2]
    size = (width, height)
    warped = cv2.warpPerspective(picture, homography, size, borderMode=cv2.BORDER_REPLICATE)
    everywhere = np.ones(picture.shape[:2], np.uint8)
    overlap = cv2.warpPerspective(everywhere, homography, size, flags=cv2.INTER_NEAREST)
    return warped, eroded(overlap, _RIM)


def _at_one_scale(
    first: np.ndarray, second: np.ndarray, outline: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Shrink the more detailed of two pictures to the scale of the other."""
    height, width = first.shape[:2]
    area_in_second = cv2.contourArea((outline * max(second.shape[:2])).astype(np.float32))
    scale = sqrt(area_in_second / (width * height))
    if scale < 1 / _SAME_SCALE:
        return scaled(first, scale), second
    if scale > _SAME_SCALE:
        return first, scaled(second, 1 / scale)
    return first, second


def _refine(homography: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Improve a homography between grey pictures by tracking corners (Lucas and Kanade 1981).

    Keypoints alone align the pictures only to a few pixels.
    """
    warped, overlap = warp_onto(first, second, homography)
    spacing = max(second.shape) / _TRACKED_PER_SIDE
    corners = cv2.goodFeaturesToTrack(
        second, _MAX_TRACKED, qualityLevel=0.01, minDistance=spacing, mask=overlap
    )
    if corners is None or len(corners) < _MIN_TRACKED:
        return homography
    warped = match_exposure(warped, second, overlap)
    tracked, _, _ = cv2.calcOpticalFlowPyrLK(
        second, warped, corners, corners.copy(), winSize=(15, 15), maxLevel=2
    )
    # Each corner of `second` was found at `tracked` in the warped picture, and must move back.
    correction, _ = cv2.findHomography(
        tracked, corners, cv2.RANSAC, ransacReprojThreshold=1.0, maxIters=200
    )
    if correction is None:
        return homography
    return correction @ homography
