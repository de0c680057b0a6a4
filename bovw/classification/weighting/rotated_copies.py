"""Training on a rotated copy of each picture as well, where orientation does not matter.

Such copies can help with things that have no upright, but they harm digits: a rotated 6 is a 9. So
the copies are tried by cross-validation first, and the pictures' margins are compared. A margin is
the score of a picture's own class minus its best other score, so below 0 is an error.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bovw.classification.settings import Settings
from bovw.classification.training_set import TrainingSet
from bovw.classification.weighting.findings import share_that_sees
from bovw.classification.weighting.kernels import ChannelKernels
from bovw.classification.weighting.limits import weighting_sample
from bovw.encoding.channel import Channel
from bovw.svm.cross_validation import held_out_scores
from bovw.svm.scores import margins

#: Steps of this many degrees spread any number of copies evenly around the circle.
GOLDEN_ANGLE = 137.5
#: The first copy is rotated too, by this many degrees.
_FIRST_ANGLE = 20
#: A set of more pictures than this gets no copies, since it shows enough angles already.
_MOST_PICTURES = 3000
#: Copies are tried if the channels that see orientation have less than this share of the weight.
_UPRIGHT_SHARE = 0.55
#: Copies may narrow the mean held-out margin by this much.
_NARROWING_ALLOWED = 0.05


def with_rotated_copies(pictures: TrainingSet) -> TrainingSet:
    """The pictures, followed by a copy of each at an angle of its own.

    The copies' black corners also teach the model to overlook such corners.
    """
    copies = [
        example._replace(degrees=_FIRST_ANGLE + GOLDEN_ANGLE * example.number)
        for example in pictures.examples
    ]
    # Each copy has its original's class, weight and group.
    twice = pictures.subset(np.tile(np.arange(len(pictures)), 2))
    return replace(twice, examples=[*pictures.examples, *copies])


def rotation_may_help(
    pictures: TrainingSet, channels: Sequence[Channel], weights: np.ndarray
) -> bool:
    """Whether rotated copies are worth a try, given the channels' learned weights (C,)."""
    return (
        len(pictures.classes) > 1
        and len(pictures) <= _MOST_PICTURES
        and share_that_sees("orientation", channels, weights) < _UPRIGHT_SHARE
    )


def rotation_harms(
    with_copies: ChannelKernels, weights: np.ndarray, settings: Settings, n_jobs: int | None = None
) -> bool:
    """Whether the rotated copies in these kernel matrices make held-out pictures score worse."""
    originals = weighting_sample(with_copies.pictures)
    copies = originals + with_copies.pictures.n_originals
    before = _held_out_margins(with_copies.subset(originals), weights, settings, n_jobs)
    both = with_copies.subset(np.concatenate([originals, copies]))
    after = _held_out_margins(both, weights, settings, n_jobs)
    return is_worse(after, before)


def is_worse(after: np.ndarray, before: np.ndarray) -> bool:
    """Whether the same pictures' margins show more errors than chance would add, or are narrower.

    Counting errors is not enough. A small set may have none even when 6 and 9 are being muddled,
    but its margins still narrow.
    """
    errors_before = (before < 0).sum()
    errors_after = (after < 0).sum()
    # By chance, a count of n errors varies by about √n.
    has_more_errors = errors_after > errors_before + 1 + np.sqrt(errors_before)
    is_narrower = (before - after).sum() > _NARROWING_ALLOWED * len(after)
    return bool(has_more_errors or is_narrower)


def _held_out_margins(
    kernels: ChannelKernels, weights: np.ndarray, settings: Settings, n_jobs: int | None
) -> np.ndarray:
    """The margins of those original pictures that can be held out."""
    problem = kernels.problem(weights, settings, n_jobs)
    scores = held_out_scores(problem, kernels.pictures.groups)
    n_originals = kernels.pictures.n_originals
    own_margins = margins(scores[:n_originals], problem.targets[:n_originals])
    return own_margins[~np.isnan(own_margins)]
