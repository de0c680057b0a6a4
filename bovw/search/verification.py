"""Whether two pictures show the same thing: do their keypoints agree on one homography?"""

from typing import NamedTuple

import cv2
import numpy as np

from bovw.features.keypoints import Keypoints
from bovw.search.hamming import two_nearest

FEWEST_INLIERS = 10

_FEWEST_PAIRS = 6
#: A pair is distinctive if its distance is below this share of the runner-up's (Lowe 2004).
_RATIO = 0.85
_MOST_BITS = 72
#: How far a keypoint may be from where a fit puts it: in the photo's longer side; as the logarithm
#: of a ratio of sizes; and in radians.
_PLACE, _SIZE, _ANGLE = 0.008, 0.45, 0.45
#: The most that a view may squeeze one direction against another, or one corner against another.
_SQUEEZE, _PERSPECTIVE = 4, 5


class Fit(NamedTuple):
    """Points are in the units of `Keypoints`."""

    #: The reference's corners (4, 2) in the photo.
    outline: np.ndarray
    #: The inliers (n, 2) in each picture. No place occurs twice.
    in_reference: np.ndarray
    in_photo: np.ndarray
    #: Of the reference's keypoints that the photo could show, the share amid the inliers.
    coverage: float


def verify(reference: Keypoints, photo: Keypoints) -> Fit | None:
    """How the reference lies in the photo, or None if it is not there."""
    if min(len(reference.codes), len(photo.codes)) < FEWEST_INLIERS:
        return None
    # Rows of x, y, diameter and angle in the reference, then in the photo; closest codes first.
    pairs, is_distinctive = _pairs(reference, photo)
    seeds = _one_to_one(_turned_alike(pairs[is_distinctive]))
    if len(seeds) < _FEWEST_PAIRS:
        return None
    homography = cv2.findHomography(
        seeds[:, :2].copy(), seeds[:, 4:6].copy(), cv2.USAC_FAST, _PLACE, maxIters=500
    )[0]
    for _ in range(2):  # a fit vouches for pairs that were not distinctive, and they improve it
        if homography is None:
            return None
        inliers = _one_to_one(pairs[_agree(pairs, homography)])
        if len(inliers) < _FEWEST_PAIRS:
            return None
        homography = cv2.findHomography(inliers[:, :2].copy(), inliers[:, 4:6].copy())[0]
    if len(inliers) < FEWEST_INLIERS or homography is None:
        return None
    if not _is_a_view(homography, reference.corners):
        return None
    coverage = _coverage(reference, photo, homography, inliers[:, :2])
    outline = _mapped(reference.corners, homography)
    return Fit(outline, inliers[:, :2], inliers[:, 4:6], coverage)


def _pairs(reference: Keypoints, photo: Keypoints) -> tuple[np.ndarray, np.ndarray]:
    distances, rows = two_nearest(photo.codes, reference.codes)
    close = np.flatnonzero(distances[:, 0] <= _MOST_BITS)
    close = close[np.argsort(distances[close, 0], kind="stable")]
    pairs = np.hstack([reference.frames[rows[close, 0]], photo.frames[close]]).astype(float)
    return pairs, distances[close, 0] < _RATIO * distances[close, 1]


def _turned_alike(pairs: np.ndarray) -> np.ndarray:
    """The largest group of pairs with about the same turn and change of size."""
    turns, growths = pairs[:, 7] - pairs[:, 3], np.log(pairs[:, 6] / pairs[:, 2])
    best = slice(50)
    alike = np.cos(turns[best, None] - turns) > np.cos(1.3 * _ANGLE)
    alike &= np.abs(growths[best, None] - growths) < 1.3 * _SIZE
    return pairs[alike[alike.sum(axis=1).argmax()]] if len(pairs) else pairs


def _one_to_one(pairs: np.ndarray) -> np.ndarray:
    """The first pair at each place, in both pictures. SIFT finds some places at several angles."""
    for x in (0, 4):
        places = pairs[:, x] + 1j * pairs[:, x + 1]
        pairs = pairs[np.sort(np.unique(places, return_index=True)[1])]
    return pairs


def _mapped(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    return cv2.perspectiveTransform(points.astype(float)[None], homography)[0]


def _jacobians(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    """The linear map (n, 2, 2) that the homography is, close to each point."""
    depths = points @ homography[2, :2] + homography[2, 2]
    bends = _mapped(points, homography)[:, :, None] * homography[2, :2]
    return (homography[:2, :2] - bends) / np.where(depths, depths, 1e-9)[:, None, None]


def _agree(pairs: np.ndarray, homography: np.ndarray) -> np.ndarray:
    """Which pairs have the place, size and angle that the homography predicts."""
    misses = np.linalg.norm(_mapped(pairs[:, :2], homography) - pairs[:, 4:6], axis=1)
    a, b, c, d = _jacobians(pairs[:, :2], homography).reshape(-1, 4).T
    growths = (a * d - b * c) * (pairs[:, 2] / pairs[:, 6]) ** 2  # of area; negative if mirrored
    # An angle is a gradient's, which follows the inverse transpose.
    x, y = np.cos(pairs[:, 3]), np.sin(pairs[:, 3])
    angles = np.arctan2(a * y - b * x, d * x - c * y)
    is_sized = (growths > np.exp(-2 * _SIZE)) & (growths < np.exp(2 * _SIZE))
    return (misses < _PLACE) & is_sized & (np.cos(angles - pairs[:, 7]) > np.cos(_ANGLE))


def _is_a_view(homography: np.ndarray, corners: np.ndarray) -> bool:
    """Whether a camera could see the reference so: not folded, mirrored or nearly edge-on."""
    depths = corners @ homography[2, :2] + homography[2, 2]
    if depths.min() <= 0 or depths.max() > _PERSPECTIVE * depths.min():
        return False
    middle = _jacobians(corners.mean(axis=0, keepdims=True), homography)[0]
    long, short = np.linalg.svd(middle, compute_uv=False)
    return bool(np.linalg.det(middle) > 0 and long < _SQUEEZE * short)


def _coverage(
    reference: Keypoints, photo: Keypoints, homography: np.ndarray, inliers: np.ndarray
) -> float:
    places = reference.frames[:, :2].astype(float)
    seen = _mapped(places, homography)
    shown = places[((seen >= 0) & (seen <= photo.corners[2])).all(axis=1)]
    hull = cv2.convexHull(inliers.astype(np.float32))[:, 0]
    edges, offsets = np.roll(hull, -1, axis=0) - hull, shown[:, None] - hull
    sides = edges[:, 0] * offsets[..., 1] - edges[:, 1] * offsets[..., 0]
    return float((sides >= -1e-9).all(axis=1).sum() / max(len(shown), 1))
