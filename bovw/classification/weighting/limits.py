"""Keeping the channel weighting, and the vectors that it leads to, small on a large data set."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bovw.classification.training_set import TrainingSet, first_of_each_group
from bovw.encoding.channel import Channel
from bovw.encoding.vectoriser import total_length

#: This many pictures are ample for learning a dozen weights.
MOST_PICTURES = 500
_FEWEST_A_CLASS = 5
#: The limits on all the training vectors together, and on the SVMs' weights.
_VECTOR_BYTES = 9e9
_MODEL_BYTES = 250e6
_BYTES_A_NUMBER = 4


def weighting_sample(pictures: TrainingSet) -> np.ndarray:
    """The positions of the pictures that the weights are learned from.

    In a small set those are all of them. A large set gives distinct pictures of each class, or of
    only some classes if there are very many.
    """
    count = pictures.n_originals
    if count <= MOST_PICTURES:
        return np.arange(count)
    rng = np.random.default_rng(0)
    distinct = rng.permutation(first_of_each_group(pictures.groups))
    classes = rng.permutation(len(pictures.classes))[: MOST_PICTURES // _FEWEST_A_CLASS]
    quota = MOST_PICTURES // len(classes)
    chosen = [distinct[pictures.targets[distinct] == target][:quota] for target in classes]
    return np.sort(np.concatenate(chosen))


def longest_vector(pictures: TrainingSet) -> float:
    """How long a picture's vector may be, given how many pictures and classes there are."""
    bytes_a_vector = min(_VECTOR_BYTES / pictures.n_originals, _MODEL_BYTES / len(pictures.classes))
    return bytes_a_vector / _BYTES_A_NUMBER


def with_fewer_cells(channels: Sequence[Channel], max_length: float) -> Sequence[Channel]:
    """The channels with fewer cells, down to 2 a side, if their vector is far too long.

    It may stay twice as long as `max_length`, since the weighting will drop some channels.
    """
    side = max(max(channel.encoding.cells) for channel in channels)
    while total_length(channels) > 2 * max_length and side > 2:
        side -= 1
        channels = [_with_at_most(channel, side) for channel in channels]
    return channels


def drop_until_short_enough(
    weights: np.ndarray, channels: Sequence[Channel], max_length: float
) -> np.ndarray:
    """The weights (C,), with 0 for the channels that are least worth their length."""
    weights = weights.copy()
    lengths = np.array([channel.length for channel in channels])
    from_least_worth = np.argsort(weights / lengths)
    for number in from_least_worth[:-1]:
        if lengths[weights > 0].sum() > max_length:
            weights[number] = 0
    return weights / weights.sum()


def _with_at_most(channel: Channel, side: int) -> Channel:
    cells = (min(side, max(channel.encoding.cells)),)
    return replace(channel, encoding=replace(channel.encoding, cells=cells))
