"""Finding mirror pairs: two classes that are each other's mirror image.

A mirrored "turn left" sign is a "turn right" sign, so training on mirrored objects would mislabel
them. Such pairs are recognised by comparing the classes' mean HOG features.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np
lazy from scipy.special import stdtrit

from bovw.data.annotations import Object, Scene
from bovw.data.decode import read_image
from bovw.data.names import class_key
from bovw.detection.boxes import cut_out
from bovw.features.hog import mirrored, padded_hog
from bovw.support.parallel import parallel_map

#: A class is given by its `class_key`: its name in a standard spelling.
MirrorPairs = list[tuple[str, str]]

#: So many objects of a class are looked at.
_OBJECTS_A_CLASS = 50
#: Each is resized to a square of this side, which makes 8 × 8 HOG cells.
_SIDE = 48
_CELL = 6
#: The confidence at which a t-test must find that mirroring brings two classes closer.
_CONFIDENCE = 0.995
#: Mirroring one class of a pair leaves less than this share of their squared distance.
_MOST_DISTANCE_LEFT = 0.5


def find_mirror_pairs(
    scenes: Sequence[Scene], n_jobs: int | None, as_one_class: bool = True
) -> MirrorPairs:
    """Find the mirror pairs that a detector of the scenes' objects has to tell apart.

    Classes that are annotated but not learned count too: a detector of "turn left" alone must still
    reject "turn right". A pair does not count if neither class is learned, or if both are learned
    under one label. With `as_one_class`, all the learned classes have one label.
    """
    selection = next((scene.selection for scene in scenes if scene.selection), None)
    present = {scene.key(item) for scene in scenes for item in all_annotated(scene)}
    # The label under which each class is learned. A class that is not learned has no entry.
    learned_as = dict(selection.labels) if selection else {key: key for key in present}
    if as_one_class:
        learned_as = dict.fromkeys(learned_as, "")

    def are_told_apart(first: str, second: str) -> bool:
        is_learned = any(key in learned_as and key in present for key in (first, second))
        return is_learned and learned_as.get(first) != learned_as.get(second)

    # A data set may state its own pairs. Others are found from the pictures.
    known = selection.mirror_images if selection else {}
    pairs = [(class_key(first), class_key(second)) for first, second in known.items()]
    if any(are_told_apart(*pair) for pair in combinations(present, 2)):
        pairs += _alike_when_mirrored(_class_statistics(scenes, n_jobs))
    return sorted({(min(pair), max(pair)) for pair in pairs if are_told_apart(*pair)})


def shows_a_paired_class(scene: Scene, mirror_pairs: MirrorPairs) -> bool:
    """Whether the mirrored scene would have a wrong label, or an object without its label."""
    shown = {scene.key(item) for item in all_annotated(scene)}
    return any(shown.intersection(pair) for pair in mirror_pairs)


def all_annotated(scene: Scene) -> list[Object]:
    """The scene's objects as they were read, before any class was left out or renamed."""
    return scene.annotated or scene.objects


class _ClassStatistics(NamedTuple):
    """Statistics of one class's HOG vectors x, whose mirror images are m(x)."""

    mean: np.ndarray
    mirrored_mean: np.ndarray
    #: x - m(x) for each object.
    asymmetry: np.ndarray
    #: The variance of x, summed over its entries.
    variance: float

    @classmethod
    def of(cls, features: np.ndarray) -> _ClassStatistics:
        plain = features.reshape(len(features), -1)
        flipped = mirrored(features).reshape(len(features), -1)
        return cls(plain.mean(axis=0), flipped.mean(axis=0), plain - flipped, _variance(plain))


def _class_statistics(scenes: Sequence[Scene], n_jobs: int | None) -> dict[str, _ClassStatistics]:
    """Describe a random sample of each class's objects."""
    counts: Counter[str] = Counter()
    chosen: dict[int, list[Object]] = defaultdict(list)
    for index in np.random.default_rng(0).permutation(len(scenes)).tolist():
        for item in all_annotated(scenes[index]):
            key = scenes[index].key(item)
            if not item.difficult and counts[key] < _OBJECTS_A_CLASS:
                counts[key] += 1
                chosen[index].append(item)

    def describe(index: int) -> list[tuple[str, np.ndarray]]:
        image = read_image(scenes[index].path, colour=True)
        return [(scenes[index].key(item), _object_hog(image, item)) for item in chosen[index]]

    features = defaultdict(list)
    for described in parallel_map(describe, list(chosen), n_jobs, "Looking for mirror images"):
        for key, hog in described:
            features[key].append(hog)
    return {key: _ClassStatistics.of(np.array(hogs)) for key, hogs in features.items()}


def _object_hog(image: np.ndarray, item: Object) -> np.ndarray:
    patch = cut_out(image, np.array(item.box, float), (_SIDE, _SIDE), _CELL)
    return padded_hog(cv2.split(patch), _CELL, 0)[1:-1, 1:-1]


def _alike_when_mirrored(classes: dict[str, _ClassStatistics]) -> MirrorPairs:
    """Pair each class with the one that its mirror image fits best, if it fits any."""
    candidates = defaultdict(list)
    for first, second in combinations(classes, 2):
        distance = _distance_left(classes[first], classes[second])
        if distance < _MOST_DISTANCE_LEFT:
            candidates[first].append((distance, second))
            candidates[second].append((distance, first))
    pairs = []
    for key, partners in candidates.items():
        _, nearest = min(partners)
        pairs.append((key, nearest))
    return pairs


def _distance_left(a: _ClassStatistics, b: _ClassStatistics) -> float:
    """The share of the squared distance between two classes' means that is left after mirroring.

    With means a and b, that is about |m(a) - b|² / |a - b|², which is near 0 for a mirror pair. The
    result is 1 if mirroring brings no significant gain, as when a class's objects face both ways.
    """
    n_a, n_b = len(a.asymmetry), len(b.asymmetry)
    # The gain from mirroring is |a - b|² - |m(a) - b|². Each object gives an estimate of it, and
    # the estimates' spread says how sure their mean is.
    gains_a = a.asymmetry @ (b.mirrored_mean - b.mean)
    gains_b = b.asymmetry @ (a.mirrored_mean - a.mean)
    gain = float(gains_a.mean())
    standard_error = _error_of_means(_variance(gains_a), n_a, _variance(gains_b), n_b) ** 0.5
    critical_t = stdtrit(max(n_a + n_b - 2, 1), _CONFIDENCE)  # a quantile of Student's t
    if gain <= critical_t * standard_error:
        return 1
    # The means of two samples differ a little even if the classes do not, so that is taken off.
    by_chance = _error_of_means(a.variance, n_a, b.variance, n_b)
    left = max(float(np.sum((a.mirrored_mean - b.mean) ** 2)) - by_chance, 0)
    return left / (left + gain)


def _error_of_means(variance_a: float, n_a: int, variance_b: float, n_b: int) -> float:
    """The variance of the difference between two samples' means.

    A sample of one object has a variance of 0, so it borrows the other sample's.
    """
    return (variance_a or variance_b) / n_a + (variance_b or variance_a) / n_b


def _variance(values: np.ndarray) -> float:
    """The variance between the rows, summed over any columns. One row has a variance of 0."""
    if len(values) < 2:
        return 0
    return float(np.sum(values.var(axis=0, ddof=1)))
