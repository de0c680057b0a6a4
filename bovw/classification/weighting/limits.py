"""Limits on time and memory for learning the channels' weights on a large data set.

The weights are learned from a sample of the pictures. If the pictures' vectors would take too much
memory, they are shortened: first by using fewer spatial cells, and then by dropping channels.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bovw.classification.training_set import TrainingSet, first_of_each_group
from bovw.encoding.channel import Channel
from bovw.encoding.vectoriser import total_length

#: This many pictures are ample for learning a dozen weights.
MOST_PICTURES = 500
_FEWEST_PER_CLASS = 5
#: The memory for all the training vectors, and for the linear SVMs, which are one vector a class.
_VECTOR_BYTES = 9e9
_MODEL_BYTES = 250e6
_FLOAT32_BYTES = 4


def weighting_sample(pictures: TrainingSet) -> np.ndarray:
    """The positions of the pictures that the weights are learned from.

    A small set is used whole. From a large set, each class gives up to the same number of pictures,
    without near copies. If there are very many classes, only some of them are used.
    """
    count = pictures.n_originals
    if count <= MOST_PICTURES:
        return np.arange(count)
    rng = np.random.default_rng(0)
    distinct = rng.permutation(first_of_each_group(pictures.groups))
    classes = rng.permutation(len(pictures.classes))[: MOST_PICTURES // _FEWEST_PER_CLASS]
    quota = MOST_PICTURES // len(classes)
    chosen = []
    for target in classes:
        members = distinct[pictures.targets[distinct] == target]
        chosen.append(members[:quota])
    return np.sort(np.concatenate(chosen))


def max_vector_length(pictures: TrainingSet) -> float:
    """How long a picture's vector may be, given how many pictures and classes there are."""
    bytes_per_vector = min(
        _VECTOR_BYTES / pictures.n_originals, _MODEL_BYTES / len(pictures.classes)
    )
    return bytes_per_vector / _FLOAT32_BYTES


def with_fewer_cells(channels: Sequence[Channel], max_length: float) -> Sequence[Channel]:
    """The channels with coarser grids of cells, down to 2 × 2, if their vector is far too long.

    The vector may stay twice as long as `max_length`, since the weighting will drop some channels.
    """
    side = max(max(channel.encoding.cells) for channel in channels)
    while total_length(channels) > 2 * max_length and side > 2:
        side -= 1
        channels = [_with_at_most(channel, side) for channel in channels]
    return channels


def drop_until_short_enough(
    weights: np.ndarray, channels: Sequence[Channel], max_length: float
) -> np.ndarray:
    """The weights (C,), with channels set to 0 until the rest fit into `max_length` entries.

    The channel with the least weight per entry goes first. The one with the most always stays.
    """
    weights = weights.copy()
    lengths = np.array([channel.length for channel in channels])
    worst_first = np.argsort(weights / lengths)
    for number in worst_first[:-1]:
        if lengths[weights > 0].sum() > max_length:
            weights[number] = 0
    return weights / weights.sum()


def _with_at_most(channel: Channel, side: int) -> Channel:
    """The channel with a single grid, of at most `side` × `side` cells."""
    cells = (min(side, max(channel.encoding.cells)),)
    return replace(channel, encoding=replace(channel.encoding, cells=cells))
