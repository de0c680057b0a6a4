"""Whether two pictures show the same thing: do their keypoints agree on one homography?"""

from typing import NamedTuple

import cv2
import numpy as np

from bovw.features.keypoints import Keypoints
from bovw.search.hamming import two_nearest

FEWEST_INLIERS = 10
#: An enlarged thumbnail has many vague keypoints, of which more agree by chance.
_FEWEST_IF_SMALL = 13

_FEWEST_PAIRS = 5
#: A pair is distinctive if its distance is below this share of the runner-up's (Lowe 2004).
_RATIO = 0.85
_MOST_BITS = 72
#: How far a keypoint may be from where a fit puts it: in the photo's longer side; as the logarithm
#: of a ratio of sizes; and in radians.
_PLACE, _SIZE, _ANGLE = 0.008, 0.45, 0.45
#: The most that a view may squeeze one direction against another, or one corner against another.
_SQUEEZE, _PERSPECTIVE = 4, 5
#: For `Fit.coverage`, in the reference's longer side.
_NEAR, _SQUARE = 0.12, 0.1

#: A pair is a row of a keypoint's frame in the reference, then its match's in the photo.
_FROM, _FROM_SIZE, _FROM_ANGLE = slice(0, 2), 2, 3
_TO, _TO_SIZE, _TO_ANGLE = slice(4, 6), 6, 7


class Fit(NamedTuple):
    """Points are in the units of `Keypoints`."""

    #: The reference's corners (4, 2) in the photo.
    outline: np.ndarray
    #: The inliers (n, 2) in each picture. No place occurs twice.
    in_reference: np.ndarray
    in_photo: np.ndarray
    #: Of the reference's area that has keypoints and is in view, the share near an inlier.
    coverage: float


def verify(reference: Keypoints, photo: Keypoints) -> Fit | None:
    """How the reference lies in the photo, or None if it is not there."""
    if min(len(reference.codes), len(photo.codes)) < FEWEST_INLIERS:
        return None
    pairs, is_distinctive = _pairs(reference, photo)
    seeds = _turned_alike(_one_to_one(pairs[is_distinctive]))
    if len(seeds) < _FEWEST_PAIRS:
        return None
    # Three pairs give an affine map, so chance finds one among few good pairs. It then vouches
    # for pairs that were not distinctive, and those give the perspective.
    homography = _affine(seeds)
    for slack in (3, 2, 1):
        inliers = _one_to_one(pairs[_agree(pairs, homography, slack * _PLACE)])
        if len(inliers) < _FEWEST_PAIRS:
            return None
        homography = _refitted(inliers, reference.corners)
    fewest = _FEWEST_IF_SMALL if reference.is_small else FEWEST_INLIERS
    if len(inliers) < fewest or not _is_a_view(homography, reference.corners):
        return None
    coverage = _coverage(reference, photo, homography, inliers[:, _FROM])
    outline = _mapped(reference.corners, homography)
    return Fit(outline, inliers[:, _FROM], inliers[:, _TO], coverage)


def _pairs(reference: Keypoints, photo: Keypoints) -> tuple[np.ndarray, np.ndarray]:
    """Closest codes first; and which of them are distinctive."""
    distances, rows = two_nearest(photo.codes, reference.codes)
    close = np.flatnonzero(distances[:, 0] <= _MOST_BITS)
    close = close[np.argsort(distances[close, 0], kind="stable")]
    pairs = np.hstack([reference.frames[rows[close, 0]], photo.frames[close]]).astype(float)
    return pairs, distances[close, 0] < _RATIO * distances[close, 1]


def _turned_alike(pairs: np.ndarray) -> np.ndarray:
    """The largest group of pairs with about the same turn and change of size."""
    turns, growths = (
        pairs[:, _TO_ANGLE] - pairs[:, _FROM_ANGLE],
        np.log(pairs[:, _TO_SIZE] / pairs[:, _FROM_SIZE]),
    )
    best = slice(50)  # a group is looked for around each of the closest pairs
    alike = np.cos(turns[best, None] - turns) > np.cos(1.3 * _ANGLE)
    alike &= np.abs(growths[best, None] - growths) < 1.3 * _SIZE
    return pairs[alike[alike.sum(axis=1).argmax()]] if len(pairs) else pairs


def _one_to_one(pairs: np.ndarray) -> np.ndarray:
    """The first pair at each place, in both pictures. SIFT finds some places at several angles."""
    for side in (_FROM, _TO):
        places = pairs[:, side] @ (1, 1j)
        pairs = pairs[np.sort(np.unique(places, return_index=True)[1])]
    return pairs


def _affine(pairs: np.ndarray) -> np.ndarray:
    """By RANSAC, as a homography. Where there is none, all points go to one."""
    points = pairs[:, _FROM].copy(), pairs[:, _TO].copy()
    affine = cv2.estimateAffine2D(*points, None, cv2.RANSAC, 2 * _PLACE, 500)[0]
    return np.vstack([np.zeros((2, 3)) if affine is None else affine, [0, 0, 1]])


def _refitted(pairs: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """A homography, unless the pairs are too few or too bunched to give a possible one."""
    if len(pairs) >= FEWEST_INLIERS:
        points = pairs[:, _FROM].copy(), pairs[:, _TO].copy()
        homography = cv2.findHomography(*points, cv2.USAC_FAST, _PLACE, maxIters=100)[0]
        if homography is not None and _is_a_view(homography, corners):
            return homography
    return _affine(pairs)


def _mapped(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    return cv2.perspectiveTransform(points.astype(float)[None], homography)[0]


def _jacobians(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    """The linear map (n, 2, 2) that the homography is, close to each point."""
    depths = points @ homography[2, :2] + homography[2, 2]
    bends = _mapped(points, homography)[:, :, None] * homography[2, :2]
    return (homography[:2, :2] - bends) / np.where(depths, depths, 1e-9)[:, None, None]


def _agree(pairs: np.ndarray, homography: np.ndarray, reach: float) -> np.ndarray:
    """Which pairs have the place, size and angle that the homography predicts."""
    misses = np.linalg.norm(_mapped(pairs[:, _FROM], homography) - pairs[:, _TO], axis=1)
    a, b, c, d = _jacobians(pairs[:, _FROM], homography).reshape(-1, 4).T
    growths = (a * d - b * c) * (
        pairs[:, _FROM_SIZE] / pairs[:, _TO_SIZE]
    ) ** 2  # of area; negative if mirrored
    # An angle is a gradient's, which follows the inverse transpose.
    x, y = np.cos(pairs[:, _FROM_ANGLE]), np.sin(pairs[:, _FROM_ANGLE])
    angles = np.arctan2(a * y - b * x, d * x - c * y)
    is_sized = (growths > np.exp(-2 * _SIZE)) & (growths < np.exp(2 * _SIZE))
    return (misses < reach) & is_sized & (np.cos(angles - pairs[:, _TO_ANGLE]) > np.cos(_ANGLE))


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
    nearest = np.abs((shown @ (1, 1j))[:, None] - inliers @ (1, 1j)).min(axis=1)
    # Each square counts once, or a crisp logo's many keypoints would outweigh the artwork's few.
    _, squares, crowds = np.unique(
        shown // _SQUARE @ (1, 1j), return_inverse=True, return_counts=True
    )
    return float((1 / crowds[squares])[nearest < _NEAR].sum() / max(len(crowds), 1))
