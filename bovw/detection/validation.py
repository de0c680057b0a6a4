"""Choosing the scenes that a detector is validated on."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from bovw.data.annotations import Scene
from bovw.data.copies import Fingerprints
from bovw.data.decode import read_image
from bovw.detection.matching import count_objects

#: More validation scenes would take longer and choose the same thresholds.
MOST_SCENES = 1000
#: A threshold from fewer objects would be mostly chance.
FEWEST_OBJECTS = 5
#: Near copies are held out together, so the share may be exceeded by this factor.
_MOST_EXCESS = 1.5


class ValidationSplit(NamedTuple):
    """The scenes to train on, and those to validate on."""

    training: list[Scene]
    validation: list[Scene]
    #: The validation scenes' positions among all, if they were held out and not given separately.
    held: list[int]

    @classmethod
    def of(cls, scenes: Sequence[Scene], held: Sequence[int]) -> Self:
        """Hold out the scenes at these positions."""
        chosen = set(held)
        rest = [scene for index, scene in enumerate(scenes) if index not in chosen]
        return cls(rest, [scenes[index] for index in held], list(held))


def choose_split(
    scenes: Sequence[Scene],
    given: Sequence[Scene],
    fingerprints: Fingerprints,
    share: float,
    seed: int,
) -> ValidationSplit:
    """Validate on the `given` scenes, or else on a `share` of `scenes`.

    The `fingerprints` of `scenes` keep near copies on one side. There is no validation with a share
    of 0, or with too few objects.
    """
    no_validation = ValidationSplit.of(scenes, [])
    if not share:
        return no_validation
    stride = len(given) // (MOST_SCENES + 1) + 1
    split = ValidationSplit(list(scenes), list(given[::stride]), [])
    if count_objects(scenes) and count_objects(split.validation) < FEWEST_OBJECTS:
        groups = fingerprints.groups(np.zeros(len(scenes), int))
        # Crowded scenes may be the only ones without near copies, so objects are counted too.
        most_objects = max(_MOST_EXCESS * share * count_objects(scenes), 2 * FEWEST_OBJECTS)
        split = ValidationSplit.of(scenes, hold_out(scenes, groups, share, seed, most_objects))
    if count_objects(split.validation) < FEWEST_OBJECTS:
        return no_validation
    for scene in split.validation:  # a damaged one is named now, not after the training
        read_image(scene.path, min_side=1)
    return split


def hold_out(
    scenes: Sequence[Scene],
    groups: np.ndarray,
    share: float,
    seed: int,
    most_objects: float = np.inf,
) -> list[int]:
    """Choose the positions of about a `share` of the scenes, at random.

    Scenes with the same number in `groups` (n,) stay together. No class loses its last training
    scene.
    """
    labels = [{item.label for item in scene.objects if not item.difficult} for scene in scenes]
    if any(scene.is_crop for scene in scenes):
        # Crops have no background, so the scenes without objects must not run out either.
        labels = [own or {""} for own in labels]
    scenes_left = Counter(name for own in labels for name in own)
    members = _members(groups)
    wanted = min(round(share * len(scenes)), MOST_SCENES)
    held: list[int] = []
    for number in np.random.default_rng(seed).permutation(len(members)):
        if len(held) >= wanted:
            break
        group = members[number]
        taken = Counter(name for index in group for name in labels[index])
        n_objects = count_objects([scenes[index] for index in group])
        fits = len(held) + len(group) <= _MOST_EXCESS * wanted and n_objects <= most_objects
        if fits and all(scenes_left[name] > count for name, count in taken.items()):
            held += group
            most_objects -= n_objects
            scenes_left -= taken
    if not any(labels[index] for index in held):
        return []
    return sorted(held)


def _members(groups: np.ndarray) -> list[list[int]]:
    """The positions in each group, in the order of the groups' numbers."""
    positions = defaultdict(list)
    for index, group in enumerate(groups.tolist()):
        positions[group].append(index)
    return [positions[group] for group in sorted(positions)]
