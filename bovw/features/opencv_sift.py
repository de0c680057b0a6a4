"""The reference that courses teach: `cv2.SIFT` at upright keypoints on a grid."""

import cv2
import numpy as np

from bovw.features.extractor import Descriptors
from bovw.features.settings import CLASSIC_GRID
from bovw.features.sift import Sift


class OpenCvSift(Sift):
    """Its scales are keypoint sizes."""

    title = "OpenCV's SIFT"
    usual_settings = CLASSIC_GRID

    @classmethod
    def smallest_size(cls, scale: int) -> int:
        return scale

    def describe_grey(self, grey: np.ndarray) -> Descriptors:
        found = [opencv_sift(grey, self.step, size) for size in self.scales]
        return Descriptors.joined(found, [6 * size for size in self.scales], grey.shape)


def opencv_sift(image: np.ndarray, step: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Describe a grey image at keypoints of one size. Returns as `dense_sift` does."""
    ys, xs = (range(min(step, side) // 2, side, step) for side in image.shape)
    points = [cv2.KeyPoint(x, y, size, 0) for y in ys for x in xs]
    described, descriptors = cv2.SIFT.create().compute(image, points)
    kept = descriptors.any(axis=1)
    return descriptors[kept].astype(np.uint8), np.array([p.pt for p in described], np.float32)[kept]
