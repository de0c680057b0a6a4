"""Hard negative mining: collecting the background windows that the detector scores highest."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bovw.data.annotations import Scene
from bovw.detection.boxes import iou
from bovw.detection.detector import Detector
from bovw.detection.layout import Layout
from bovw.detection.positives import example
from bovw.detection.scanning import Template, best_windows
from bovw.features.hog import mirrored

#: A negative overlaps every object by less than this.
MAX_OVERLAP = 0.25


class Negative(NamedTuple):
    """A window. `key` says which scene, level, place and facing it is."""

    score: float
    component: int
    key: tuple[object, ...]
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
            clear = _is_clear(windows.boxes, objects)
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
        for box in boxes[_is_clear(boxes, scene.boxes)]:
            features = example(image, box, component, layout).features.copy()
            found.append(Negative(0, component, (scene.path, *box), box, features))
    return found


def _is_clear(boxes: np.ndarray, objects: np.ndarray) -> np.ndarray:
    return iou(boxes, objects).max(axis=1, initial=0) < MAX_OVERLAP


class NegativeCache:
    """One template's negatives: no window twice, and at most `capacity`, the hardest."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._windows: dict[tuple[object, ...], tuple[float, np.ndarray]] = {}

    def __len__(self) -> int:
        return len(self._windows)

    def add(self, found: Iterable[Negative]) -> None:
        """Take in windows, dropping the easiest when there are well over `capacity`."""
        self._windows.update((n.key, (n.score, n.features)) for n in found)
        if len(self) > 1.25 * self.capacity:
            self._keep(self.capacity)

    def features(self) -> list[np.ndarray]:
        """The hardest windows' features."""
        self._keep(self.capacity)
        return [features for _, features in self._windows.values()]

    def rescore(self, template: Template) -> None:
        """Score the windows with a new template, and drop those far outside its margin."""
        self._windows = {
            key: (float(np.vdot(features, template.weights)) + template.bias, features)
            for key, (_, features) in self._windows.items()
        }
        self._keep(max(100, sum(score > -1.15 for score, _ in self._windows.values())))

    def _keep(self, count: int) -> None:
        self._windows = dict(sorted(self._windows.items(), key=lambda item: -item[1][0])[:count])
