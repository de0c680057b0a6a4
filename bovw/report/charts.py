"""Charts of tuning curves, of one class against the rest and of the confusion matrix, as SVG."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from bovw.classification.metrics import Curves
from bovw.classification.settings import PARAMETERS
from bovw.report.drawing import ACCENT, INK, NotebookFigure, house_style, save_pngs, svg
from bovw.support.parameters import show
from bovw.support.text import printable, shortened
from bovw.tuning.outcome import Curve, Tuning, as_number, label

#: Inches between the report's margins.
PAGE_WIDTH = 6.7
#: Above this many classes the confusion matrix has no room for names.
MAX_NAMED_CLASSES = 110
_MAX_TICKS = 12


def tuning_charts(tuning: Tuning) -> dict[str, bytes]:
    """A chart for each step, by file stem."""
    return {
        f"{number}_{'_'.join(curve.step)}": curve_chart(curve)
        for number, curve in enumerate(tuning.curves, 1)
    }


def old_tuning_charts(folder: Path) -> list[Path]:
    """The files in a folder that have the name of a step's chart."""
    return [path for name in PARAMETERS for path in folder.glob(f"[0-9]*_{name}*.png")]


def save_tuning_charts(tuning: Tuning, folder: Path) -> None:
    """Write each step's chart as a PNG."""
    save_pngs({folder / f"{stem}.png": chart for stem, chart in tuning_charts(tuning).items()})


@house_style()
def curve_chart(curve: Curve) -> bytes:
    """Validation error against one parameter, or a heat map for a grid.

    A star or a frame marks the choice, and a dotted line the start.
    """
    is_grid = len(curve.step) > 1
    figure = Figure((3.9, 2.8 if is_grid else 1.9))
    _draw_step(figure.subplots(), curve)
    return svg(figure)


@house_style()
def tuning_figure(tuning: Tuning) -> NotebookFigure:
    """Every step's chart in one figure, two to a row."""
    n_columns = min(len(tuning.curves), 2)
    n_rows = math.ceil(len(tuning.curves) / n_columns)
    figure = NotebookFigure((4.2 * n_columns, 2.5 * n_rows))
    for number, curve in enumerate(tuning.curves, 1):
        _draw_step(figure.add_subplot(n_rows, n_columns, number), curve)
    return figure


def _draw_step(axes: Axes, curve: Curve) -> None:
    if len(curve.step) > 1:
        _draw_grid(axes, curve)
    else:
        _draw_curve(axes, curve)


def _draw_curve(axes: Axes, curve: Curve) -> None:
    (name,) = curve.step
    tried = [getattr(trial.settings, name) for trial in curve.trials]
    errors, spreads = 100 * np.array([(t.error, t.standard_error) for t in curve.trials]).T
    ordered = all(as_number(name, value) is not None for value in tried)
    line = "o-" if ordered else "o"
    axes.errorbar(range(len(tried)), errors, spreads, fmt=line, color=INK, ms=4, lw=1, capsize=2)
    chosen = curve.trials.index(curve.chosen)
    axes.plot(chosen, errors[chosen], "*", ms=13, mfc=ACCENT, mec="black", mew=0.7, zorder=5)
    if curve.start:
        axes.axvline(curve.trials.index(curve.start), ls=":", color="0.6", lw=1, zorder=1)
    times = axes.secondary_xaxis("top")
    places = _tick_places(len(tried))
    times.set_xticks(places, [f"{curve.trials[place].milliseconds:.1f}" for place in places])
    times.set_xlabel("CPU time (ms a picture)", color="0.4")
    times.tick_params(length=0, labelcolor="0.4")
    times.spines[:].set_visible(False)
    _label_ticks(axes, [show(value) for value in tried], 0)
    axes.set(xlabel=label(name), ylabel="validation error (%)", xlim=(-0.4, len(tried) - 0.6))
    axes.margins(y=0.12)
    axes.set_ylim(bottom=max(axes.get_ylim()[0], -0.04 * axes.get_ylim()[1]))
    axes.grid(axis="y", color="0.9")


def _draw_grid(axes: Axes, curve: Curve) -> None:
    # Beyond two parameters, each square shows the best over the others.
    down, across = list(curve.step)[:2]
    errors = np.full((len(curve.step[down]), len(curve.step[across])), np.nan)
    chosen = curve.chosen
    for trial in curve.trials:
        row, column = (curve.step[n].index(getattr(trial.settings, n)) for n in (down, across))
        errors[row, column] = np.fmin(errors[row, column], 100 * trial.error)
        if trial is chosen:
            axes.add_patch(Rectangle((column, row), 1, 1, fill=False, ec=ACCENT, lw=2.5, zorder=3))
    mesh = axes.pcolormesh(errors, cmap="Blues")
    axes.figure.colorbar(mesh, label="validation error (%)")
    if errors.shape[1] <= 8 and errors.shape[0] <= _MAX_TICKS:
        _write_cells(axes, mesh, errors, np.isfinite(errors), ".1f", 7)
    _label_ticks(axes, [show(value) for value in curve.step[across]], 0.5)
    rows = _tick_places(len(errors))
    axes.set_yticks(np.add(rows, 0.5), [show(curve.step[down][row]) for row in rows])
    axes.set(xlabel=label(across), ylabel=label(down))


