"""Dense SIFT as courses teach it: `cv2.SIFT` at upright keypoints on a grid.

A keypoint tells OpenCV where to describe a patch, at what size and at what angle. Here the angle is
always 0. sift.py explains the descriptor.
"""

import cv2
import numpy as np

from bovw.features.extractor import Descriptors
from bovw.features.settings import CLASSIC_GRID
from bovw.features.sift import Sift

#: OpenCV's descriptor covers 4 cells a side, each 1.5 times as wide as the keypoint's size.
_PATCH_PER_SIZE = 6


class OpenCvSift(Sift):
    """The extractor for OpenCV's own SIFT descriptors. Its `scales` are keypoint sizes."""

    title = "OpenCV's SIFT"
    usual_settings = CLASSIC_GRID

    @classmethod
    def smallest_size(cls, scale: int) -> int:
        return scale

    def describe_grey(self, grey: np.ndarray) -> Descriptors:
        found = [opencv_sift(grey, self.step, size) for size in self.scales]
        patch_sides = [_PATCH_PER_SIZE * size for size in self.scales]
        return Descriptors.joined(found, patch_sides, grey.shape)


def opencv_sift(image: np.ndarray, step: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Describe a grey image (H, W) every `step` pixels, at keypoints of one size.

    Returns uint8 descriptors (n, 128) and their centres (n, 2) as x, y. Blank patches give none.
    """
    height, width = image.shape
    xs, ys = _grid(width, step), _grid(height, step)
    grid = [cv2.KeyPoint(x, y, size, angle=0) for y in ys for x in xs]
    keypoints, descriptors = cv2.SIFT.create().compute(image, grid)
    centres = np.array([keypoint.pt for keypoint in keypoints], np.float32)
    has_gradients = descriptors.any(axis=1)
    return descriptors[has_gradients].astype(np.uint8), centres[has_gradients]


def _grid(length: int, step: int) -> range:
    """The positions along one side. Even a side that is shorter than a step has one."""
    return range(min(step, length) // 2, length, step)
