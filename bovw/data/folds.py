"""Dividing samples into folds for cross-validation: for estimates, calibration and tuning alike.

`targets` (n,) has each sample's class, as a number from 0. `groups` (n,) has equal numbers for
samples that must stay in one fold, such as the near copies that `Fingerprints.groups` finds.
"""

import numpy as np


def draw_folds(targets: np.ndarray, groups: np.ndarray, n_folds: int, seed: int = 0) -> np.ndarray:
    """Each sample's fold (n,), stratified by class, with every group kept whole.

    A fold of -1 marks what can never be held out, because a class would be left with nothing to
    train on.
    """
    _, first_samples, group_of_sample, group_sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    group_classes = targets[first_samples]

    # Each class's groups are dealt out like cards: the largest first, and equal ones at random.
    tie_breaks = np.random.default_rng(seed).random(len(targets))[first_samples]
    order = np.lexsort((tie_breaks, -group_sizes, group_classes))
    rank_in_class = np.argsort(order) - np.searchsorted(group_classes[order], group_classes)
    # Each class starts where the one before ended, or the first folds would be the largest.
    class_sizes = np.bincount(targets)
    class_starts = class_sizes.cumsum() - class_sizes
    group_folds = (rank_in_class + class_starts[group_classes]) % n_folds
    folds = group_folds[group_of_sample]

    class_has_fold = np.zeros((len(class_sizes), n_folds), bool)
    class_has_fold[targets, folds] = True
    is_in_one_fold = class_has_fold.sum(axis=1) == 1
    always_trains = np.isin(groups, groups[is_in_one_fold[targets]])
    return np.where(always_trains, -1, folds)


def even_folds(targets: np.ndarray, groups: np.ndarray, most: int) -> np.ndarray:
    """Each sample's fold (n,), with up to `most` folds but no more than any class has groups for.

    More folds than the largest class has groups would take from some classes only, whose held-out
    samples then lose to the classes that stayed whole: with two pictures a class, every time.
    """
    groups_per_class = np.bincount(targets[_first_of_each(groups)])
    return draw_folds(targets, groups, min(most, int(groups_per_class.max())))


def held_out_sets(
    folds: np.ndarray, targets: np.ndarray, enough: int, groups: np.ndarray
) -> list[np.ndarray]:
    """The masks (n,) of as many folds as it takes to test the equivalent of `enough` samples.

    The accuracy is a mean over k classes. With nᵢ tested in class i, that is as sure as a plain
    mean of k² / Σ(1/nᵢ) samples, so a small class needs more folds. A group counts as one sample.
    """
    testable = np.unique(targets[folds >= 0])
    first_samples = _first_of_each(groups)
    tested = np.zeros(len(testable))
    masks = []
    for fold in np.unique(folds[folds >= 0]):
        mask = folds == fold
        masks.append(mask)
        held_out = first_samples[mask[first_samples]]
        tested += np.bincount(targets[held_out], minlength=targets.max() + 1)[testable]
        if tested.all() and round(len(tested) ** 2 / (1 / tested).sum()) >= enough:
            break
    return masks


def _first_of_each(groups: np.ndarray) -> np.ndarray:
    """The position of each group's first sample."""
    return np.unique(groups, return_index=True)[1]
