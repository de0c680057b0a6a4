"""Choosing the scenes that a detector is validated on.

Validation scenes are not trained on at first, so they show how the detector does on new pictures.
They choose its thresholds. A data set may come with them; otherwise some training scenes are held
out. Near copies of a picture (`data/copies.py`) are held out together, or the test would be unfair.
"""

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
    #: The positions of the scenes that were held out. Empty if validation scenes were given.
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
    """Validate on the `given` scenes, or on a `share` of `scenes` if those have too few objects.

    `fingerprints` are those of `scenes`, and show which are near copies. There is no validation
    with a share of 0, or with too few objects.
    """
    no_validation = ValidationSplit.of(scenes, [])
    if not share:
        return no_validation
    stride = len(given) // (MOST_SCENES + 1) + 1  # thins them out to about MOST_SCENES at most
    split = ValidationSplit(list(scenes), list(given[::stride]), [])
    if count_objects(scenes) and count_objects(split.validation) < FEWEST_OBJECTS:
        groups = fingerprints.groups(np.zeros(len(scenes), int))  # all scenes as one class
        # A few crowded scenes may hold most of the objects, so their number has a limit too.
        most_objects = max(_MOST_EXCESS * share * count_objects(scenes), 2 * FEWEST_OBJECTS)
        split = ValidationSplit.of(scenes, hold_out(scenes, groups, share, seed, most_objects))
    if count_objects(split.validation) < FEWEST_OBJECTS:
        return no_validation
    _require_readable(split.validation)
    return split


def _require_readable(scenes: Sequence[Scene]) -> None:
    """Raise the error for a damaged picture now, and not after the training."""
    for scene in scenes:
        read_image(scene.path, min_side=1)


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
        # A crop is an object cut out, with no background. Training then needs some scenes without
        # objects too, so those count as a class named "".
        labels = [names or {""} for names in labels]
    scenes_left = Counter(name for names in labels for name in names)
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
