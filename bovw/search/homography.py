"""The geometry of a homography: the 3 × 3 matrix that maps one view of a plane to another.

The matrix H sends the point (x, y) to (u / w, v / w), where (u, v, w) = H @ (x, y, 1). The divisor
w is called the depth here, since it grows with the point's distance from the camera.
"""

import cv2
import numpy as np

#: A plausible view stretches no direction this many times as much as another.
_MAX_SQUEEZE = 4
#: In a plausible view, the farthest corner is at most this many times as far as the nearest.
_MAX_DEPTH_RATIO = 5


def transform(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    """Map points (n, 2) through the homography."""
    return cv2.perspectiveTransform(points.astype(float)[None], homography)[0]


def jacobians(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    """The linear maps (n, 2, 2) that approximate the homography close to each point (n, 2)."""
    depths = _depths(points, homography)
    depths[depths == 0] = 1e-9
    # The quotient rule, applied to (u / w, v / w).
    perspective = transform(points, homography)[:, :, None] * homography[2, :2]
    return (homography[:2, :2] - perspective) / depths[:, None, None]


def is_plausible_view(homography: np.ndarray, corners: np.ndarray) -> bool:
    """Whether a camera could give this view of a flat picture with these corners (4, 2).

    The view must not be folded over, mirrored or nearly edge-on.
    """
    depths = _depths(corners, homography)
    if depths.min() <= 0 or depths.max() > _MAX_DEPTH_RATIO * depths.min():
        return False
    centre = corners.mean(axis=0, keepdims=True)
    jacobian = jacobians(centre, homography)[0]
    most_stretch, least_stretch = np.linalg.svd(jacobian, compute_uv=False)
    keeps_handedness = np.linalg.det(jacobian) > 0
    return bool(keeps_handedness and most_stretch < _MAX_SQUEEZE * least_stretch)


def _depths(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    """The divisor w (n,) of each point (n, 2)."""
    return points @ homography[2, :2] + homography[2, 2]
