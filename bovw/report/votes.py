"""Sentences on where a model's votes come from, read off its heat maps."""

from collections.abc import Sequence

import numpy as np

from bovw.classification.reasons import Mistake
from bovw.support.text import listed

#: Squares of a 3 × 3 grid, in reading order.
_PLACES = [
    *("upper left", "top", "upper right"),
    *("left", "middle", "right"),
    *("lower left", "bottom", "lower right"),
]
#: A ninth of the image is named if it holds this share of the votes.
_CONCENTRATED = 0.2
#: The border is a sixth of each side, and is suspect if it comes this close to the map's peak.
_BORDER, _STRONG = 6, 0.85


def about_votes(mistakes: Sequence[Mistake], is_grey: bool = False) -> str:
    """Where the wrong votes of these mistakes lie, and which kind of channel cast them."""
    heat = np.sum([mistake.heat.clip(0) for mistake in mistakes], axis=0)
    shapes, colour = np.sum([mistake.votes for mistake in mistakes], axis=0)
    shares = heat.reshape(3, len(heat) // 3, 3, -1).sum(axis=(1, 3)).ravel() / (heat.sum() or 1)
    named = [place for place in np.argsort(-shares)[:2] if shares[place] >= _CONCENTRATED]
    where = "are spread over the image"
    if named:
        places = listed([f"the {_PLACES[place]}" for place in named])
        where = f"gather at {places} ({shares[named].sum():.0%} of them)"
    if shapes + colour <= 0:
        return (
            f"The wrong votes {where}. The true class has more, but too few to overcome the "
            "head start that the SVMs' offsets give the winner."
        )
    name = "brightness" if is_grey else "colour"
    return f"The wrong votes {where}{_by_channel(shapes, colour, name)}."


def _by_channel(shapes: float, colour: float, name: str) -> str:
    if not (shapes and colour):
        return ""
    leader, other = ("shape", name) if shapes > colour else (name, "shape")
    if min(shapes, colour) < 0:
        return f"; {leader} misleads, while {other} favours the true class"
    return f", and {leader} gives {max(shapes, colour) / (shapes + colour):.0%} of the lead"


def about_likeness(mistakes: Sequence[Mistake], won: str, true: str) -> str:
    """Whether these images are nearer to a training image of the winner or of their own class."""
    theirs, ours = np.array([mistake.likeness for mistake in mistakes]).round(2).T
    if np.isnan(theirs).any():
        return ""
    if len(mistakes) == 1:
        if theirs[0] > ours[0]:
            return (
                "It is more like that training image than any of its own class "
                f"({theirs[0]:.2f} against {ours[0]:.2f})."
            )
        return (
            f"That training image ({theirs[0]:.2f}) is no closer than the nearest of its own "
            f"class ({ours[0]:.2f})."
        )
    nearer = int((theirs > ours).sum())
    if not nearer:
        return (
            f"Each of the images has a look-alike of its own class that is as close as any of "
            f"{won}, so no single training image is to blame."
        )
    some = "each" if nearer == len(mistakes) else nearer
    verb = "are" if 1 < nearer < len(mistakes) else "is"
    return (
        f"Of the {len(mistakes)} images examined, {some} {verb} nearer to a training image of "
        f"{won} than to any of {true}."
    )


def at_the_border(classes: Sequence[str], class_heat: np.ndarray) -> list[str]:
    """The classes whose evidence peaks at the border, or nearly.

    A share of the total would miss them: few patches are centred there, and they count for less.
    """
    width = class_heat.shape[1] // _BORDER
    rim = class_heat.copy()
    rim[:, width:-width, width:-width] = 0
    peaks = zip(classes, rim.max(axis=(1, 2)), class_heat.max(axis=(1, 2)), strict=True)
    return [name for name, outer, peak in peaks if outer >= _STRONG * peak > 0]


def about_border(names: list[str]) -> str:
    """A warning about the classes that are `at_the_border`."""
    if not names:
        return "No class has its strongest evidence at the border of its images."
    return (
        f"For {listed(names, 20)}, some of the strongest evidence lies at the border, in the outer "
        "sixth of the image. Unless the subject reaches that far, the model has learned a "
        "background, a frame or the blank corners of rotated images, and may fail without them."
    )