def _tick_places(count: int) -> range:
    return range(0, count, -(-count // _MAX_TICKS))


def _label_ticks(axes: Axes, texts: list[str], offset: float) -> None:
    places = _tick_places(len(texts))
    shown = [shortened(texts[place], 24) for place in places]
    axes.set_xticks(np.add(places, offset), shown)
    if max(map(len, shown)) * len(shown) > 60:
        axes.set_xticklabels(shown, rotation=30, ha="right", rotation_mode="anchor")


def _write_cells(
    axes: Axes, mesh: QuadMesh, numbers: np.ndarray, where: np.ndarray, form: str, size: float
) -> None:
    for row, column in np.argwhere(where):
        number = numbers[row, column]
        colour = "white" if np.asarray(mesh.norm(number)) > 0.55 else "black"
        text = format(number, form)
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", c=colour, size=size)


@house_style()
def curves_chart(curves: Curves) -> bytes:
    """The ROC and precision-recall curves, with the operating points."""
    figure = Figure((PAGE_WIDTH, 3.1))
    figure.suptitle(f"{shortened(printable(curves.name), 60)} against the rest", size=9)
    roc, pr = figure.subplots(1, 2)
    roc.plot([0, 1], [0, 1], ":", color="0.6", lw=1)
    roc.plot(curves.false_alarms, curves.recall, color=INK)
    roc.set(xlabel="false alarms", ylabel="recall", title=f"ROC: area {curves.roc_auc:.3f}")
    pr.axhline(curves.precision[-1], ls=":", color="0.6", lw=1)
    pr.step(curves.recall, curves.precision, color=INK)
    title = f"Average precision {curves.average_precision:.3f}"
    pr.set(xlabel="recall", ylabel="precision", title=title)
    for point, mark, size in zip(curves.operating_points(), "os", (8, 5), strict=True):
        if point["threshold"] is not None:
            text = f"{point['limit']:.0%}: {curves.unit} ≥ {point['threshold']}"
            look = {"marker": mark, "ms": size, "ls": "", "mfc": ACCENT, "mec": "black"}
            roc.plot(point["false_alarms"], point["recall"], label=text, **look)
            pr.plot(point["recall"], point["precision"], **look)
            roc.legend(title="False alarms of at most", loc="lower right")
    for axes in (roc, pr):
        axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
        axes.title.set_size(8)
        axes.grid(color="0.92")
    return svg(figure)


@house_style()
def confusion_chart(confusion: np.ndarray, classes: Sequence[str]) -> bytes:
    """The matrix, with counts while they fit, and with numbered columns when names do not."""
    count, names = len(classes), [shortened(printable(name), 26) for name in classes]
    with_counts, centres = count <= 25, np.arange(count) + 0.5
    height = min(1.5 + 0.21 * count, 5.8) if with_counts else min(2.5 + 0.085 * count, 9.1)
    figure = Figure((min(PAGE_WIDTH, 2.4 + 0.3 * count), height))
    axes = figure.subplots()
    if with_counts:
        mesh = axes.pcolormesh(confusion, cmap="Blues", vmin=0, edgecolors="white", lw=0.5)
        _write_cells(axes, mesh, confusion, confusion > 0, "d", 8 if count <= 15 else 6.5)
        axes.set_xticks(centres, names, rotation=35, ha="right", rotation_mode="anchor")
        axes.set_yticks(centres, names)
    else:
        # The power makes a single error visible beside the diagonal.
        shares = 100 * confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1)
        mesh = axes.pcolormesh(
            np.ma.masked_equal(shares, 0),
            cmap="Blues",
            norm=PowerNorm(0.4, 0, 100),
            rasterized=count > MAX_NAMED_CLASSES,
        )
        figure.colorbar(mesh, label="share of the true class (%)", shrink=0.4, aspect=30, pad=0.02)
        numbers = np.arange(0, count, 10 * -(-count // 150)) + 1
        axes.set_xticks(numbers - 0.5, map(str, numbers))
        axes.set_yticks(numbers - 0.5, map(str, numbers))
        axes.grid(axis="x", color="0.88", lw=0.5)
        if count <= MAX_NAMED_CLASSES:
            numbered = [f"{name} {number}" for number, name in enumerate(names, 1)]
            axes.set_yticks(centres, numbered, size=6 if count > 60 else 7)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set(visible=not with_counts, color="0.7")
    axes.set(xlabel="predicted class", ylabel="true class")
    return svg(figure)
