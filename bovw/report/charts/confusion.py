"""The chart of a confusion matrix."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from bovw.report.charts.squares import write_numbers
from bovw.report.drawing import PAGE_WIDTH, house_style, svg
from bovw.support.text import printable, shortened

#: With more classes, the squares have no room for counts.
MOST_WITH_COUNTS = 25
#: With more classes, the rows have no room for names.
_MOST_WITH_NAMES = 110
_LONGEST_NAME = 26
#: An axis of class numbers shows every tenth, or fewer so as to have at most this many.
_MOST_TICKS = 15


@house_style()
def confusion_chart(confusion: np.ndarray, classes: Sequence[str]) -> bytes:
    """The matrix (M, M) as SVG: counts for a few classes, and shaded shares for many."""
    names = [shortened(printable(name), _LONGEST_NAME) for name in classes]
    # Sizes are in inches: room for the labels, and then for each class, as far as a page allows.
    width = min(2.4 + 0.3 * len(names), PAGE_WIDTH)
    if len(names) <= MOST_WITH_COUNTS:
        figure = Figure((width, min(1.5 + 0.21 * len(names), 5.8)))
        axes = figure.subplots()
        _draw_counts(axes, confusion, names)
    else:
        figure = Figure((width, min(2.5 + 0.085 * len(names), 9.1)))
        axes = figure.subplots()
        _draw_shares(axes, confusion, names)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.set(xlabel="predicted class", ylabel="true class")
    return svg(figure)


def _draw_counts(axes: Axes, confusion: np.ndarray, names: list[str]) -> None:
    mesh = axes.pcolormesh(confusion, cmap="Blues", vmin=0, edgecolors="white", lw=0.5)
    font_size = 8 if len(names) <= 15 else 6.5
    write_numbers(axes, mesh, confusion, where=confusion > 0, form="d", size=font_size)
    centres = np.arange(len(names)) + 0.5
    axes.set_xticks(centres, names, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_yticks(centres, names)
    axes.spines[:].set_visible(False)


def _draw_shares(axes: Axes, confusion: np.ndarray, names: list[str]) -> None:
    """Shade each square by its share of the row. The columns get numbers in place of names."""
    has_names = len(names) <= _MOST_WITH_NAMES
    shares = 100 * confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1)
    mesh = axes.pcolormesh(
        np.ma.masked_equal(shares, 0),
        cmap="Blues",
        norm=PowerNorm(0.4, vmin=0, vmax=100),  # makes a single error visible beside the diagonal
        rasterized=not has_names,  # so many squares would make a large file
    )
    label = "share of the true class (%)"
    axes.figure.colorbar(mesh, label=label, shrink=0.4, aspect=30, pad=0.02)

    tick_step = 10 * math.ceil(len(names) / (10 * _MOST_TICKS))
    numbers = np.arange(1, len(names) + 1, tick_step)
    axes.set_xticks(numbers - 0.5, map(str, numbers))
    if has_names:
        numbered = [f"{name} {number}" for number, name in enumerate(names, 1)]
        font_size = 7 if len(names) <= 60 else 6
        axes.set_yticks(np.arange(len(names)) + 0.5, numbered, size=font_size)
    else:
        axes.set_yticks(numbers - 0.5, map(str, numbers))
    axes.grid(axis="x", color="0.88", lw=0.5)
    axes.spines[:].set(visible=True, color="0.7")
