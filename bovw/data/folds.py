"""Dividing samples into folds for cross-validation: for estimates, calibration and tuning alike.

`targets` (n,) has each sample's class, as a number from 0. `groups` (n,) has equal numbers for
samples that must stay in one fold, such as the near copies that `Fingerprints.groups` finds.
"""

import numpy as np


def draw_folds(targets: np.ndarray, groups: np.ndarray, n_folds: int, seed: int = 0) -> np.ndarray:
    """Each sample's fold (n,), with each class spread over the folds and every group kept whole.

    A sample gets the fold -1 if it must always be trained on, because holding out its group would
    leave a class with nothing to train on.
    """
    _, first_samples, group_of_sample, group_sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    group_classes = targets[first_samples]

    # Each class's groups are dealt out like cards: the largest first, and equal ones at random.
    tie_breaks = np.random.default_rng(seed).random(len(targets))[first_samples]
    order = np.lexsort((tie_breaks, -group_sizes, group_classes))  # the last key sorts first
    rank = np.argsort(order)
    first_rank_of_class = np.searchsorted(group_classes[order], group_classes)
    rank_in_class = rank - first_rank_of_class
    # Each class starts where the one before ended, or the first folds would be the largest.
    class_sizes = np.bincount(targets)
    class_starts = class_sizes.cumsum() - class_sizes
    group_folds = (rank_in_class + class_starts[group_classes]) % n_folds
    folds = group_folds[group_of_sample]

    class_has_fold = np.zeros((len(class_sizes), n_folds), bool)
    class_has_fold[targets, folds] = True
    class_is_in_one_fold = class_has_fold.sum(axis=1) == 1
    needed_groups = groups[class_is_in_one_fold[targets]]
    always_trains = np.isin(groups, needed_groups)
    return np.where(always_trains, -1, folds)


def even_folds(targets: np.ndarray, groups: np.ndarray, most: int) -> np.ndarray:
    """Each sample's fold (n,), with `most` folds, or fewer if no class has that many groups.

    With more folds than that, each fold would hold out samples of only some classes. Those classes
    would have less to train on than the rest, and the classifier would be biased against them.
    """
    groups_per_class = np.bincount(targets[_first_of_each(groups)])
    return draw_folds(targets, groups, min(most, int(groups_per_class.max())))


def held_out_sets(
    folds: np.ndarray, targets: np.ndarray, enough: int, groups: np.ndarray
) -> list[np.ndarray]:
    """The masks (n,) of as many folds as it takes to test the equivalent of `enough` samples.

    The accuracy is the mean of k classes' accuracies. With nᵢ samples tested in class i, it has the
    same variance as a plain mean over k² / Σ(1/nᵢ) samples. So a small class calls for more folds.
    A group counts as one sample.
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
        if tested.all():
            equivalent_samples = len(tested) ** 2 / (1 / tested).sum()
            if round(equivalent_samples) >= enough:
                break
    return masks


def _first_of_each(groups: np.ndarray) -> np.ndarray:
    """The position of each group's first sample."""
    return np.unique(groups, return_index=True)[1]
