"""A picture beside the heat map of its votes for one class."""

import numpy as np
from matplotlib.figure import Figure

from bovw.report.drawing import house_style, svg
from bovw.support.text import shortened


@house_style()
def heat_chart(picture: np.ndarray, heat: np.ndarray, left_title: str, right_title: str) -> bytes:
    """Orange votes for and purple against, over the picture in grey."""
    aspect = float(np.clip(picture.shape[0] / picture.shape[1], 0.4, 1.4))
    figure = Figure((8, 3.6 * aspect + 0.4))
    left, right = figure.subplots(1, 2)
    limit = np.abs(heat).max() or 1
    left.imshow(picture)
    right.imshow(picture.mean(axis=2), cmap="gray", vmin=-100, vmax=255)
    overlay = right.imshow(heat, cmap="PuOr_r", vmin=-limit, vmax=limit, alpha=0.7)
    bar = figure.colorbar(overlay, ax=[left, right], shrink=0.7, pad=0.02)
    bar.set_ticks([-limit, 0, limit], labels=["against", "neutral", "for"])
    for axes, title in ((left, left_title), (right, right_title)):
        axes.set_title(shortened(title, 62), size=8)
        axes.set_axis_off()
    return svg(figure)
