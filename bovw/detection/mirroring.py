"""Finding the classes that mirroring would mislabel, such as "turn left" and "turn right"."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import cv2
import numpy as np
lazy from scipy.special import stdtrit

from bovw.data.annotations import Object, Scene
from bovw.data.decode import read_image
from bovw.data.names import class_key
from bovw.detection.boxes import cut_out
from bovw.features.hog import mirrored, padded_hog
from bovw.support.archive import as_texts
from bovw.support.parallel import parallel_map

#: Pairs of classes that are each other's mirror image.
Twins = list[tuple[str, str]]

#: So many objects of a class are looked at, each as a square of 8 × 8 HOG cells.
_SAMPLE, _SIDE, _CELL = 50, 48, 6
#: The confidence at which a t-test must find that mirroring brings two classes closer.
_SURE = 0.995


def find_twins(scenes: Sequence[Scene], n_jobs: int | None, as_one_class: bool = True) -> Twins:
    """The twins that a detector of the scenes' objects has to tell apart.

    The classes that `SceneSet.of_classes` left out count too. Twins that are learned as one class,
    or that are both left out, do not.
    """
    selection = next((scene.selection for scene in scenes if scene.selection), None)
    present = {scene.key(item) for scene in scenes for item in _annotated(scene)}
    learned_as = dict(selection.labels) if selection else {key: key for key in present}
    if as_one_class:
        learned_as = dict.fromkeys(learned_as, "")

    def are_told_apart(first: str, second: str) -> bool:
        is_learned = any(key in learned_as and key in present for key in (first, second))
        return is_learned and learned_as.get(first) != learned_as.get(second)

    known = selection.mirror_images if selection else {}
    pairs = [(class_key(first), class_key(second)) for first, second in known.items()]
    if any(are_told_apart(*pair) for pair in combinations(present, 2)):
        pairs += _alike_when_mirrored(_samples(scenes, n_jobs))
    return sorted({(min(pair), max(pair)) for pair in pairs if are_told_apart(*pair)})


def shows_a_twin(scene: Scene, twins: Twins) -> bool:
    """Whether the mirrored scene would have a wrong label, or an object without its label."""
    return any(scene.key(item) in pair for pair in twins for item in _annotated(scene))


def stored_twins(header: Mapping[str, Any]) -> Twins:
    """Those in a checkpoint's header. Older runs knew of none."""
    return [(first, second) for first, second in map(as_texts, header.get("twins", []))]


def _annotated(scene: Scene) -> list[Object]:
    return scene.annotated if scene.selection else scene.objects


class _Sample(NamedTuple):
    """Of one class's HOG vectors x, with mirror images m(x)."""

    mean: np.ndarray
    mirrored_mean: np.ndarray
    #: x - m(x) for each object, and the summed variance of x.
    lopsided: np.ndarray
    variance: float

    @classmethod
    def of(cls, features: np.ndarray) -> _Sample:
        plain, turned = (own.reshape(len(own), -1) for own in (features, mirrored(features)))
        return cls(plain.mean(axis=0), turned.mean(axis=0), plain - turned, _variance(plain))


def _samples(scenes: Sequence[Scene], n_jobs: int | None) -> dict[str, _Sample]:
    counts: Counter[str] = Counter()
    chosen: dict[int, list[Object]] = defaultdict(list)
    for index in np.random.default_rng(0).permutation(len(scenes)).tolist():
        for item in _annotated(scenes[index]):
            if not item.difficult and counts[scenes[index].key(item)] < _SAMPLE:
                counts[scenes[index].key(item)] += 1
                chosen[index].append(item)

    def describe(index: int) -> list[tuple[str, np.ndarray]]:
        image = read_image(scenes[index].path, colour=True)
        return [(scenes[index].key(item), _hog(image, item)) for item in chosen[index]]

    features = defaultdict(list)
    for described in parallel_map(describe, list(chosen), n_jobs, "Looking for mirror images"):
        for key, own in described:
            features[key].append(own)
    return {key: _Sample.of(np.array(own)) for key, own in features.items()}


def _hog(image: np.ndarray, item: Object) -> np.ndarray:
    patch = cut_out(image, np.array(item.box, float), (_SIDE, _SIDE), _CELL)
    return padded_hog(cv2.split(patch), _CELL, 0)[1:-1, 1:-1]


def _alike_when_mirrored(samples: dict[str, _Sample]) -> Twins:
    """Each class with the one that its mirror image fits best, if it fits any."""
    fits = defaultdict(list)
    for first, second in combinations(samples, 2):
        left = _difference_left(samples[first], samples[second])
        if left < 0.5:
            fits[first].append((left, second))
            fits[second].append((left, first))
    return [(key, min(candidates)[1]) for key, candidates in fits.items()]


def _difference_left(a: _Sample, b: _Sample) -> float:
    """The share of the squared distance between two classes' means that mirroring one leaves.

    It is near 0 for twins. It is 1 where mirroring gains nothing for sure, as when the objects of a
    class face both ways.
    """
    n_a, n_b = len(a.lopsided), len(b.lopsided)
    # The mean of either is |a - b|² - |m(a) - b|², and their spread says how sure that is.
    gains_a = a.lopsided @ (b.mirrored_mean - b.mean)
    gains_b = b.lopsided @ (a.mirrored_mean - a.mean)
    gain = float(gains_a.mean())
    error = _error_of_means(_variance(gains_a), n_a, _variance(gains_b), n_b) ** 0.5
    if gain <= stdtrit(max(n_a + n_b - 2, 1), _SURE) * error:
        return 1
    by_chance = _error_of_means(a.variance, n_a, b.variance, n_b)
    left = max(float(np.sum((a.mirrored_mean - b.mean) ** 2)) - by_chance, 0)
    return left / (left + gain)


def _error_of_means(variance_a: float, n_a: int, variance_b: float, n_b: int) -> float:
    """The expected squared error of two means. A lone object is taken to vary as the others do."""
    return (variance_a or variance_b) / n_a + (variance_b or variance_a) / n_b


def _variance(values: np.ndarray) -> float:
    """Between the rows, summed over any columns; 0 for one row."""
    return float(np.sum(values.var(axis=0, ddof=1))) if len(values) > 1 else 0
