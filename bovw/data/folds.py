"""The one source of folds, for estimates, calibration and tuning alike."""

import numpy as np


def draw_folds(targets: np.ndarray, groups: np.ndarray, n_folds: int, seed: int = 0) -> np.ndarray:
    """Each sample's fold. A group, such as `Fingerprints.groups` finds, stays whole.

    Each class is dealt out evenly. A fold of -1 marks what can never be held out, because a class
    would be left with nothing to train on.
    """
    _, firsts, members, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    owners, class_sizes = targets[firsts], np.bincount(targets)
    shuffle = np.random.default_rng(seed).random(len(targets))[firsts]
    order = np.lexsort((shuffle, -sizes, owners))
    ranks = np.argsort(order) - np.searchsorted(owners[order], owners)
    starts = class_sizes.cumsum() - class_sizes
    folds = ((ranks + starts[owners]) % n_folds)[members]

    folds_used = np.bincount(np.unique(targets * n_folds + folds) // n_folds)
    is_needed = np.isin(groups, groups[folds_used[targets] == 1])
    return np.where(is_needed, -1, folds)


def even_folds(targets: np.ndarray, groups: np.ndarray, most: int) -> np.ndarray:
    """`draw_folds`, with no more folds than the largest class has groups.

    More would take from some classes only, whose held-out samples then lose to the classes that
    stayed whole: with two pictures a class, every time.
    """
    largest = np.bincount(targets[np.unique(groups, return_index=True)[1]]).max()
    return draw_folds(targets, groups, min(most, int(largest)))


def held_out_sets(
    folds: np.ndarray, targets: np.ndarray, enough: int, groups: np.ndarray
) -> list[np.ndarray]:
    """Masks of the first folds, until a mean over classes is as sure as one of `enough` samples.

    A small class makes that mean unsure, and one that is not tested yet makes it unknown.
    A group counts as one sample.
    """
    testable, masks = np.unique(targets[folds >= 0]), []
    counts, firsts = np.zeros(len(testable)), np.unique(groups, return_index=True)[1]
    for fold in np.unique(folds[folds >= 0]):
        masks.append(folds == fold)
        counts += np.bincount(targets[firsts], masks[-1][firsts], targets.max() + 1)[testable]
        if counts.all() and round(len(counts) ** 2 / (1 / counts).sum()) >= enough:
            break
    return masks
