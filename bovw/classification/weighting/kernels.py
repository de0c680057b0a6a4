"""Trying channel weights quickly, by keeping a separate kernel matrix for each channel.

A channel is one way to turn a picture into a vector. Its kernel matrix holds the dot product of
every two pictures' vectors. A picture's whole vector is its channels' vectors end to end, each
scaled by the square root of the channel's weight. So the whole kernel matrix is the weighted sum of
the channels' matrices, and any weights can be tried without encoding a picture again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from bovw.classification.settings import Settings, recipe_of
from bovw.classification.training_set import TrainingSet, first_of_each_group
from bovw.classification.weighting.limits import drop_until_short_enough, weighting_sample
from bovw.classification.weighting.weights import learn_weights
from bovw.encoding.channel import Channel
from bovw.support.cache import MEGABYTE, Cache
from bovw.svm.cross_validation import calibrated_scores, cross_validate
from bovw.svm.kernels import Kernel
from bovw.svm.problem import Problem

#: A channel of a single word is just a mean, in which `explain` has no words to show. If only such
#: channels are left, the first channel with a real vocabulary gets this weight.
_LEAST_WEIGHT_FOR_WORDS = 0.01


@dataclass(frozen=True)
class ChannelKernels:
    """The kernel matrices of N pictures in C channels, before any weighting."""

    pictures: TrainingSet
    #: The channels, with the weights that their recipe gave them.
    channels: Sequence[Channel]
    #: A matrix (N, N) for each channel. They are large, so they are shared and never changed.
    matrices: Sequence[np.ndarray]
    #: Channels are dropped until a picture's vector is no longer than this.
    max_length: float
    #: Channel weights that were learned before. The key lists the pictures that they came from.
    learned: Cache = field(default_factory=partial(Cache, MEGABYTE))

    @property
    def recipe_weights(self) -> np.ndarray:
        """The weights (C,) that the recipe gave the channels."""
        return np.array([channel.weight for channel in self.channels])

    def subset(self, rows: np.ndarray) -> Self:
        """The kernel matrices of the pictures at these positions."""
        matrices = [matrix[np.ix_(rows, rows)] for matrix in self.matrices]
        return replace(self, pictures=self.pictures.subset(rows), matrices=matrices)

    def problem(
        self, weights: np.ndarray, settings: Settings, n_jobs: int | None = None
    ) -> Problem:
        """The SVMs' problem when the channels have these weights (C,)."""
        weighted_sum = np.zeros_like(self.matrices[0])
        for weight, matrix in zip(weights, self.matrices, strict=True):
            weighted_sum += weight * matrix
        # A sample of the pictures may lack some classes, so the classes are numbered anew.
        _, targets = np.unique(self.pictures.targets, return_inverse=True)
        return Problem(
            gram=Kernel.of(settings).from_base(weighted_sum),
            targets=targets,
            weights=self.pictures.weights,  # of the pictures, not of the channels
            settings=settings,
            n_jobs=n_jobs,
        )


def learn_channel_weights(kernels: ChannelKernels, held: np.ndarray | None = None) -> np.ndarray:
    """The channels' weights (C,), learned without the pictures under the mask `held`."""
    pictures = kernels.pictures
    rows = weighting_sample(pictures)
    if held is not None:
        rows = rows[~held[rows]]
    # Keep one of each group of near copies. Leaving a picture out is no test if its copy stays in.
    rows = rows[first_of_each_group(pictures.groups[rows])]

    def learn() -> np.ndarray:
        matrices = np.array(kernels.subset(rows).matrices)
        weights = learn_weights(matrices, pictures.targets[rows], kernels.recipe_weights)
        has_words = np.array([channel.encoding.words > 1 for channel in kernels.channels])
        if not weights[has_words].any():
            weights[has_words.argmax()] = _LEAST_WEIGHT_FOR_WORDS
        return drop_until_short_enough(weights, kernels.channels, kernels.max_length)

    picture_numbers = tuple(pictures.examples[row].number for row in rows)
    return kernels.learned.get(picture_numbers, learn)


def cross_validate_kernels(
    kernels: ChannelKernels,
    settings: Settings,
    folds: Sequence[np.ndarray],
    n_jobs: int | None = None,
) -> np.ndarray:
    """The held-out scores (N, M) of the model that these settings train, or NaN outside the folds.

    Each fold learns its own channel weights and calibration, as training does. A fold is a mask
    (N,) over the pictures. Rotated copies are held out with their originals, and get no scores.
    """
    pictures = kernels.pictures
    fixed_problem = None
    if not recipe_of(settings).learns_weights:
        fixed_problem = kernels.problem(kernels.recipe_weights, settings, n_jobs)

    def score_fold(held: np.ndarray) -> np.ndarray:
        problem = fixed_problem
        if problem is None:
            problem = kernels.problem(learn_channel_weights(kernels, held), settings, n_jobs)
        # Rotated copies follow the originals in the same order, so the mask is repeated for them.
        held_with_copies = np.tile(held, len(pictures) // len(held))
        scores = calibrated_scores(problem, pictures.groups, held_with_copies)
        return scores[: held.sum()]  # those of the originals

    return cross_validate(score_fold, folds, (pictures.n_originals, len(pictures.classes)))
