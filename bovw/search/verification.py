"""Geometric verification: two pictures show one thing if their keypoints agree on a homography.

A homography maps one view of a flat thing to another (homography.py). Here it maps the reference,
an indexed picture, into the photo that is searched for.

A correspondence pairs a keypoint of the photo with the reference's keypoint that has the nearest
binary code. An inlier is a correspondence whose position, size and angle the homography predicts.
Many correspondences are wrong, so maps are fitted by RANSAC: fit to a few random ones, repeat, and
keep the map that most agree with. Lengths are fractions of a picture's longer side.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from bovw.features.keypoints import ANGLE, DIAMETER, POSITION, Keypoints
from bovw.search.hamming import two_nearest
from bovw.search.homography import is_plausible_view, jacobians, transform

MIN_INLIERS = 10
#: A small reference is enlarged and has many vague keypoints, of which more agree by chance.
_MIN_INLIERS_IF_SMALL = 13
#: With fewer correspondences than this, no fit is tried.
_MIN_TO_FIT = 5

#: Codes that differ in more bits than this do not correspond.
_MAX_HAMMING_DISTANCE = 72
#: The ratio test (Lowe 2004): a distinctive code's distance is below this share of the runner-up's.
_MAX_DISTANCE_RATIO = 0.85

#: How far an inlier may be from what the homography predicts.
_POSITION_TOLERANCE = 0.008
_LOG_SIZE_TOLERANCE = 0.45
_ANGLE_TOLERANCE = 0.45  # radians
#: The first fits are rough, so the position's tolerance is multiplied by each of these in turn.
_SLACKS = (3, 2, 1)

#: This many correspondences, those with the nearest codes, are each tried as a group's centre.
_GROUP_CENTRES = 50
#: The tolerances within a group are this much wider, since its centre has an error of its own.
_GROUP_SLACK = 1.3

#: A keypoint is covered if it is this close to an inlier.
_COVERAGE_RADIUS = 0.12
#: The side of the grid cells in which coverage is counted.
_COVERAGE_CELL = 0.1


class HomographyFit(NamedTuple):
    """How a reference lies in a photo, with the evidence for it."""

    #: The reference's corners (4, 2) in the photo.
    outline: np.ndarray
    #: The inliers' positions (n, 2) in each picture. No position occurs twice.
    in_reference: np.ndarray
    in_photo: np.ndarray
    #: Of the reference's area that has keypoints and is in view, the share near an inlier.
    coverage: float


@dataclass(frozen=True)
class _Correspondences:
    """The `Keypoints.frames` (n, 4) of both pictures, with corresponding keypoints in one row."""

    reference: np.ndarray
    photo: np.ndarray

    def __len__(self) -> int:
        return len(self.reference)

    def __getitem__(self, rows: np.ndarray) -> _Correspondences:
        return _Correspondences(self.reference[rows], self.photo[rows])

    def positions(self) -> tuple[np.ndarray, np.ndarray]:
        """The points (n, 2) in the reference and in the photo, contiguous as OpenCV needs."""
        return self.reference[:, POSITION].copy(), self.photo[:, POSITION].copy()


def verify(reference: Keypoints, photo: Keypoints) -> HomographyFit | None:
    """Find how the reference lies in the photo, or return None if it is not there."""
    if min(len(reference.codes), len(photo.codes)) < MIN_INLIERS:
        return None
    pairs, is_distinctive = _match_codes(reference, photo)
    seeds = _largest_consistent_group(_one_to_one(pairs[is_distinctive]))
    if len(seeds) < _MIN_TO_FIT:
        return None

    # An affine map needs only three correspondences, so RANSAC finds it even if few are right.
    # Each round then collects the inliers among all the pairs, distinctive or not, and fits again.
    # With more inliers, the perspective can be fitted too.
    homography = _fit_affine(seeds)
    for slack in _SLACKS:
        inliers = _one_to_one(pairs[_are_inliers(pairs, homography, slack)])
        if len(inliers) < _MIN_TO_FIT:
            return None
        homography = _fit_homography(inliers, reference.corners)

    min_inliers = _MIN_INLIERS_IF_SMALL if reference.is_small else MIN_INLIERS
    if len(inliers) < min_inliers or not is_plausible_view(homography, reference.corners):
        return None
    in_reference, in_photo = inliers.positions()
    coverage = _coverage(reference, photo, homography, in_reference)
    return HomographyFit(transform(reference.corners, homography), in_reference, in_photo, coverage)


def _match_codes(reference: Keypoints, photo: Keypoints) -> tuple[_Correspondences, np.ndarray]:
    """Find the correspondences, nearest codes first, and which of them (n,) are distinctive."""
    distances, neighbours = two_nearest(photo.codes, reference.codes)
    nearest, runner_up = distances.T
    photo_rows = np.flatnonzero(nearest <= _MAX_HAMMING_DISTANCE)
    photo_rows = photo_rows[np.argsort(nearest[photo_rows], kind="stable")]
    reference_rows = neighbours[photo_rows, 0]
    pairs = _Correspondences(
        reference.frames[reference_rows].astype(float), photo.frames[photo_rows].astype(float)
    )
    return pairs, nearest[photo_rows] < _MAX_DISTANCE_RATIO * runner_up[photo_rows]


def _one_to_one(pairs: _Correspondences) -> _Correspondences:
    """Keep the first correspondence at each position, so that no point counts twice.

    SIFT gives some points several angles, and several of the photo's may match one keypoint.
    """
    pairs = pairs[_first_at_each_position(pairs.reference)]
    return pairs[_first_at_each_position(pairs.photo)]


def _first_at_each_position(frames: np.ndarray) -> np.ndarray:
    _, rows = np.unique(_as_complex(frames[:, POSITION]), return_index=True)
    return np.sort(rows)


def _as_complex(points: np.ndarray) -> np.ndarray:
    """Points (n, 2) as numbers x + iy (n,), which NumPy sorts much faster than rows."""
    return points @ (1, 1j)


def _largest_consistent_group(pairs: _Correspondences) -> _Correspondences:
    """The largest group of correspondences with about the same rotation and scaling."""
    if len(pairs) == 0:
        return pairs
    rotations = pairs.photo[:, ANGLE] - pairs.reference[:, ANGLE]
    scalings = np.log(pairs.photo[:, DIAMETER] / pairs.reference[:, DIAMETER])
    # These have a row for each group's centre, and a column for each correspondence.
    rotation_errors = rotations[:_GROUP_CENTRES, None] - rotations
    scaling_errors = scalings[:_GROUP_CENTRES, None] - scalings
    is_member = _is_small_angle(rotation_errors, _GROUP_SLACK * _ANGLE_TOLERANCE)
    is_member &= np.abs(scaling_errors) < _GROUP_SLACK * _LOG_SIZE_TOLERANCE
    largest = is_member.sum(axis=1).argmax()
    return pairs[is_member[largest]]


def _is_small_angle(angles: np.ndarray, tolerance: float) -> np.ndarray:
    """Whether each angle is within the tolerance of 0, or of any number of full circles."""
    return np.cos(angles) > np.cos(tolerance)


def _fit_affine(pairs: _Correspondences) -> np.ndarray:
    """Fit an affine map by RANSAC, and return it as a homography (3, 3)."""
    affine, _ = cv2.estimateAffine2D(
        *pairs.positions(),
        method=cv2.RANSAC,
        ransacReprojThreshold=2 * _POSITION_TOLERANCE,
        maxIters=500,
    )
    if affine is None:
        affine = np.zeros((2, 3))  # it maps everything to one point, and so has no inliers
    return np.vstack([affine, [0, 0, 1]])


def _fit_homography(pairs: _Correspondences, corners: np.ndarray) -> np.ndarray:
    """Fit a homography (3, 3), or an affine map if the points are too few or too bunched."""
    if len(pairs) >= MIN_INLIERS:
        homography, _ = cv2.findHomography(
            *pairs.positions(),
            method=cv2.USAC_FAST,  # a quicker variant of RANSAC
            ransacReprojThreshold=_POSITION_TOLERANCE,
            maxIters=100,
        )
        if homography is not None and is_plausible_view(homography, corners):
            return homography
    return _fit_affine(pairs)


def _are_inliers(pairs: _Correspondences, homography: np.ndarray, slack: float) -> np.ndarray:
    """Which correspondences (n,) have the position, size and angle that the homography predicts."""
    in_reference, in_photo = pairs.positions()
    errors = np.linalg.norm(transform(in_reference, homography) - in_photo, axis=1)
    has_position = errors < slack * _POSITION_TOLERANCE

    # Close to a keypoint the homography is the matrix [[a, b], [c, d]]. Its determinant scales
    # areas, and is negative in a mirror.
    a, b, c, d = jacobians(in_reference, homography).reshape(-1, 4).T
    size_ratios = pairs.reference[:, DIAMETER] / pairs.photo[:, DIAMETER]
    area_errors = (a * d - b * c) * size_ratios**2
    max_area_error = np.exp(2 * _LOG_SIZE_TOLERANCE)
    has_size = (area_errors > 1 / max_area_error) & (area_errors < max_area_error)

    # A keypoint's angle is that of a gradient (x, y). Gradients are mapped by the matrix's inverse
    # transpose, which is [[d, -c], [-b, a]] up to a factor.
    x, y = np.cos(pairs.reference[:, ANGLE]), np.sin(pairs.reference[:, ANGLE])
    predicted_angles = np.arctan2(a * y - b * x, d * x - c * y)
    has_angle = _is_small_angle(predicted_angles - pairs.photo[:, ANGLE], _ANGLE_TOLERANCE)

    return has_position & has_size & has_angle


def _coverage(
    reference: Keypoints, photo: Keypoints, homography: np.ndarray, inliers: np.ndarray
) -> float:
    """The share of the reference's textured, visible area that is near an inlier (n, 2)."""
    positions = reference.frames[:, POSITION].astype(float)
    in_photo = transform(positions, homography)
    is_visible = ((in_photo >= 0) & (in_photo <= photo.extent)).all(axis=1)
    visible = positions[is_visible]
    distances = np.abs(_as_complex(visible)[:, None] - _as_complex(inliers))
    is_covered = distances.min(axis=1) < _COVERAGE_RADIUS
    # Each cell counts once, or a crisp logo's many keypoints would outweigh the artwork's few.
    cells = _as_complex(visible // _COVERAGE_CELL)
    _, cell_of_keypoint, counts = np.unique(cells, return_inverse=True, return_counts=True)
    weights = 1 / counts[cell_of_keypoint]
    return float(weights[is_covered].sum() / max(len(counts), 1))
