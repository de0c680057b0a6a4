"""What the training boxes decide: the side of the network's square, and the anchors.

Every picture is scaled to fit a square before the network sees it, and small objects need a larger
square. An anchor is a typical width and height, which the network multiplies to predict a box's
size. Boxes here are measured in shares of their picture's longer side.
"""

from math import ceil

import numpy as np
from scipy.cluster.vq import kmeans

from bovw.detection.boxes import areas, sides

#: The least and the greatest side of the square, in pixels.
_SIDES = (352, 704)
#: The network shrinks the square this many times, so the side must be a multiple of it.
_STRIDE = 32
#: The pixels that an object should span, which is one cell of the finer grid.
_OBJECT_PIXELS = 16
#: The number of boxes that are drawn for k-means.
_SAMPLE = 5000


def choose_side(boxes: np.ndarray) -> int:
    """Choose the square's side in pixels, so that four in five boxes (n, 4) span a cell."""
    small = np.percentile(np.sqrt(areas(boxes)), 20)
    return int(np.clip(_STRIDE * ceil(_OBJECT_PIXELS / small / _STRIDE), *_SIDES))


def choose_anchors(boxes: np.ndarray, count: int, seed: int) -> list[list[float]]:
    """Find `count` typical widths and heights, smallest first, by k-means on their logarithms."""
    logs = np.log(sides(boxes))
    # With a little noise, k-means finds `count` different anchors even if all objects are one size.
    rng = np.random.default_rng(seed)
    sample = rng.choice(logs, _SAMPLE) + rng.normal(0, 0.05, (_SAMPLE, 2))
    centres, _ = kmeans(sample, count, iter=5, rng=rng)
    centres = np.resize(centres, (count, 2))  # repeats centres if k-means dropped empty clusters
    return np.exp(centres[np.argsort(centres.sum(axis=1))]).round(4).tolist()
