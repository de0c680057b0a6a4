"""Drawing heat maps of votes, in orange for a class and in purple against it.

A patch's vote is what that patch adds to a class's SVM score (classification/explain.py).
"""

import cv2
import numpy as np
from matplotlib import colormaps

from bovw.report.drawing import NotebookFigure, house_style
from bovw.support.text import shortened

_COLOURS = "PuOr_r"
#: A tint goes this far from the middle of the colour scale, whose very ends are nearly black.
_STRONGEST_TINT = 0.45
#: A picture under a tint is lightened until black has this grey level, or the tint would not show.
_DARKEST_GREY = 130
#: A figure's height follows the picture's, within these shares of its width.
_ASPECT_LIMITS = (0.4, 1.4)
_LONGEST_TITLE = 62


def tinted(heat: np.ndarray, picture: np.ndarray | None = None) -> np.ndarray:
    """A heat map (h, w) in RGB, stretched over a grey copy of an RGB picture if there is one."""
    background: np.ndarray | int = 255
    if picture is not None:
        height, width = picture.shape[:2]
        heat = cv2.resize(heat, (width, height), interpolation=cv2.INTER_CUBIC)
        grey = picture.mean(axis=2, keepdims=True)
        background = _DARKEST_GREY + grey * (255 - _DARKEST_GREY) / 255
    place_on_scale = 0.5 + _STRONGEST_TINT * heat / _peak(heat)  # from 0 to 1, and 0.5 is neutral
    rgba = colormaps[_COLOURS](place_on_scale)
    return (rgba[..., :3] * background).astype(np.uint8)


class HeatFigure(NotebookFigure):
    """A figure of a picture beside its heat map."""

    #: The map (height, width), which is above 0 for the class and below 0 against it.
    votes: np.ndarray


@house_style()
def heat_figure(
    picture: np.ndarray, heat: np.ndarray, left_title: str, right_title: str
) -> HeatFigure:
    """A figure of an RGB picture (H, W, 3), and beside it a heat map (H, W) over a grey copy."""
    height, width = picture.shape[:2]
    aspect = float(np.clip(height / width, *_ASPECT_LIMITS))
    figure = HeatFigure(figsize=(8, 3.6 * aspect + 0.4))  # in inches, with room for the titles
    figure.votes = heat
    left, right = figure.subplots(1, 2)
    limit = _peak(heat)
    left.imshow(picture)
    right.imshow(picture.mean(axis=2), cmap="gray", vmin=-100, vmax=255)  # black becomes grey
    overlay = right.imshow(heat, cmap=_COLOURS, vmin=-limit, vmax=limit, alpha=0.7)
    bar = figure.colorbar(overlay, ax=[left, right], shrink=0.7, pad=0.02)
    bar.set_ticks([-limit, 0, limit], labels=["against", "neutral", "for"])
    for axes, title in ((left, left_title), (right, right_title)):
        axes.set_title(shortened(title, _LONGEST_TITLE), size=8)
        axes.set_axis_off()
    return figure


def _peak(heat: np.ndarray) -> float:
    """The strongest vote either way, which sets the colour scale. A blank map gets 1."""
    return np.abs(heat).max() or 1
