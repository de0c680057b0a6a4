"""The charts of a sweep's validation errors: a curve for one setting, and a grid for several.

A sweep is a list of tuning steps. `curve.step` holds the values that one step tried, by the name of
their setting, and `curve.trials` holds the error of each try.
"""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from bovw.classification.settings import PARAMETERS
from bovw.report.charts.squares import write_numbers
from bovw.report.drawing import ACCENT, INK, NotebookFigure, house_style, save_pngs, svg
from bovw.support.parameters import show
from bovw.support.text import shortened
from bovw.tuning.outcome import Tuning, ValidationCurve, label

_MOST_TICKS = 12
#: A wider grid has no room for numbers in its squares.
_MOST_COLUMNS_WITH_NUMBERS = 8
#: Tick labels are cut to this many letters, and are slanted if an axis has no room for them.
_LONGEST_LABEL = 24
_LETTERS_PER_AXIS = 60


def tuning_charts(tuning: Tuning) -> dict[str, bytes]:
    """An SVG chart for each step, by the stem of its file's name, such as "1_size"."""
    charts = {}
    for number, curve in enumerate(tuning.curves, 1):
        charts[f"{number}_{'_'.join(curve.step)}"] = _step_chart(curve)
    return charts


def old_tuning_charts(folder: Path) -> list[Path]:
    """The files in a folder that have the name of a step's chart."""
    return [path for name in PARAMETERS for path in folder.glob(f"[0-9]*_{name}*.png")]


def save_tuning_charts(tuning: Tuning, folder: Path) -> None:
    """Write each step's chart into the folder as a PNG."""
    save_pngs({folder / f"{stem}.png": chart for stem, chart in tuning_charts(tuning).items()})


@house_style()
def tuning_figure(tuning: Tuning) -> NotebookFigure:
    """One figure with every step's chart, two to a row."""
    n_columns = min(len(tuning.curves), 2)
    n_rows = math.ceil(len(tuning.curves) / n_columns)
    figure = NotebookFigure((4.2 * n_columns, 2.5 * n_rows))
    for number, curve in enumerate(tuning.curves, 1):
        _draw_step(figure.add_subplot(n_rows, n_columns, number), curve)
    return figure


@house_style()
def _step_chart(curve: ValidationCurve) -> bytes:
    is_grid = len(curve.step) > 1
    figure = Figure((3.9, 2.8 if is_grid else 1.9))
    _draw_step(figure.subplots(), curve)
    return svg(figure)


def _draw_step(axes: Axes, curve: ValidationCurve) -> None:
    if len(curve.step) > 1:
        _draw_grid(axes, curve)
    else:
        _draw_curve(axes, curve)


def _draw_curve(axes: Axes, curve: ValidationCurve) -> None:
    """Plot the error at each value. A star marks the choice, and a dotted line the start."""
    (name,) = curve.step
    trials = curve.trials
    errors = [100 * trial.error for trial in trials]
    bars = [100 * trial.standard_error for trial in trials]
    line = "o" if curve.numbers(name) is None else "o-"  # only values in an order are joined
    axes.errorbar(range(len(trials)), errors, bars, fmt=line, color=INK, ms=4, lw=1, capsize=2)
    chosen = trials.index(curve.chosen)
    axes.plot(chosen, errors[chosen], "*", ms=13, mfc=ACCENT, mec="black", mew=0.7, zorder=5)
    if curve.start:
        axes.axvline(trials.index(curve.start), ls=":", color="0.6", lw=1, zorder=1)

    _label_times(axes, [trial.milliseconds for trial in trials])
    _label_x_ticks(axes, [show(getattr(trial.settings, name)) for trial in trials], offset=0)
    axes.set(xlabel=label(name), ylabel="validation error (%)", xlim=(-0.4, len(trials) - 0.6))
    axes.margins(y=0.12)
    bottom, top = axes.get_ylim()
    axes.set_ylim(bottom=max(bottom, -0.04 * top))  # just enough below 0 for a marker there
    axes.grid(axis="y", color="0.9")


def _draw_grid(axes: Axes, curve: ValidationCurve) -> None:
    """Shade a square for each pair of values of the first two settings, and frame the choice.

    With more settings, each square shows the lowest error over the others.
    """
    down, across, *_ = curve.step  # the names of the rows' setting and the columns'
    row_values = curve.step[down]
    column_values = curve.step[across]
    errors = np.full((len(row_values), len(column_values)), np.nan)
    chosen = curve.chosen
    for trial in curve.trials:
        row = row_values.index(getattr(trial.settings, down))
        column = column_values.index(getattr(trial.settings, across))
        errors[row, column] = np.fmin(errors[row, column], 100 * trial.error)
        if trial is chosen:
            axes.add_patch(Rectangle((column, row), 1, 1, fill=False, ec=ACCENT, lw=2.5, zorder=3))

    mesh = axes.pcolormesh(errors, cmap="Blues")
    axes.figure.colorbar(mesh, label="validation error (%)")
    if len(column_values) <= _MOST_COLUMNS_WITH_NUMBERS and len(row_values) <= _MOST_TICKS:
        write_numbers(axes, mesh, errors, where=np.isfinite(errors), form=".1f", size=7)
    _label_x_ticks(axes, [show(value) for value in column_values], offset=0.5)
    rows = _tick_places(len(row_values))
    axes.set_yticks(np.add(rows, 0.5), [show(row_values[row]) for row in rows])
    axes.set(xlabel=label(across), ylabel=label(down))


def _label_times(axes: Axes, milliseconds: list[float]) -> None:
    """Write each value's CPU time in grey along the top."""
    top = axes.secondary_xaxis("top")
    places = _tick_places(len(milliseconds))
    top.set_xticks(places, [f"{milliseconds[place]:.1f}" for place in places])
    top.set_xlabel("CPU time (ms a picture)", color="0.4")
    top.tick_params(length=0, labelcolor="0.4")
    top.spines[:].set_visible(False)


def _label_x_ticks(axes: Axes, texts: list[str], offset: float) -> None:
    places = _tick_places(len(texts))
    labels = [shortened(texts[place], _LONGEST_LABEL) for place in places]
    axes.set_xticks(np.add(places, offset), labels)
    if max(map(len, labels)) * len(labels) > _LETTERS_PER_AXIS:
        axes.set_xticklabels(labels, rotation=30, ha="right", rotation_mode="anchor")


def _tick_places(count: int) -> range:
    """Which of this many values get a tick: all, or an even selection if they are too many."""
    return range(0, count, math.ceil(count / _MOST_TICKS))
