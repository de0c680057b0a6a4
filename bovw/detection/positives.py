"""Turning the objects of a scene into training examples."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from bovw.data.annotations import Scene
from bovw.data.decode import read_image
from bovw.detection.boxes import cut_out, sides
from bovw.detection.layout import Layout
from bovw.detection.rescoring import MAX_EXAMPLES, appearance
from bovw.detection.settings import DetectorSettings
from bovw.features.hog import mirrored, padded_hog
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map

#: Few objects are each jittered into several examples, up to about this many in all.
_ENOUGH = 500
MAX_OBJECTS = 5000


class Example(NamedTuple):
    """One view of an object: its window shape, its features and the pixels behind them."""

    component: int
    features: np.ndarray
    patch: np.ndarray


class Positives(NamedTuple):
    """For each window shape, its examples' features and mean picture; and the rescorer's view."""

    features: list[np.ndarray]
    means: list[np.ndarray]
    appearances: list[np.ndarray]


def training_boxes(scenes: Sequence[Scene], name: str) -> np.ndarray:
    """The boxes (n, 4) of the objects that are not difficult. There must be some."""
    boxes = np.concatenate([np.empty((0, 4)), *(s.boxes[~s.difficult] for s in scenes)])
    if not len(boxes):
        raise InputError(f"The training scenes hold no {name} (difficult ones do not count).")
    return boxes


def collect_positives(
    scenes: Sequence[Scene],
    layout: Layout,
    settings: DetectorSettings,
    for_rescorer: bool,
    n_jobs: int | None,
) -> Positives:
    """Cut out the objects that are not difficult, jittered and mirrored as the settings say."""
    counts = np.array([(~scene.difficult).sum() for scene in scenes])
    before, total = counts.cumsum() - counts, counts.sum()
    copies = int(np.clip(_ENOUGH // total, 2 if total <= 2 * _ENOUGH else 1, 8))

    def cut(index: int) -> tuple[list[Example], list[np.ndarray]]:
        scene, rng = scenes[index], np.random.default_rng([settings.seed, index])
        image, objects = read_image(scene.path, colour=True), scene.boxes[~scene.difficult]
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


def example(image: np.ndarray, box: np.ndarray, component: int, layout: Layout) -> Example:
    """The box, resized to its window."""
    cell, (columns, rows) = layout.pyramid.cell, layout.shapes[component]
    # One more cell all round gives the outer cells their true normalisers.
    patch = cut_out(image, box, (columns * cell, rows * cell), (layout.context + 1) * cell)
    features = padded_hog(cv2.split(patch), cell, 0)[1:-1, 1:-1]
    return Example(component, features, patch[cell:-cell, cell:-cell])


def faces_the_other_way(features: np.ndarray) -> np.ndarray:
    """Which of the examples (n, rows, columns, 32) to mirror so that all face the same way.

    It is the sign along the main axis of how the examples differ from their mirror images.
    """
    lopsided = (features - mirrored(features)).reshape(len(features), -1)
    direction = lopsided[np.linalg.norm(lopsided, axis=1).argmax()]
    for _ in range(20):
        direction = (lopsided @ direction) @ lopsided
        direction /= np.linalg.norm(direction) or 1
    return lopsided @ direction < 0
