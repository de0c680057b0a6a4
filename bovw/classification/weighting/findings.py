"""Saying in words what the channels' learned weights tell about the pictures."""

from collections.abc import Sequence

import numpy as np

from bovw.classification.training_set import TrainingSet, first_of_each_group
from bovw.data.pixels import is_grey
from bovw.encoding.channel import Channel
from bovw.support.text import listed

#: An aspect of the pictures matters if the channels that see it have this share of the weight.
_LEAST_SHARE_TO_MATTER = {"colour": 0.13, "texture": 0.3, "position": 0.4, "orientation": 0.5}
#: One picture in this many is looked at, to tell whether the set is grey.
_GREY_CHECK_STEP = 10


def share_that_sees(aspect: str, channels: Sequence[Channel], weights: np.ndarray) -> float:
    """The total weight of the channels that see an aspect of pictures, such as "colour"."""
    pairs = zip(channels, weights, strict=True)
    return sum(weight for channel, weight in pairs if aspect in channel.sees())


def findings_in_words(
    channels: Sequence[Channel], weights: np.ndarray, *, is_grey: bool, rotation_harms: bool | None
) -> str:
    """What matters, such as "colour and texture matter; position and orientation do not".

    `rotation_harms` says whether training on rotated copies made the model worse, which shows that
    orientation matters. It is None if no copies were tried.
    """
    matters = {
        aspect: share_that_sees(aspect, channels, weights) >= least
        for aspect, least in _LEAST_SHARE_TO_MATTER.items()
    }
    if rotation_harms is not None:
        matters["orientation"] = rotation_harms
    if not any(matters.values()):
        matters["texture"] = True  # what is left when nothing else matters

    important = []
    unimportant = []
    for aspect in matters:
        name = "brightness" if aspect == "colour" and is_grey else aspect
        if matters[aspect]:
            important.append(name)
        else:
            unimportant.append(name)
    text = f"{listed(important)} {'matters' if len(important) == 1 else 'matter'}"
    if unimportant:
        text += f"; {listed(unimportant)} {'does' if len(unimportant) == 1 else 'do'} not"
    return text


def can_show_what_matters(pictures: TrainingSet) -> bool:
    """Whether two classes have two distinct pictures each, without which no weight is learned."""
    distinct_by_class = np.bincount(pictures.targets[first_of_each_group(pictures.groups)])
    return bool((distinct_by_class >= 2).sum() >= 2)


def looks_grey(pictures: TrainingSet) -> bool:
    """Whether the pictures have no colour, as far as a sample of them shows."""
    rows = range(0, len(pictures), _GREY_CHECK_STEP)
    return all(is_grey(pictures.image(row)) for row in rows)
