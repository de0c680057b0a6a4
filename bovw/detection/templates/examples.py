"""Choosing the templates' training examples: jittered objects and hard negatives.

A template is a linear filter over HOG features (`scanning.py`). To jitter an object is to shift and
scale its box a little at random, since a scanned window never fits an object exactly. A hard
negative is a background window that the templates so far score high. The rescorer, an SVM that
judges the best windows again (`rescoring.py`), gets its positive examples here too.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from bovw.data.annotations import Scene
from bovw.data.decode import read_image
from bovw.detection.boxes import areas, centres, sides
from bovw.detection.templates.detector import Detector
from bovw.detection.templates.plan import Plan, countable_labels, countable_objects
from bovw.detection.templates.rescoring import MAX_EXAMPLES, RescorerExample, rescorer_example
from bovw.detection.templates.scanning import best_windows
from bovw.detection.templates.settings import DetectorSettings
from bovw.detection.windows.layout import WindowLayout
from bovw.detection.windows.negatives import HardestNegatives, Negative, is_clear
from bovw.detection.windows.positives import (
    MAX_OBJECTS,
    WarpedWindow,
    faces_the_other_way,
    warped_window,
)
from bovw.features.hog import mirrored
from bovw.support.parallel import parallel_map

#: A class with few objects gets several jittered copies of each, to make about this many examples.
_ENOUGH_POSITIVES = 500
_MOST_COPIES = 8
#: With more classes than this, each class gets fewer examples, so that time and memory stop
#: growing. The first number is for the templates, and the second for the rescorer.
_FULL_CLASSES = 3
_FULL_RESCORER_CLASSES = 2
#: The scanner's grid can miss an object by this share of its sides, and by this log of its size.
_JITTER_SHIFT = 0.06
_JITTER_SCALE = 0.09


class PositiveSample(NamedTuple):
    """A box on an object or nearly so, described for the templates and perhaps for the rescorer."""

    label: int
    window: WarpedWindow
    for_rescorer: list[RescorerExample]


class SamplingRates(NamedTuple):
    """How each class's objects are sampled, so that rare and common classes get like shares.

    Every field has the shape (classes,).
    """

    #: The chance that an object is used.
    used: np.ndarray
    #: The boxes that are made of each object that is used.
    copies: np.ndarray
    #: The chance that the rescorer learns from such a box.
    rescored: np.ndarray


def sampling_rates(scenes: Sequence[Scene], plan: Plan, for_rescorer: bool) -> SamplingRates:
    """Choose each class's rates from its number of objects."""
    n_classes = len(plan.classes)
    totals = np.bincount(countable_labels(scenes, plan.classes), minlength=n_classes)
    wanted = _ENOUGH_POSITIVES * min(1, _FULL_CLASSES / n_classes)
    fewest_copies = np.where(totals <= 2 * wanted, 2, 1)
    copies = np.clip(wanted // totals, fewest_copies, _MOST_COPIES).astype(int)
    used = np.minimum(MAX_OBJECTS / n_classes / totals, 1)
    rescored = np.zeros(n_classes)
    if for_rescorer:
        examples = MAX_EXAMPLES * min(1, _FULL_RESCORER_CLASSES / n_classes)
        rescored = examples / 2 / (used * totals * copies)  # each box is mirrored too
    return SamplingRates(used, copies, rescored)


def sample_positives(
    scenes: Sequence[Scene],
    plan: Plan,
    rates: SamplingRates,
    settings: DetectorSettings,
    n_jobs: int | None,
) -> list[PositiveSample]:
    """Cut out jittered boxes around the objects that are not difficult."""
    layout = plan.layout

    def cut(number: int) -> list[PositiveSample]:
        rng = np.random.default_rng([settings.seed, number])
        image = read_image(scenes[number].path, colour=True)
        flipped = cv2.flip(image, 1) if settings.mirror != "none" else None
        truths, labels = countable_objects(scenes[number], plan.classes)
        components = plan.components(truths, labels)
        samples = []
        for truth, label, component in zip(truths, labels, components, strict=True):
            if rng.random() >= rates.used[label]:
                continue
            for box in jittered(truth, rates.copies[label], rng):
                for_rescorer = []
                if rng.random() < rates.rescored[label]:
                    scanned = _as_scanned(box, layout.shapes[component])
                    for_rescorer = _rescorer_examples(image, flipped, scanned, truth, label, layout)
                window = warped_window(image, box, component, layout)
                samples.append(PositiveSample(label, window, for_rescorer))
        return samples

    numbers = [number for number, scene in enumerate(scenes) if not scene.difficult.all()]
    by_scene = parallel_map(cut, numbers, n_jobs, "Cutting out objects")
    return [sample for samples in by_scene for sample in samples]


def jittered(box: np.ndarray, copies: int, rng: np.random.Generator) -> np.ndarray:
    """The box and `copies - 1` near misses (copies, 4), as far off as the scanner's grid can be."""
    shifts = rng.uniform(-_JITTER_SHIFT, _JITTER_SHIFT, (copies - 1, 2))
    scales = np.exp(rng.uniform(-_JITTER_SCALE, _JITTER_SCALE, (copies - 1, 1)))
    moved = centres(box) + sides(box) * shifts
    halves = sides(box) / 2 * scales
    return np.vstack([box, np.hstack([moved - halves, moved + halves])])


def _as_scanned(box: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The box with the same centre and area that has the proportions of a window's `shape`."""
    half = np.multiply(shape, (areas(box) / np.prod(shape)) ** 0.5 / 2)
    return np.r_[centres(box) - half, centres(box) + half]


def _rescorer_examples(
    image: np.ndarray,
    flipped: np.ndarray | None,
    window: np.ndarray,
    truth: np.ndarray,
    label: int,
    layout: WindowLayout,
) -> list[RescorerExample]:
    """Describe a window on an object, and its mirror image if there is a `flipped` image."""
    examples = [rescorer_example(image, window, truth, label, layout)]
    if flipped is not None:
        window = _flipped_box(window, image.shape[1])
        truth = _flipped_box(truth, image.shape[1])
        examples.append(rescorer_example(flipped, window, truth, label, layout))
    return examples


def _flipped_box(box: np.ndarray, image_width: int) -> np.ndarray:
    left, top, right, bottom = box
    return np.array([image_width - right, top, image_width - left, bottom])


def stacked_positives(
    windows: Sequence[WarpedWindow], mirror: str
) -> tuple[np.ndarray, np.ndarray]:
    """Stack one template's examples as features (n, rows, columns, 32), and average their pixels.

    With `mirror` "pair", all are made to face one way. With "augment", mirrored copies are added.
    """
    features = np.array([window.features for window in windows])
    patches = np.array([window.patch for window in windows])
    if mirror == "pair":
        is_reversed = faces_the_other_way(features)
        features[is_reversed] = mirrored(features[is_reversed])
        patches[is_reversed] = patches[is_reversed, :, ::-1]
    elif mirror == "augment":
        features = np.concatenate([features, mirrored(features)])
    return features, np.rint(patches.mean(axis=0)).astype(np.uint8)


def hard_negatives(
    detector: Detector, scene: Scene, image: np.ndarray, threshold: float, most: int
) -> list[Negative]:
    """Find each shape's `most` best windows that lie away from all of the scene's objects."""
    groups = detector.scanner.groups
    by_shape = {group.component: HardestNegatives(most, threshold) for group in groups}
    n_candidates = most + 10 * len(scene.objects)  # some of the best lie on objects
    for level in detector.pyramid.levels(image):
        for group, scores in detector.scanner.scores(level):
            hardest = by_shape[group.component]
            rows, columns, _ = group.templates[0].weights.shape
            windows = best_windows(level, group, scores, hardest.floor, n_candidates)
            clear = np.flatnonzero(is_clear(windows.boxes, scene, detector.limits.overlap))
            found = []
            for n in clear[:most]:
                x, y = windows.corners[n]
                features = level.features[y : y + rows, x : x + columns]
                features = mirrored(features) if group.is_mirrored else features.copy()
                key = (scene.path, level.span, x, y, group.is_mirrored)
                found.append(
                    Negative(windows.scores[n], group.component, key, windows.boxes[n], features)
                )
            hardest.add(found)
    return [negative for hardest in by_shape.values() for negative in hardest.found]
