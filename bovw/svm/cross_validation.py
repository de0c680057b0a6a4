"""Cross-validation: scoring each sample with SVMs that were trained without it.

The samples are divided into folds. Each fold in turn is held out, and is scored by SVMs that are
trained on the rest. The kernel matrix is computed only once, so a fold costs just its SVMs. The
accuracy estimate, calibration, rotated copies and tuning all go through `cross_validate`.

There are N samples of M classes, and `targets` (N,) has each sample's class. Pictures that are near
copies have equal numbers in `groups` (N,). They share a fold, or one would give the other away.
"""

from collections.abc import Callable, Sequence

import numpy as np

from bovw.data.folds import even_folds, held_out_sets
from bovw.svm.calibration import is_uneven, learn_calibration
from bovw.svm.problem import Problem
from bovw.svm.settings import FOLDS

#: This many held-out samples are ample for the two numbers that calibration.py fits.
ENOUGH_TO_CALIBRATE = 1000


def cross_validate(
    score_fold: Callable[[np.ndarray], np.ndarray],
    folds: Sequence[np.ndarray],
    shape: tuple[int, int],
) -> np.ndarray:
    """The held-out scores, of this `shape` (N, M). A sample that is in no fold gets NaN.

    Each fold is a mask (N,) of the samples that it holds out. `score_fold` trains on the other
    samples, and returns the scores of those under the mask.
    """
    scores = np.full(shape, np.nan)
    for held in folds:
        scores[held] = score_fold(held)
    return scores


def choose_folds(
    targets: np.ndarray, groups: np.ndarray, n_folds: int, enough: int
) -> list[np.ndarray]:
    """A mask (N,) for each fold, of the samples that it holds out.

    The later folds are left out if the earlier ones already hold `enough` samples.
    """
    fold_numbers = even_folds(targets, groups, n_folds)
    return held_out_sets(fold_numbers, targets, enough, groups)


def held_out_scores(
    problem: Problem, groups: np.ndarray, n_folds: int = FOLDS, enough: int = ENOUGH_TO_CALIBRATE
) -> np.ndarray:
    """The held-out scores (N, M), uncalibrated. Samples of weight 0 take no part, and get NaN."""
    is_used = problem.weights > 0
    folds = []
    for held in choose_folds(problem.targets[is_used], groups[is_used], n_folds, enough):
        among_all = np.zeros(len(is_used), bool)
        among_all[is_used] = held
        folds.append(among_all)
    return cross_validate(problem.scores, folds, problem.score_shape)


def calibrated_scores(problem: Problem, groups: np.ndarray, held: np.ndarray) -> np.ndarray:
    """The scores (held, M) of one fold, adjusted for unequal classes as a trained model's are.

    The adjustment is learned from the other samples alone, by a cross-validation among those.
    """
    scores = problem.scores(held)
    training_targets = problem.targets[~held]
    if not is_uneven(training_targets):
        return scores
    inner_scores = held_out_scores(problem.without(held), groups)
    return learn_calibration(inner_scores[~held], training_targets).adjust(scores)
