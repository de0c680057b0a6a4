"""What the training boxes decide: the side of the network's square, and the anchors.

Boxes are shares of their picture's longer side. An anchor is the size that a predicted box starts
from.
"""

from math import ceil

import numpy as np
from scipy.cluster.vq import kmeans

from bovw.detection.boxes import areas, sides

#: The range of the square's side, which is a multiple of the backbone's coarsest stride.
_SIDES = (352, 704)
_STRIDE = 32
#: The pixels that an object should span, which is one cell of the finer grid.
_OBJECT_PIXELS = 16
#: The boxes that k-means sees.
_SAMPLE = 5000


def choose_side(boxes: np.ndarray) -> int:
    """Choose the square's side in pixels, so that four in five boxes (n, 4) span a cell."""
    small = np.percentile(np.sqrt(areas(boxes)), 20)
    return int(np.clip(_STRIDE * ceil(_OBJECT_PIXELS / small / _STRIDE), *_SIDES))


def choose_anchors(boxes: np.ndarray, count: int, seed: int) -> list[list[float]]:
    """Find `count` typical widths and heights, smallest first, by k-means on their logarithms."""
    logs = np.log(sides(boxes))
    # The noise spreads objects of one size, so that every box of a cell gets an anchor of its own.
    rng = np.random.default_rng(seed)
    sample = rng.choice(logs, _SAMPLE) + rng.normal(0, 0.05, (_SAMPLE, 2))
    centres, _ = kmeans(sample, count, iter=5, rng=rng)
    centres = np.resize(centres, (count, 2))  # k-means drops any cluster that is empty
    return np.exp(centres[np.argsort(centres.sum(axis=1))]).round(4).tolist()
