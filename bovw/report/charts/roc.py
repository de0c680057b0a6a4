"""The ROC and precision-recall charts of one class against the rest.

An operating point is the place on both curves that one threshold gives. The marked ones have the
lowest thresholds that keep the false alarms within a limit.
"""

from matplotlib.figure import Figure

from bovw.classification.metrics import RocCurves
from bovw.report.drawing import ACCENT, INK, PAGE_WIDTH, house_style, svg
from bovw.support.text import printable, shortened

#: A shape and a size for each operating point. The second is smaller, as the two may coincide.
_MARKERS = [("o", 8), ("s", 5)]


@house_style()
def curves_chart(curves: RocCurves) -> bytes:
    """The two curves side by side as SVG, with the operating points. Dotted lines show chance."""
    figure = Figure((PAGE_WIDTH, 3.1))
    figure.suptitle(f"{shortened(printable(curves.name), 60)} against the rest", size=9)
    roc, precision_recall = figure.subplots(1, 2)

    roc.plot([0, 1], [0, 1], ":", color="0.6", lw=1)
    roc.plot(curves.false_alarms, curves.recall, color=INK)
    roc.set(xlabel="false alarms", ylabel="recall", title=f"ROC: area {curves.roc_auc:.3f}")

    chance_precision = curves.precision[-1]  # at the curve's end, every picture is accepted
    precision_recall.axhline(chance_precision, ls=":", color="0.6", lw=1)
    precision_recall.step(curves.recall, curves.precision, color=INK)
    title = f"Average precision {curves.average_precision:.3f}"
    precision_recall.set(xlabel="recall", ylabel="precision", title=title)

    for point, (marker, size) in zip(curves.operating_points(), _MARKERS, strict=True):
        if point["threshold"] is not None:
            text = f"{point['limit']:.0%}: {curves.unit} ≥ {point['threshold']}"
            style = {"markersize": size, "markerfacecolor": ACCENT, "markeredgecolor": "black"}
            roc.plot(point["false_alarms"], point["recall"], marker, label=text, **style)
            precision_recall.plot(point["recall"], point["precision"], marker, **style)
            roc.legend(title="False alarms of at most", loc="lower right")
    for axes in (roc, precision_recall):
        axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
        axes.title.set_size(8)
        axes.grid(color="0.92")
    return svg(figure)
