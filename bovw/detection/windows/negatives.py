"""Hard negative mining: collecting the background windows that the detector scores highest.

A picture has far too many background windows to train on them all, and most are easy to reject. So
training starts from random windows, and then adds the ones that it gets wrong or nearly so. Each
component, which is one window shape of the detector, keeps them in a `NegativeCache`.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from bovw.data.annotations import Scene
from bovw.data.decode import read_image
from bovw.detection.boxes import iou
from bovw.detection.matching import in_a_crowd
from bovw.detection.windows.layout import WindowLayout
from bovw.detection.windows.positives import warped_window
from bovw.support.archive import Archive
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map

#: A negative overlaps every object by less than this.
MAX_OVERLAP = 0.25
#: Training starts from about so many random windows of each shape, from up to so many scenes.
_RANDOM_WINDOWS = 2000
_RANDOM_SCENES = 40
#: The most memory that one cache takes.
_MAX_BYTES = 2**31
#: The SVM wants every negative to score below this.
MARGIN = -1
#: A negative below this score has no effect on the SVM, and is dropped unless too few would remain.
_EASY_SCORE = -1.15
_FEWEST_KEPT = 100

Key = tuple[object, ...]


class Negative(NamedTuple):
    """A window on the background. `key` identifies it, by its scene, level, place and facing."""

    score: float
    component: int
    key: Key
    box: np.ndarray
    features: np.ndarray


class HardestNegatives:
    """Collects the `most` negatives with the highest scores, hardest first."""

    def __init__(self, most: int, threshold: float = -np.inf) -> None:
        self.most = most
        self.threshold = threshold
        self.found: list[Negative] = []

    @property
    def floor(self) -> float:
        """The score that a new window has to beat."""
        if len(self.found) == self.most:
            return self.found[-1].score
        return self.threshold

    def add(self, found: Iterable[Negative]) -> None:
        """Take in more windows. Of those with equal scores, the earlier stays."""
        self.found = sorted([*self.found, *found], key=lambda each: -each.score)[: self.most]


def random_negatives(
    layout: WindowLayout, scene: Scene, image: np.ndarray, count: int, rng: np.random.Generator
) -> list[Negative]:
    """Draw up to `count` windows of each shape, at random places and scales off the objects."""
    found = []
    pyramid = layout.pyramid
    extent = np.array(image.shape[1::-1])
    for component, shape in enumerate(layout.shapes):
        largest = min(pyramid.coarsest, 4 * pyramid.finest, *extent / shape)
        if largest < pyramid.finest:
            continue
        sizes = np.outer(rng.uniform(pyramid.finest, largest, count), shape)
        corners = rng.random((count, 2)) * (extent - sizes)
        boxes = np.hstack([corners, corners + sizes])
        for box in boxes[is_clear(boxes, scene)]:
            features = warped_window(image, box, component, layout).features.copy()
            found.append(Negative(0, component, (scene.path, *box), box, features))
    return found


def is_clear(boxes: np.ndarray, scene: Scene, overlap: float = MAX_OVERLAP) -> np.ndarray:
    """A mask (n,) of the boxes that are far enough from objects and crowds to be negatives."""
    is_apart = iou(boxes, scene.boxes).max(axis=1, initial=0) < overlap
    return is_apart & ~in_a_crowd(boxes, scene)


class NegativeCache:
    """One component's negatives: no window twice, and at most `capacity`, the hardest."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._slots: dict[Key, int] = {}
        self._keys: list[Key] = []
        self._scores = np.empty(capacity)
        self._rows = np.empty((0, 0), np.float32)

    def __len__(self) -> int:
        return len(self._keys)

    @property
    def rows(self) -> np.ndarray:
        """The windows' features, in no order and not copied."""
        return self._rows[: len(self)]

    def add(self, found: Iterable[Negative]) -> None:
        """Take in windows. In a full cache each replaces the easiest, if it is harder."""
        for negative in found:
            features = negative.features
            if not self._rows.size:  # reserve all rows now; they take no memory until written
                self.capacity = min(self.capacity, _MAX_BYTES // features.nbytes)
                self._rows = np.empty((self.capacity, *features.shape), np.float32)
            # A known window keeps its slot, which is its row. A new one gets the next free slot.
            slot = self._slots.get(negative.key, len(self))
            if slot == self.capacity:  # no slot is free
                slot = int(self._scores[:slot].argmin())
                if negative.score <= self._scores[slot]:
                    continue
                del self._slots[self._keys[slot]]
                self._keys[slot] = negative.key
            elif slot == len(self):
                self._keys.append(negative.key)
            self._slots[negative.key] = slot
            self._scores[slot] = negative.score
            self._rows[slot] = features

    def rescore(self, weights: np.ndarray, bias: float | np.ndarray) -> None:
        """Score the windows with newly trained filters, and drop those far below the margin.

        With several filters, one for each class, a window gets the highest of its scores.
        """
        filters = weights.reshape(np.size(bias), -1)
        scores = (self.rows.reshape(len(self), -1) @ filters.T + bias).max(axis=1)
        self._scores[: len(self)] = scores
        n_kept = max(_FEWEST_KEPT, (scores > _EASY_SCORE).sum())
        kept = np.sort(self._by_score()[:n_kept])
        for slot, old in enumerate(kept):
            self._scores[slot] = scores[old]
            self._rows[slot] = self._rows[old]
        self._keys = [self._keys[old] for old in kept]
        self._slots = {key: slot for slot, key in enumerate(self._keys)}

    def protect_margin(self) -> None:
        """Keep the easiest windows, up to half a cache, from being replaced before `rescore`.

        After `rescore` the easiest windows lie near the margin. They stand for ordinary background,
        which the SVM would no longer learn to reject if harder windows replaced them all.
        """
        easiest_first = self._by_score()[::-1]
        self._scores[easiest_first[: self.capacity // 2]] = np.inf

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        """The cache's contents, for a checkpoint. The keys must be whole numbers."""
        contents = {
            "keys": np.array(self._keys),
            "scores": self._scores[: len(self)],
            "rows": self.rows,
        }
        return {f"{prefix}.{name}": array for name, array in contents.items()}

    def restore(self, archive: Archive, prefix: str, length: int) -> None:
        """Take in the windows that `arrays` stored. Each has `length` features."""
        rows = archive.array(f"{prefix}.rows", -1, length)
        keys = archive.array(f"{prefix}.keys", len(rows), -1, dtype=int).tolist()
        scores = archive.array(f"{prefix}.scores", len(rows), dtype=float)
        windows = zip(scores, keys, rows, strict=True)
        self.add(Negative(score, 0, tuple(key), np.empty(0), row) for score, key, row in windows)

    def _by_score(self) -> np.ndarray:
        """The slots, from the highest score to the lowest."""
        return np.argsort(-self._scores[: len(self)], kind="stable")


def add_to_caches(found: Sequence[Negative], caches: Sequence[NegativeCache]) -> None:
    """Add each window to its component's cache."""
    for component, cache in enumerate(caches):
        cache.add(negative for negative in found if negative.component == component)


def random_caches(
    layout: WindowLayout, backgrounds: Sequence[Scene], capacity: int, seed: int, n_jobs: int | None
) -> list[NegativeCache]:
    """Fill a cache for each window shape with random negatives, to start training from."""
    caches = [NegativeCache(capacity) for _ in layout.shapes]
    scenes = backgrounds[:_RANDOM_SCENES]

    def draw(index: int) -> list[Negative]:
        rng = np.random.default_rng([seed, index, 1])
        image = read_image(scenes[index].path, colour=True)
        return random_negatives(layout, scenes[index], image, _RANDOM_WINDOWS // len(scenes), rng)

    for found in parallel_map(draw, range(len(scenes)), n_jobs, "Drawing negatives"):
        add_to_caches(found, caches)
    require_negatives(caches)
    return caches


def require_negatives(caches: Sequence[NegativeCache]) -> None:
    """Refuse to train a component on positives alone."""
    if not all(map(len, caches)):
        raise InputError(
            "The scenes have no background as large as the objects; add whole scenes, or for "
            "a folder of crops give --negatives DIR."
        )
