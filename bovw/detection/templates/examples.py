"""Choosing a template's training examples: jittered objects and hard negatives."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from bovw.data.annotations import Scene
from bovw.data.decode import read_image
from bovw.detection.boxes import sides
from bovw.detection.templates.detector import Detector
from bovw.detection.templates.rescoring import MAX_EXAMPLES, appearance
from bovw.detection.templates.scanning import best_windows
from bovw.detection.templates.settings import DetectorSettings
from bovw.detection.windows.layout import Layout
from bovw.detection.windows.negatives import Hardest, Negative, is_clear
from bovw.detection.windows.positives import MAX_OBJECTS, Example, example, faces_the_other_way
from bovw.features.hog import mirrored
from bovw.support.parallel import parallel_map

#: Few objects are each jittered into several examples, up to about this many in all.
_ENOUGH = 500


class Positives(NamedTuple):
    """For each window shape, its examples' features and mean picture; and the rescorer's view."""

    features: list[np.ndarray]
    means: list[np.ndarray]
    appearances: list[np.ndarray]


def collect_positives(
    scenes: Sequence[Scene],
    layout: Layout,
    settings: DetectorSettings,
    for_rescorer: bool,
    n_jobs: int | None,
) -> Positives:
    """Cut out the objects that are not difficult, jittered and mirrored as the settings say."""
    counts = np.array([(~scene.difficult).sum() for scene in scenes])
    before = counts.cumsum() - counts
    total = counts.sum()
    copies = int(np.clip(_ENOUGH // total, 2 if total <= 2 * _ENOUGH else 1, 8))

    def cut(index: int) -> tuple[list[Example], list[np.ndarray]]:
        rng = np.random.default_rng([settings.seed, index])
        image = read_image(scenes[index].path, colour=True)
        objects = scenes[index].boxes[~scenes[index].difficult]
        boxes = np.concatenate([jittered(box, copies, rng) for box in objects])
        views = zip(boxes, layout.components(objects).repeat(copies), strict=True)
        examples = [example(image, box, component, layout) for box, component in views]
        if for_rescorer and before[index] * copies < MAX_EXAMPLES / 2:
            return examples, _appearances(image, boxes, layout, settings.mirror != "none")
        return examples, []

    chosen = np.flatnonzero((counts > 0) & (before < MAX_OBJECTS)).tolist()
    cuts = list(parallel_map(cut, chosen, n_jobs, "Cutting out objects"))
    positives = Positives([], [], [vector for _, seen in cuts for vector in seen][:MAX_EXAMPLES])
    for component in range(len(layout.shapes)):
        own = [each for examples, _ in cuts for each in examples if each.component == component]
        features = np.array([each.features for each in own])
        patches = np.array([each.patch for each in own])
        if settings.mirror == "pair":
            turned = faces_the_other_way(features)
            features[turned] = mirrored(features[turned])
            patches[turned] = patches[turned, :, ::-1]
        elif settings.mirror == "augment":
            features = np.concatenate([features, mirrored(features)])
        positives.features.append(features)
        positives.means.append(np.rint(patches.mean(axis=0)).astype(np.uint8))
    return positives


def _appearances(
    image: np.ndarray, boxes: np.ndarray, layout: Layout, with_mirrors: bool
) -> list[np.ndarray]:
    views = [(image, boxes)]
    if with_mirrors:
        flipped = boxes.copy()
        flipped[:, [2, 0]] = image.shape[1] - boxes[:, [0, 2]]
        views.append((cv2.flip(image, 1), flipped))
    shape = layout.typical_shape, layout.context
    return [appearance(picture, box, *shape) for picture, found in views for box in found]


def jittered(box: np.ndarray, copies: int, rng: np.random.Generator) -> np.ndarray:
    """The box and `copies - 1` near misses, as far off as the scanner's grid can be."""
    centres = (box[:2] + box[2:]) / 2 + sides(box) * rng.uniform(-0.06, 0.06, (copies - 1, 2))
    halves = sides(box) / 2 * np.exp(rng.uniform(-0.09, 0.09, (copies - 1, 1)))
    return np.vstack([box, np.hstack([centres - halves, centres + halves])])


def hard_negatives(
    detector: Detector, scene: Scene, image: np.ndarray, threshold: float, most: int
) -> list[Negative]:
    """Each template's `most` best windows that lie away from the scene's objects."""
    by_template = [Hardest(most, threshold) for _ in detector.templates]
    facings = detector.facings()
    for level in detector.pyramid.levels(image):
        for component, is_mirrored, template in facings:
            hardest = by_template[component]
            rows, columns, _ = template.weights.shape
            windows = best_windows(level, template, hardest.floor, most + 10 * len(scene.objects))
            clear = is_clear(windows.boxes, scene)
            found = []
            for (x, y), box, score in zip(*(part[clear][:most] for part in windows), strict=True):
                features = level.features[y : y + rows, x : x + columns]
                features = mirrored(features) if is_mirrored else features.copy()
                key = (scene.path, level.span, x, y, is_mirrored)
                found.append(Negative(score, component, key, box, features))
            hardest.add(found)
    return [negative for hardest in by_template for negative in hardest.found]
