"""Training on all of a user's pictures, and estimating by cross-validation how well that does.

Usually each fold trains a whole new model. The presets that learn channel weights (see weighting/)
reuse the finished model's vocabularies in every fold instead.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from bovw.classification.channels import build_channels
from bovw.classification.duplicates import find_duplicates
from bovw.classification.model import Model
from bovw.classification.settings import Settings, recipe_of
from bovw.classification.training import (
    Fitted,
    calibrate_if_uneven,
    fit,
    score_held_out,
    train_model,
)
from bovw.classification.training_outcome import HeldOut, TrainingOutcome
from bovw.classification.training_set import (
    TrainingSet,
    descriptor_cache,
    group_near_copies,
    read_training_set,
)
from bovw.classification.weighting.kernels import cross_validate_kernels
from bovw.data.dataset import Picture
from bovw.encoding.learning import TooFewDescriptorsError
from bovw.support.progress import shown_by, stage
from bovw.svm.cross_validation import choose_folds, cross_validate
from bovw.svm.settings import FOLDS

#: This many held-out pictures put the estimate within about a percentage point, so the remaining
#: folds are not run.
ENOUGH_HELD_OUT = 500


def train_and_estimate(
    labelled: Sequence[Picture],
    settings: Settings,
    n_folds: int = FOLDS,
    n_jobs: int | None = -1,
    on_trained: Callable[[Model], object] = lambda model: None,
) -> TrainingOutcome:
    """Train a model, and cross-validate it unless `n_folds` is 0.

    The model goes to `on_trained` before the cross-validation starts, so that it can be saved.
    """
    sources = [picture.source for picture in labelled]
    labels = [picture.label for picture in labelled]
    pictures = group_near_copies(read_training_set(sources, labels, settings, n_jobs), n_jobs)

    scores = None
    can_estimate = n_folds > 0 and len(pictures.classes) > 1
    if recipe_of(settings).learns_weights:
        fitted = train_model(pictures, settings, n_jobs)
        model = fitted.model
        on_trained(model)
        if can_estimate:
            scores = _scores_with_shared_vocabularies(pictures, fitted, n_folds, n_jobs)
    else:
        # Only the model is kept, so that its vectors are freed before the folds make their own.
        model = train_model(pictures, settings, n_jobs).model
        on_trained(model)
        if can_estimate:
            scores = _scores_from_new_models(pictures, settings, n_folds, n_jobs)

    hashes = pictures.fingerprints.digests.tolist()
    return TrainingOutcome(
        model=model,
        pictures=labelled,
        groups=pictures.groups,
        duplicates=find_duplicates(labelled, hashes, n_train=len(labelled)),
        held_out=None if scores is None else _held_out(pictures, scores),
    )


def _scores_with_shared_vocabularies(
    pictures: TrainingSet, fitted: Fitted, n_folds: int, n_jobs: int | None
) -> np.ndarray:
    """Held-out scores (N, M) on the model's own vocabularies, which have seen no label."""
    if fitted.channel_kernels:  # the set is small, and each fold learns its own channel weights
        folds = choose_folds(pictures.targets, pictures.groups, n_folds, ENOUGH_HELD_OUT)
        with stage("Cross-validating"):
            return cross_validate_kernels(
                fitted.channel_kernels, fitted.model.settings, folds, n_jobs
            )
    # In a large set, the folds also reuse the channel weights and the calibration. Those were
    # learned from the labels, but they are too few numbers to overfit so many pictures.
    scores = fitted.held_out
    if scores is None or n_folds != FOLDS:
        with stage("Cross-validating"):
            scores = score_held_out(fitted, n_jobs, n_folds, ENOUGH_HELD_OUT)
    return fitted.model.calibration.adjust(scores)


def _scores_from_new_models(
    pictures: TrainingSet, settings: Settings, n_folds: int, n_jobs: int | None
) -> np.ndarray:
    """Held-out scores (N, M) from a whole new model for each fold, with its own vocabularies."""
    folds = choose_folds(pictures.targets, pictures.groups, n_folds, ENOUGH_HELD_OUT)
    shape = len(pictures), len(pictures.classes)

    def score_fold(held: np.ndarray) -> np.ndarray:
        training = replace(pictures.subset(np.flatnonzero(~held)), descriptors=descriptor_cache())
        try:
            fitted = fit(training, build_channels(settings), settings, n_jobs)
        except TooFewDescriptorsError:  # without this fold there are fewer descriptors than words
            return np.full(len(pictures.classes), np.nan)
        finally:
            advance(1)
        sources = [pictures.examples[row].source for row in np.flatnonzero(held).tolist()]
        return calibrate_if_uneven(fitted, n_jobs).model.scores(sources, n_jobs)

    # `advance` moves the progress bar on by a fold. The stages within a fold are not shown.
    with stage("Cross-validating", len(folds)) as advance, shown_by(None):
        return cross_validate(score_fold, folds, shape)


def _held_out(pictures: TrainingSet, scores: np.ndarray) -> HeldOut | None:
    """The pictures that got held-out scores, if any did. A file that is there twice counts once."""
    row_of_file = {}
    for row, file_hash in enumerate(pictures.fingerprints.digests):
        row_of_file[pictures.targets[row], file_hash] = row
    rows = np.array(sorted(row_of_file.values()))
    rows = rows[~np.isnan(scores[rows, 0])]
    if len(rows) == 0:
        return None
    groups = pictures.groups[rows]
    group_sizes = np.bincount(groups)[groups]
    return HeldOut(rows, pictures.targets[rows], scores[rows], weights=1 / group_sizes)
