"""Deciding from two pictures' outlines whether one could be a crop of the other.

When one picture is laid on the other, each covers a four-sided area, called its view here. The
wider view is the one with the larger area.
"""

import cv2
import numpy as np

from bovw.features.keypoints import UNIT_SQUARE, Keypoints
from bovw.search.verification import HomographyFit

#: The share of the wider view that both pictures must show.
_MIN_SHARE_OF_WIDER = 0.25
#: The share of the narrower view that must lie in the wider. A rotated copy loses its corners.
_MIN_SHARE_OF_NARROWER = 0.8
#: A small square at a picture's centre, in shares of its sides. A crop must contain it, so that a
#: picture that fills one half of a collage does not count as a copy of the collage.
_MIDDLE = np.array([[0.47, 0.47], [0.53, 0.47], [0.53, 0.53], [0.47, 0.53]])
#: Areas are measured on a grid with this many points along the longer side.
_GRID = 200


def overlaps_enough(fit: HomographyFit, base: Keypoints) -> bool:
    """Whether one view lies inside the other, and covers its middle and enough of the rest.

    The two views are the picture `base`, and the outline that `fit` has in it.
    """
    outline = fit.outline.astype(np.float32)
    corners = base.corners.astype(np.float32)
    wider, narrower = sorted([outline, corners], key=cv2.contourArea, reverse=True)
    shared = _area_inside(outline, base.extent.astype(np.float32))
    onto_wider = cv2.getPerspectiveTransform(UNIT_SQUARE.astype(np.float32), wider)
    middle = cv2.perspectiveTransform(_MIDDLE[None], onto_wider)[0]
    # pointPolygonTest is positive for a point inside the polygon.
    return (
        shared >= _MIN_SHARE_OF_WIDER * cv2.contourArea(wider)
        and shared >= _MIN_SHARE_OF_NARROWER * cv2.contourArea(narrower)
        and all(cv2.pointPolygonTest(narrower, point, False) > 0 for point in middle.tolist())
    )


def _area_inside(outline: np.ndarray, extent: np.ndarray) -> float:
    """The area of the outline (4, 2) that lies inside a picture of this width and height.

    It counts a grid's points, since OpenCV's intersection can fail where edges nearly coincide.
    """
    width, height = np.maximum((extent * _GRID).round(), 1).astype(int).tolist()
    grid = np.zeros((height, width), np.uint8)
    cv2.fillConvexPoly(grid, (outline * _GRID).round().astype(np.int32), (1,))
    return cv2.countNonZero(grid) / _GRID**2
