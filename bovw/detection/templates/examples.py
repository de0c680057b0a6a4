"""Choosing the templates' training examples: jittered objects and hard negatives."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from bovw.data.annotations import Scene
from bovw.data.decode import read_image
from bovw.detection.boxes import sides
from bovw.detection.templates.detector import Detector
from bovw.detection.templates.plan import Plan, counting
from bovw.detection.templates.rescoring import MAX_EXAMPLES, View, view_of
from bovw.detection.templates.scanning import best_windows
from bovw.detection.templates.settings import DetectorSettings
from bovw.detection.windows.negatives import Hardest, Negative, is_clear
from bovw.detection.windows.positives import MAX_OBJECTS, Example, example, faces_the_other_way
from bovw.features.hog import mirrored
from bovw.support.parallel import parallel_map

#: Few objects are each jittered into several examples, up to about this many a class.
_ENOUGH = 500
_FULL_SHARES, _FULL_RESCORED_SHARES = 3, 2


class Sighting(NamedTuple):
    """A box on an object or nearly so, with any views of it that the rescorer learns from."""

    label: int
    example: Example
    views: list[View]


class Sightings:
    """Cuts out the objects that are not difficult. A class gets its share, however common it is."""

    def __init__(
        self, scenes: Sequence[Scene], plan: Plan, settings: DetectorSettings, for_rescorer: bool
    ) -> None:
        self.plan, self.settings = plan, settings
        count = len(plan.classes)
        # Beyond a few classes each gets less, so that time and memory stop growing.
        share = min(1, _FULL_SHARES / count)
        labels = np.concatenate([counting(scene, plan.classes)[1] for scene in scenes])
        totals = np.bincount(labels, minlength=count)
        fewest = np.where(totals <= 2 * _ENOUGH * share, 2, 1)
        self.copies = np.clip(_ENOUGH * share // totals, fewest, 8).astype(int)
        #: The chance that an object is used, and that the rescorer then sees a given box of it.
        self.used = np.minimum(MAX_OBJECTS / count / totals, 1)
        boxes = self.used * totals * self.copies
        views = MAX_EXAMPLES * min(1, _FULL_RESCORED_SHARES / count)
        self.rescored = for_rescorer * views / 2 / boxes  # each box is mirrored too

    def of(self, scenes: Sequence[Scene], n_jobs: int | None) -> Iterator[Sighting]:
        """Those in these scenes."""
        numbered = [pair for pair in enumerate(scenes) if not pair[1].difficult.all()]
        for found in parallel_map(self._cut, numbered, n_jobs, "Cutting out objects"):
            yield from found

    def _cut(self, numbered: tuple[int, Scene]) -> list[Sighting]:
        number, scene = numbered
        rng = np.random.default_rng([self.settings.seed, number])
        image, layout = read_image(scene.path, colour=True), self.plan.layout
        flipped = cv2.flip(image, 1) if self.settings.mirror != "none" else None
        shape = layout.typical_shape, layout.context
        objects, labels = counting(scene, self.plan.classes)
        found = []
        for whole, label, component in zip(
            objects, labels, self.plan.components(objects, labels), strict=True
        ):
            if rng.random() >= self.used[label]:
                continue
            for box in jittered(whole, self.copies[label], rng):
                seen = []
                if rng.random() < self.rescored[label]:
                    pair = np.array([_as_scanned(box, layout.shapes[component]), whole])
                    seen.append(view_of(image, pair, label, shape))
                    if flipped is not None:
                        seen.append(view_of(flipped, _flipped(pair, image.shape[1]), label, shape))
                found.append(Sighting(label, example(image, box, component, layout), seen))
        return found


def _as_scanned(box: np.ndarray, window: tuple[int, int]) -> np.ndarray:
    """With the same centre and area, in the window's proportions."""
    centre = (box[:2] + box[2:]) / 2
    half = np.multiply(window, (sides(box).prod() / np.prod(window)) ** 0.5 / 2)
    return np.r_[centre - half, centre + half]


def _flipped(boxes: np.ndarray, width: int) -> np.ndarray:
    return boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (width, 0, width, 0)


def positives_of(examples: Sequence[Example], mirror: str) -> tuple[np.ndarray, np.ndarray]:
    """One template's features (n, rows, columns, 32), mirrored as asked; and its mean picture."""
    features = np.array([each.features for each in examples])
    patches = np.array([each.patch for each in examples])
    if mirror == "pair":
        turned = faces_the_other_way(features)
        features[turned] = mirrored(features[turned])
        patches[turned] = patches[turned, :, ::-1]
    elif mirror == "augment":
        features = np.concatenate([features, mirrored(features)])
    return features, np.rint(patches.mean(axis=0)).astype(np.uint8)


def jittered(box: np.ndarray, copies: int, rng: np.random.Generator) -> np.ndarray:
    """The box and `copies - 1` near misses, as far off as the scanner's grid can be."""
    centres = (box[:2] + box[2:]) / 2 + sides(box) * rng.uniform(-0.06, 0.06, (copies - 1, 2))
    halves = sides(box) / 2 * np.exp(rng.uniform(-0.09, 0.09, (copies - 1, 1)))
    return np.vstack([box, np.hstack([centres - halves, centres + halves])])


def hard_negatives(
    detector: Detector, scene: Scene, image: np.ndarray, threshold: float, most: int
) -> list[Negative]:
    """Each shape's `most` best windows that lie away from the scene's objects, of any class."""
    by_shape = {group.component: Hardest(most, threshold) for group in detector.scanner.groups}
    for level in detector.pyramid.levels(image):
        for group, scores in detector.scanner.scores(level):
            hardest = by_shape[group.component]
            rows, columns, _ = group.templates[0].weights.shape
            windows = best_windows(
                level, group, scores, hardest.floor, most + 10 * len(scene.objects)
            )
            clear = is_clear(windows.boxes, scene, detector.limits.overlap)
            found = []
            for (x, y), box, score, _ in zip(
                *(part[clear][:most] for part in windows), strict=True
            ):
                features = level.features[y : y + rows, x : x + columns]
                features = mirrored(features) if group.is_mirrored else features.copy()
                key = (scene.path, level.span, x, y, group.is_mirrored)
                found.append(Negative(score, group.component, key, box, features))
            hardest.add(found)
    return [negative for hardest in by_shape.values() for negative in hardest.found]
