"""How the tuning pictures are divided: into folds, and separately into two halves.

Learning a vocabulary for every fold would be slow. Instead each half of the pictures learns one
vocabulary, which encodes them all. A held-out picture is scored under the other half's vocabulary,
so it has not shaped the words that judge it, and a fold costs only its SVMs.
"""

from dataclasses import dataclass

import numpy as np

from bovw.data.folds import draw_folds
from bovw.support.errors import InputError


@dataclass(frozen=True)
class CvSplits:
    """The cross-validation splits of N pictures."""

    #: Each picture's class (N,), and its group of near copies (N,).
    targets: np.ndarray
    groups: np.ndarray
    #: Masks (repeats, folds, N) of the pictures that each fold holds out.
    held: np.ndarray
    #: Masks (2, N) of the pictures that each of the two vocabularies is learned from.
    halves: np.ndarray


def draw_cv_splits(targets: np.ndarray, groups: np.ndarray, n_folds: int, repeats: int) -> CvSplits:
    """Deal out each class evenly, with every group of near copies in one fold and in one half."""
    # Each picture's fold in each repeat (repeats, N), or -1 if it cannot be held out.
    fold_numbers = np.array([draw_folds(targets, groups, n_folds, seed) for seed in range(repeats)])
    used_numbers = np.unique(fold_numbers[fold_numbers >= 0])
    is_in_second_half = draw_folds(targets, groups, 2) == 1
    if len(used_numbers) < 2 or not is_in_second_half.any():
        raise InputError("Tuning needs a class with two or more different pictures; add some.")
    # (repeats, 1, N) against (folds, 1) gives (repeats, folds, N).
    held = fold_numbers[:, None] == used_numbers[:, None]
    # A picture that is never held out can help both vocabularies.
    is_never_held = (fold_numbers < 0).all(axis=0)
    halves = np.array([~is_in_second_half, is_in_second_half]) | is_never_held
    return CvSplits(targets, groups, held, halves)
