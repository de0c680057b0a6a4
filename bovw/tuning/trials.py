"""Trials. A trial is one choice of settings, whose error is found by cross-validation.

A trial scores the model that training would make of its settings. It weighs the channels, tries
rotated copies and calibrates with the same functions, but on kernel matrices that trials share.
A kernel matrix holds the similarity of every two pictures, which is all that an SVM needs.

Each trial is run as two half-trials. One learns its vocabularies from the first half of the
pictures and counts the mistakes in the second half, and the other does the reverse. cv_splits.py
says why.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np

from bovw.classification.channels import build_channels
from bovw.classification.settings import Settings, recipe_of
from bovw.classification.training_set import TrainingSet
from bovw.classification.weighting.kernels import (
    ChannelKernels,
    cross_validate_kernels,
    learn_channel_weights,
)
from bovw.classification.weighting.limits import max_vector_length, with_fewer_cells
from bovw.classification.weighting.rotated_copies import (
    rotation_harms,
    rotation_may_help,
    with_rotated_copies,
)
from bovw.encoding.channel import Channel
from bovw.encoding.learning import TooFewDescriptorsError, Vocabularies
from bovw.encoding.vectoriser import Vectoriser
from bovw.support.cache import Cache
from bovw.support.parallel import parallel_map
from bovw.svm.kernels import Kernel
from bovw.tuning.cv_splits import CvSplits
from bovw.tuning.grouping import grouped, vocabulary_key
from bovw.tuning.kernel_matrices import MatrixKey, kernel_matrices, vocabularies_of_halves
from bovw.tuning.outcome import Trial
from bovw.tuning.timing import cpu_seconds, median_seconds


@dataclass(frozen=True)
class TrialData:
    """The tuning pictures, resized for trials that share their descriptors."""

    pictures: TrainingSet
    splits: CvSplits
    network_cache: Cache
    #: The CPU time to describe one picture.
    describing_seconds: float


@dataclass(frozen=True)
class _HalfTrial:
    """A trial under the vocabularies of one half of the pictures. It scores the other half."""

    settings: Settings
    channels: Sequence[Channel]
    half: int

    def matrix_keys(self) -> list[MatrixKey]:
        base = Kernel.of(self.settings).base
        return [MatrixKey(self.half, channel.vector_key, base) for channel in self.channels]


@dataclass(frozen=True)
class _Prepared:
    """A half-trial with its kernel matrices, and the CPU time that those took."""

    task: _HalfTrial
    kernels: ChannelKernels
    matrix_seconds: float


def run_trials(
    trials: list[Settings], data: TrialData, cache: Cache, n_jobs: int | None
) -> list[Trial]:
    """Cross-validate trials that share descriptors, in one pass over the pictures.

    A trial's errors are NaN if it asks for more words than a half of the pictures has descriptors.
    """
    pictures = data.pictures
    tasks = [
        _HalfTrial(settings, _channels_to_train(settings, data), half)
        for settings in trials
        for half in (0, 1)
    ]
    channels = [channel for task in tasks for channel in task.channels]
    try:
        vocabularies = vocabularies_of_halves(pictures, data.splits.halves, channels, cache, n_jobs)
    except TooFewDescriptorsError:
        return _run_those_that_can(trials, data, cache, n_jobs)

    prepared = _with_kernels(tasks, pictures, vocabularies, cache, n_jobs)
    prepared = _with_copies_where_they_help(prepared, pictures, vocabularies, cache, n_jobs)

    def score(half_trial: _Prepared) -> tuple[np.ndarray, float]:
        n_wrong = _count_mistakes(half_trial, data.splits)
        return n_wrong, _seconds(half_trial, data, vocabularies[half_trial.task.half])

    outcomes = list(parallel_map(score, prepared, n_jobs))
    # `held` (repeats, folds, N) marks the pictures that each fold holds out.
    fold_sizes = data.splits.held.sum(axis=2)
    finished = []
    # The two halves of each trial are neighbours in the list.
    for settings, (first, second) in zip(trials, batched(outcomes, 2, strict=True), strict=True):
        first_wrong, first_seconds = first
        second_wrong, second_seconds = second
        fold_errors = (first_wrong + second_wrong) / fold_sizes
        mean_seconds = (first_seconds + second_seconds) / 2
        finished.append(Trial(settings, fold_errors, milliseconds=round(1000 * mean_seconds, 2)))
    return finished


def _channels_to_train(settings: Settings, data: TrialData) -> Sequence[Channel]:
    channels = build_channels(settings, data.network_cache)
    if recipe_of(settings).learns_weights:  # on a large set, training coarsens the spatial grids
        return with_fewer_cells(channels, max_vector_length(data.pictures))
    return channels


def _run_those_that_can(
    trials: list[Settings], data: TrialData, cache: Cache, n_jobs: int | None
) -> list[Trial]:
    """Run each vocabulary's trials apart, so that one with too many words spoils no other."""
    groups = grouped(trials, vocabulary_key)
    if len(groups) == 1:
        unknown_errors = np.full(data.splits.held.shape[:2], np.nan)
        return [Trial(settings, unknown_errors) for settings in trials]
    finished = []
    for group in groups:
        finished += run_trials(group, data, cache, n_jobs)
    return finished


