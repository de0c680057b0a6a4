"""The scenes that a detector is validated on, and the thresholds that they choose."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from bovw.data.annotations import Scene
from bovw.data.copies import Fingerprints
from bovw.data.decode import read_image
from bovw.detection.evaluation import Evaluation

MOST_SCENES = 1000
#: A threshold from fewer objects would be mostly chance.
FEWEST_OBJECTS = 5


class Split(NamedTuple):
    """`held` are the positions of the validation scenes, if they were taken from the others."""

    training: list[Scene]
    validation: list[Scene]
    held: list[int]

    @classmethod
    def of(cls, scenes: Sequence[Scene], held: Sequence[int]) -> Self:
        """With these of the scenes held out."""
        chosen = set(held)
        rest = [scene for index, scene in enumerate(scenes) if index not in chosen]
        return cls(rest, [scenes[index] for index in held], list(held))

    @classmethod
    def choose(
        cls,
        scenes: Sequence[Scene],
        given: Sequence[Scene],
        fingerprints: Fingerprints,
        share: float,
        seed: int,
    ) -> Self:
        """Validate on the `given` scenes, or else on a share of `scenes`, with fingerprints.

        There is no validation with a share of 0, or with too few objects.
        """
        split = cls(list(scenes), list(given[:: len(given) // (MOST_SCENES + 1) + 1]), [])
        if share and _count_objects(scenes) and _count_objects(split.validation) < FEWEST_OBJECTS:
            groups = fingerprints.groups(np.zeros(len(scenes), int))
            # Crowded scenes may be the only ones that come singly, so objects are counted too.
            most_objects = max(1.5 * share * _count_objects(scenes), 2 * FEWEST_OBJECTS)
            split = cls.of(scenes, hold_out(scenes, groups, share, seed, most_objects))
        if not share or _count_objects(split.validation) < FEWEST_OBJECTS:
            return cls.of(scenes, [])
        for scene in split.validation:  # a damaged one is named now, not after the training
            read_image(scene.path, min_side=1)
        return split

    def seen(self, fingerprints: Fingerprints, n_jobs: int | None) -> Fingerprints:
        """These fingerprints, and those of given validation scenes, which are no fair test either."""
        return fingerprints + Fingerprints.of(
            [] if self.held else [s.path for s in self.validation], n_jobs
        )


def hold_out(
    scenes: Sequence[Scene],
    groups: np.ndarray,
    share: float,
    seed: int,
    most_objects: float = np.inf,
) -> list[int]:
    """About a share of the scenes, as whole groups. No class loses its last training scene."""
    labels = [{item.label for item in scene.objects if not item.difficult} for scene in scenes]
    if any(scene.is_crop for scene in scenes):  # crops have no background, so that is scarce too
        labels = [own or {""} for own in labels]
    left = Counter(name for own in labels for name in own)
    members = np.split(
        np.argsort(groups, kind="stable"), np.unique(groups, return_counts=True)[1].cumsum()[:-1]
    )
    wanted = min(round(share * len(scenes)), MOST_SCENES)
    held: list[int] = []
    for number in np.random.default_rng(seed).permutation(len(members)):
        group = members[number].tolist()
        taken = Counter(name for index in group for name in labels[index])
        fits = len(held) < wanted and len(held) + len(group) <= 1.5 * wanted
        objects = _count_objects([scenes[index] for index in group])
        if fits and objects <= most_objects and all(left[name] > n for name, n in taken.items()):
            most_objects -= objects
            held += group
            left -= taken
    return sorted(held) if any(labels[index] for index in held) else []


def best_thresholds(evaluation: Evaluation, default: float) -> list[float]:
    """For each class, the threshold with the best F1.

    A class with few objects or no hit takes the one that is best for all classes together.
    """
    shared = _best_threshold(evaluation, default)
    return [
        _best_threshold(own, shared) if own.n_objects >= FEWEST_OBJECTS else shared
        for own in evaluation.by_class.values()
    ]


def _best_threshold(evaluation: Evaluation, otherwise: float) -> float:
    scores, recall, precision = evaluation.curve
    if not recall.any():
        return otherwise
    f1 = 2 * recall * precision / np.maximum(recall + precision, 1e-9)
    f1[:-1][scores[:-1] == scores[1:]] = 0  # no threshold parts equal scores
    last = int(f1.argmax())
    # Halfway to the next score leaves room on both sides.
    below = scores[last + 1] if last + 1 < len(scores) else min(otherwise, scores[last])
    halfway = (scores[last] + below) / 2
    return float(np.floor(halfway * 1e4) / 1e4)  # rounded down, so that the last hit stays one


def _count_objects(scenes: Sequence[Scene]) -> int:
    return sum(int((~scene.difficult).sum()) for scene in scenes)
