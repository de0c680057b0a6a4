"""What the training scenes decide: the validation set, the square's side and the anchors."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from scipy.cluster.vq import kmeans

from bovw.data.annotations import Scene
from bovw.detection.boxes import sides

_MOST_HELD_OUT = 1000


def held_out(scenes: Sequence[Scene], share: float, seed: int) -> tuple[list[Scene], list[Scene]]:
    """The scenes to train on, and those to validate on. No class loses its last training scene.

    If that leaves none with an object to validate on, the training scenes serve for both.
    """
    labels = [{item.label for item in scene.objects if not item.difficult} for scene in scenes]
    left = {name: sum(name in own for own in labels) for name in set().union(*labels)}
    chosen: set[int] = set()
    for index in np.random.default_rng(seed).permutation(len(scenes)).tolist():
        if len(chosen) >= min(round(share * len(scenes)), _MOST_HELD_OUT):
            break
        if all(left[name] > 1 for name in labels[index]):
            chosen.add(index)
            left |= {name: left[name] - 1 for name in labels[index]}
    if not any(labels[index] for index in chosen):
        return list(scenes), list(scenes[:_MOST_HELD_OUT])
    return [s for n, s in enumerate(scenes) if n not in chosen], [scenes[n] for n in sorted(chosen)]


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
    centres = np.resize(kmeans(sample, count, 5, seed=rng)[0], (count, 2))
    return np.exp(centres[np.argsort(centres.sum(axis=1))]).round(4).tolist()
