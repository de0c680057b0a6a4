"""Heat maps of votes: orange for, and purple against."""

import cv2
import numpy as np
from matplotlib import colormaps

from bovw.report.drawing import NotebookFigure, house_style
from bovw.support.text import shortened

_COLOURS = "PuOr_r"


def tinted(heat: np.ndarray, picture: np.ndarray | None = None) -> np.ndarray:
    """The map in RGB, stretched over a picture in grey if there is one."""
    if picture is not None:
        heat = cv2.resize(heat, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    colours = colormaps[_COLOURS](0.5 + 0.45 * heat / (np.abs(heat).max() or 1))[..., :3]
    ground = 255 if picture is None else 130 + picture.mean(axis=2, keepdims=True) * 125 / 255
    return (colours * ground).astype(np.uint8)


class HeatFigure(NotebookFigure):
    """A picture beside its heat map."""

    #: The map (height, width), which is above 0 for the class and below 0 against it.
    votes: np.ndarray


@house_style()
def heat_figure(
    picture: np.ndarray, heat: np.ndarray, left_title: str, right_title: str
) -> HeatFigure:
    """The RGB picture, and beside it the votes drawn over the picture in grey."""
    aspect = float(np.clip(picture.shape[0] / picture.shape[1], 0.4, 1.4))
    figure = HeatFigure((8, 3.6 * aspect + 0.4))
    figure.votes = heat
    left, right = figure.subplots(1, 2)
    limit = np.abs(heat).max() or 1
    left.imshow(picture)
    right.imshow(picture.mean(axis=2), cmap="gray", vmin=-100, vmax=255)
    overlay = right.imshow(heat, cmap=_COLOURS, vmin=-limit, vmax=limit, alpha=0.7)
    bar = figure.colorbar(overlay, ax=[left, right], shrink=0.7, pad=0.02)
    bar.set_ticks([-limit, 0, limit], labels=["against", "neutral", "for"])
    for axes, title in ((left, left_title), (right, right_title)):
        axes.set_title(shortened(title, 62), size=8)
        axes.set_axis_off()
    return figure
