"""What the training scenes decide: the square's side and the anchors."""

from math import ceil

import numpy as np
from scipy.cluster.vq import kmeans

from bovw.detection.boxes import sides


def choose_side(boxes: np.ndarray) -> int:
    """From 352 to 704 pixels, so that four in five objects span 16. `boxes` are shares of it."""
    small = np.percentile(np.sqrt(sides(boxes).prod(axis=1)), 20)
    return int(np.clip(32 * ceil(16 / small / 32), 352, 704))


def choose_anchors(boxes: np.ndarray, count: int, seed: int) -> list[list[float]]:
    """Typical widths and heights, from the smallest: k-means on their logarithms."""
    logs = np.log(sides(boxes))
    # The noise parts objects of one size, so that every box of a cell gets an anchor of its own.
    rng = np.random.default_rng(seed)
    sample = rng.choice(logs, 5000) + rng.normal(0, 0.05, (5000, 2))
    centres = np.resize(kmeans(sample, count, 5, rng=rng)[0], (count, 2))
    return np.exp(centres[np.argsort(centres.sum(axis=1))]).round(4).tolist()
