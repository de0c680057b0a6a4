"""Dividing each class into training and test pictures."""

import zlib
from collections import Counter
from dataclasses import dataclass

import numpy as np

from bovw.data.dataset import Picture
from bovw.support.errors import InputError

#: By default, this many pictures of each class are trained on, and as many again are tested.
DEFAULT_COUNT = 20


@dataclass(frozen=True)
class Split:
    """Training and test pictures. `classes` is in the order that the user gave."""

    classes: list[str]
    train: list[Picture]
    test: list[Picture]
    seed: int | None = None

    def counts(self) -> dict[str, tuple[int, int]]:
        """How many training and test pictures each class has."""
        train = Counter(picture.label for picture in self.train)
        test = Counter(picture.label for picture in self.test)
        return {name: (train[name], test[name]) for name in self.classes}


def split_classes(
    pictures: dict[str, list[Picture]],
    n_train: int | None = None,
    n_test: int | None = None,
    seed: int | None = None,
    held: dict[str, list[Picture]] | None = None,
) -> Split:
    """Train on each class's first `n_train` pictures and test on the next `n_test`, 20 by default.

    With a seed each class is shuffled first, in a way that the other classes do not affect.
    Unless `n_train` is given, a class of under 30 trains on two thirds of its pictures. If the data
    set has test pictures of its own, pass them as `held`, and only those are tested.
    """
    train = []
    test = []
    for name in sorted(pictures):  # the order in which classes are listed must not matter
        members = _ordered(pictures[name], name, seed)
        if held is None:
            cut = _training_count(name, len(members), n_train)
            rest = members[cut:]
        else:
            cut = n_train or DEFAULT_COUNT
            rest = _ordered(held.get(name, []), name, seed)
        train += members[:cut]
        test += rest[: n_test or DEFAULT_COUNT]
    if not test:
        raise InputError("The test split has no pictures of these classes; check its folders.")
    return Split(list(pictures), train, test, seed)


def _ordered(members: list[Picture], name: str, seed: int | None) -> list[Picture]:
    """One class's pictures, shuffled by the seed and the class's name if there is a seed."""
    if seed is None:
        return members
    name_hash = zlib.crc32(ascii(name).encode())  # Python's own `hash` differs between runs
    rng = np.random.default_rng([seed, name_hash])
    return [members[index] for index in rng.permutation(len(members))]


def _training_count(name: str, available: int, wanted: int | None) -> int:
    if available < 2:
        raise InputError(f"Class {name} has one picture; it needs one to train and one to test.")
    if wanted is None:
        return min(DEFAULT_COUNT, round(available * 2 / 3))
    if wanted >= available:
        raise InputError(
            f"Class {name} has {available} pictures, so training on {wanted} leaves none to test; "
            f"use --train {available - 1} or less."
        )
    return wanted
