"""Hard negative mining: collecting the background windows that the detector scores highest."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from bovw.data.annotations import Scene
from bovw.data.decode import read_image
from bovw.detection.boxes import iou
from bovw.detection.detector import Detector
from bovw.detection.evaluation import in_a_crowd
from bovw.detection.layout import Layout
from bovw.detection.positives import example
from bovw.detection.scanning import best_windows
from bovw.features.hog import mirrored
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map

#: A negative overlaps every object by less than this.
MAX_OVERLAP = 0.25
_RANDOM = 2000
_MAX_BYTES = 2**31

Key = tuple[object, ...]


class Negative(NamedTuple):
    """A window. `key` says which scene, level, place and facing it is."""

    score: float
    component: int
    key: Key
    box: np.ndarray
    features: np.ndarray


def negatives(
    detector: Detector, scene: Scene, image: np.ndarray, threshold: float, most: int
) -> list[Negative]:
    """Each template's `most` best windows that lie away from the scene's objects."""
    found: list[list[Negative]] = [[] for _ in detector.templates]
    facings, objects = detector.facings(), scene.boxes
    for level in detector.pyramid.levels(image):
        for component, is_mirrored, template in facings:
            best, (rows, columns, _) = found[component], template.weights.shape
            floor = best[-1].score if len(best) == most else threshold
            windows = best_windows(level, template, floor, most + 10 * len(objects))
            clear = is_clear(windows.boxes, scene)
            for (x, y), box, score in zip(*(part[clear][:most] for part in windows), strict=True):
                features = level.features[y : y + rows, x : x + columns]
                features = mirrored(features) if is_mirrored else features.copy()
                key = (scene.path, level.span, x, y, is_mirrored)
                best.append(Negative(score, component, key, box, features))
            found[component] = sorted(best, key=lambda negative: -negative.score)[:most]
    return [negative for best in found for negative in best]


def random_negatives(
    layout: Layout, scene: Scene, image: np.ndarray, count: int, rng: np.random.Generator
) -> list[Negative]:
    """Up to `count` windows of each shape, at random places and scales away from the objects."""
    found, pyramid, extent = [], layout.pyramid, np.array(image.shape[1::-1])
    for component, shape in enumerate(layout.shapes):
        largest = min(pyramid.coarsest, 4 * pyramid.finest, *extent / shape)
        if largest < pyramid.finest:
            continue
        sizes = np.outer(rng.uniform(pyramid.finest, largest, count), shape)
        corners = rng.random((count, 2)) * (extent - sizes)
        boxes = np.hstack([corners, corners + sizes])
        for box in boxes[is_clear(boxes, scene)]:
            features = example(image, box, component, layout).features.copy()
            found.append(Negative(0, component, (scene.path, *box), box, features))
    return found


def is_clear(boxes: np.ndarray, scene: Scene) -> np.ndarray:
    """Which boxes lie far enough from every object, and outside every crowd, to be negatives."""
    is_apart = iou(boxes, scene.boxes).max(axis=1, initial=0) < MAX_OVERLAP
    return is_apart & ~in_a_crowd(boxes, scene)


class NegativeCache:
    """One component's negatives: no window twice, and at most `capacity`, the hardest."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._slots: dict[Key, int] = {}
        self._keys: list[Key] = []
        self._scores, self._rows = np.empty(capacity), np.empty((0, 0), np.float32)

    def __len__(self) -> int:
        return len(self._keys)

    @property
    def rows(self) -> np.ndarray:
        """The windows' features, in no order and not copied."""
        return self._rows[: len(self)]

    def add(self, found: Iterable[Negative]) -> None:
        """Take in windows. In a full cache each replaces the easiest, if it is harder."""
        for score, _, key, _, features in found:
            if not self._rows.size:  # pages that are never written take no memory
                self.capacity = min(self.capacity, _MAX_BYTES // features.nbytes)
                self._rows = np.empty((self.capacity, *features.shape), np.float32)
            if (slot := self._slots.get(key, len(self))) == self.capacity:
                slot = int(self._scores[:slot].argmin())
                if score <= self._scores[slot]:
                    continue
                del self._slots[self._keys[slot]]
            self._keys[slot : slot + 1] = [key]
            self._slots[key], self._scores[slot], self._rows[slot] = slot, score, features

    def features(self) -> list[np.ndarray]:
        """The windows' features, hardest first."""
        return [self._rows[slot] for slot in self._by_score()]

    def rescore(self, weights: np.ndarray, bias: float) -> None:
        """Score the windows with new weights, and drop those far outside the margin."""
        scores = self.rows.reshape(len(self), -1) @ weights.ravel() + bias
        self._scores[: len(self)] = scores
        kept = np.sort(self._by_score()[: max(100, (scores > -1.15).sum())])
        for slot, old in enumerate(kept):
            self._scores[slot], self._rows[slot] = scores[old], self._rows[old]
        self._keys = [self._keys[old] for old in kept]
        self._slots = {key: slot for slot, key in enumerate(self._keys)}

    def protect_margin(self) -> None:
        """Until the next `rescore`, let no new window replace the easiest, up to half a cache.

        They lie on the margin, and are all that keeps ordinary background below it.
        """
        self._scores[self._by_score()[::-1][: self.capacity // 2]] = np.inf

    def arrays(self) -> dict[str, np.ndarray]:
        """What `restored` needs. The keys must be numbers."""
        return {
            "keys": np.array(self._keys),
            "scores": self._scores[: len(self)],
            "rows": self.rows,
        }

    @classmethod
    def restored(
        cls, capacity: int, keys: np.ndarray, scores: np.ndarray, rows: np.ndarray
    ) -> "NegativeCache":
        """The cache that gave these `arrays`."""
        cache, windows = cls(capacity), zip(scores, keys.tolist(), rows, strict=True)
        cache.add(Negative(score, 0, tuple(key), np.empty(0), row) for score, key, row in windows)
        return cache

    def _by_score(self) -> np.ndarray:
        return np.argsort(-self._scores[: len(self)], kind="stable")


def share_out(found: Sequence[Negative], caches: Sequence[NegativeCache]) -> None:
    """Add each window to its component's cache."""
    for component, cache in enumerate(caches):
        cache.add(negative for negative in found if negative.component == component)


def random_caches(
    layout: Layout, backgrounds: Sequence[Scene], capacity: int, seed: int, n_jobs: int | None
) -> list[NegativeCache]:
    """For each window shape, a cache of `random_negatives` to start from."""
    caches, scenes = [NegativeCache(capacity) for _ in layout.shapes], backgrounds[:40]

    def draw(index: int) -> list[Negative]:
        rng = np.random.default_rng([seed, index, 1])
        image = read_image(scenes[index].path, colour=True)
        return random_negatives(layout, scenes[index], image, _RANDOM // len(scenes), rng)

    for found in parallel_map(draw, range(len(scenes)), n_jobs, "Drawing negatives"):
        share_out(found, caches)
    require_negatives(caches)
    return caches


def require_negatives(caches: Sequence[NegativeCache]) -> None:
    """Refuse to train a component on positives alone."""
    if not all(map(len, caches)):
        raise InputError(
            "The scenes have no background as large as the objects; add whole scenes, or for "
            "a folder of crops give --negatives DIR."
        )