def _with_kernels(
    tasks: list[_HalfTrial],
    pictures: TrainingSet,
    vocabularies: list[Vocabularies],
    cache: Cache,
    n_jobs: int | None,
) -> list[_Prepared]:
    """Give each half-trial its kernel matrices. Those with the same channels share them."""
    wanted: dict[MatrixKey, Channel] = {}
    for task in tasks:
        wanted |= dict(zip(task.matrix_keys(), task.channels, strict=True))
    matrices = kernel_matrices(pictures, wanted, vocabularies, cache, n_jobs)

    shared: dict[Hashable, ChannelKernels] = {}
    prepared = []
    for task in tasks:
        matrix_keys = task.matrix_keys()
        task_matrices = [matrices[key] for key in matrix_keys]
        weights = [channel.weight for channel in task.channels]
        key = (*matrix_keys, *weights)
        if key not in shared:
            arrays = [each.matrix for each in task_matrices]
            shared[key] = ChannelKernels(
                pictures, task.channels, arrays, max_vector_length(pictures)
            )
        seconds = sum(each.seconds for each in task_matrices)
        prepared.append(_Prepared(task, shared[key], seconds))
    return prepared


def _with_copies_where_they_help(
    prepared: list[_Prepared],
    pictures: TrainingSet,
    vocabularies: list[Vocabularies],
    cache: Cache,
    n_jobs: int | None,
) -> list[_Prepared]:
    """Add rotated copies to the half-trials whose model would be trained on them."""
    chosen = list(prepared)
    for half in (0, 1):  # one half at a time, since the copies double the vectors in memory
        weights = {}  # the channel weights of each half-trial that may gain, by its position
        for number, half_trial in enumerate(prepared):
            task = half_trial.task
            if task.half == half and recipe_of(task.settings).learns_weights:
                learned = learn_channel_weights(half_trial.kernels)
                if rotation_may_help(pictures, task.channels, learned):
                    weights[number] = learned
        if not weights:
            continue
        tasks = [prepared[number].task for number in weights]
        doubled = _with_kernels(tasks, with_rotated_copies(pictures), vocabularies, cache, n_jobs)
        for number, with_copies in zip(weights, doubled, strict=True):
            if not rotation_harms(with_copies.kernels, weights[number], with_copies.task.settings):
                chosen[number] = with_copies
    return chosen


def _count_mistakes(half_trial: _Prepared, splits: CvSplits) -> np.ndarray:
    """How many pictures of the other half each fold gets wrong (repeats, folds)."""
    is_scored = ~splits.halves[half_trial.task.half]
    n_wrong = []
    for folds in splits.held:
        scores = cross_validate_kernels(half_trial.kernels, half_trial.task.settings, list(folds))
        is_wrong = scores.argmax(axis=1) != splits.targets
        n_wrong.append((folds & is_scored & is_wrong).sum(axis=1))
    return np.array(n_wrong)


def _seconds(half_trial: _Prepared, data: TrialData, vocabularies: Vocabularies) -> float:
    """The CPU time to describe, encode and train on one picture, with its rotated copy if any."""
    pictures = data.pictures
    kernels = half_trial.kernels
    vectoriser = Vectoriser(pictures.preprocessing, kernels.channels, vocabularies)

    def encode(row: int) -> np.ndarray:
        return vectoriser.vector(pictures.describe_and_keep(row, kernels.channels))

    describing_and_encoding = data.describing_seconds + median_seconds(encode, len(pictures))
    n_with_copies = len(kernels.pictures)
    problem = kernels.problem(kernels.recipe_weights, half_trial.task.settings)
    training = half_trial.matrix_seconds + cpu_seconds(problem.solve)
    return (describing_and_encoding * n_with_copies + training) / len(pictures)
