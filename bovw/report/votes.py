"""The report's sentences on where a model's votes come from, which are read off its heat maps.

A patch's vote is what that patch adds to a class's SVM score, and a heat map shows the votes over
the picture (classification/explain.py). In a mistake, the winner is the class that was wrongly
predicted. The wrong votes are those that favour the winner over the true class.
"""

from collections.abc import Sequence

import numpy as np

from bovw.classification.reasons import Mistake
from bovw.support.text import listed

#: The ninths of a picture, in reading order.
_PLACES = [
    *("upper left", "top", "upper right"),
    *("left", "middle", "right"),
    *("lower left", "bottom", "lower right"),
]
#: A sentence names the ninths that hold at least this share of the votes, but at most two of them.
_CONCENTRATED = 0.2
_MOST_PLACES = 2
#: The border reaches in from each edge by the map's side divided by this.
_STRIPS = 6
#: The border is suspect if its evidence reaches this share of the map's peak.
_STRONG = 0.85


def about_mistakes(mistakes: Sequence[Mistake], *, winner: str, true: str, is_grey: bool) -> str:
    """Sentences on why pictures of the class `true` were taken for the class `winner`."""
    votes = about_votes(mistakes, is_grey=is_grey)
    return f"{votes} {about_similarity(mistakes, winner, true)}"


def about_votes(mistakes: Sequence[Mistake], *, is_grey: bool = False) -> str:
    """A sentence on where these mistakes' wrong votes lie, and if shape or colour cast them."""
    where = _where_votes_lie(np.sum([mistake.heat.clip(0) for mistake in mistakes], axis=0))
    shape = sum(mistake.shape_votes for mistake in mistakes)
    colour = sum(mistake.colour_votes for mistake in mistakes)
    if shape + colour <= 0:
        return (
            f"The wrong votes {where}. The true class has more, but too few to overcome the "
            "head start that the SVMs' offsets give the winner."
        )
    if shape == 0 or colour == 0:  # the model has only one kind of channel
        return f"The wrong votes {where}."

    colour_name = "brightness" if is_grey else "colour"
    if shape > colour:
        leader, other = "shape", colour_name
    else:
        leader, other = colour_name, "shape"
    if min(shape, colour) < 0:
        return f"The wrong votes {where}; {leader} misleads, while {other} favours the true class."
    share = max(shape, colour) / (shape + colour)
    return f"The wrong votes {where}, and {leader} gives {share:.0%} of the lead."


def _where_votes_lie(heat: np.ndarray) -> str:
    """The words that follow "The wrong votes", for a map that has no negative entries."""
    height, width = heat.shape
    by_ninth = heat.reshape(3, height // 3, 3, width // 3).sum(axis=(1, 3)).ravel()
    shares = by_ninth / (heat.sum() or 1)
    fullest = np.argsort(-shares)[:_MOST_PLACES]
    named = [place for place in fullest if shares[place] >= _CONCENTRATED]
    if not named:
        return "are spread over the picture"
    places = listed([f"the {_PLACES[place]}" for place in named])
    return f"gather at {places} ({shares[named].sum():.0%} of them)"


def about_similarity(mistakes: Sequence[Mistake], winner: str, true: str) -> str:
    """A sentence on whether the winner or the true class has the more similar training picture.

    It is empty if the training pictures are not known.
    """
    to_winner, to_true = np.array([mistake.similarity for mistake in mistakes]).round(2).T
    if np.isnan(to_winner).any():
        return ""
    n_nearer = np.count_nonzero(to_winner > to_true)
    if len(mistakes) == 1:
        if n_nearer:
            return (
                "It is more like that training picture than any of its own class "
                f"({to_winner[0]:.2f} against {to_true[0]:.2f})."
            )
        return (
            f"That training picture ({to_winner[0]:.2f}) is no closer than the nearest of its own "
            f"class ({to_true[0]:.2f})."
        )

    if n_nearer == 0:
        return (
            "Each of the pictures has a look-alike of its own class that is as close as any of "
            f"{winner}, so no single training picture is to blame."
        )
    if n_nearer == len(mistakes):
        how_many = "each is"
    elif n_nearer == 1:
        how_many = "1 is"
    else:
        how_many = f"{n_nearer} are"
    return (
        f"Of the {len(mistakes)} pictures examined, {how_many} nearer to a training picture of "
        f"{winner} than to any of {true}."
    )


def at_the_border(classes: Sequence[str], class_heat: np.ndarray) -> list[str]:
    """The classes whose heat map (M, side, side) peaks at the border, or nearly so.

    Such a class may have been learned from its background. The test is on the border's peak and
    not its sum, since few patches are centred at the border, and those count for less.
    """
    names = []
    for name, heat in zip(classes, class_heat, strict=True):
        width = len(heat) // _STRIPS
        border = heat.copy()
        border[width:-width, width:-width] = 0
        if heat.max() > 0 and border.max() >= _STRONG * heat.max():
            names.append(name)
    return names


def about_border(names: list[str]) -> str:
    """A warning about the classes whose evidence lies at the border, or that there are none."""
    if not names:
        return "No class has its strongest evidence at the border of its pictures."
    return (
        f"For {listed(names, most=20)}, some of the strongest evidence lies at the border, in the "
        "outer sixth of the picture. Unless the subject reaches that far, the model has learned a "
        "background, a frame or the blank corners of rotated pictures, and may fail without them."
    )
