"""Charting how a detection network's training went.

mAP is the mean over the classes of the area under the precision-recall curve. Higher is better.
"""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from bovw.detection.drawing import LearningCurve
from bovw.report.drawing import ACCENT, INK, house_style

#: As many pixels high as the network's other pictures, beside which it is shown.
_HEIGHT = 440
_DPI = 140


@house_style()
def curve_picture(curve: LearningCurve) -> np.ndarray:
    """Chart the validation mAP above the training loss, by iteration, as an RGB picture."""
    iterations, losses, scores = np.reshape(curve, (-1, 3)).T
    figure = Figure((4, _HEIGHT / _DPI), dpi=_DPI)
    upper, lower = figure.subplots(2, sharex=True, height_ratios=[2, 1])
    for axes, values, label in ((upper, scores, "validation mAP"), (lower, losses, "loss")):
        axes.plot(iterations, values, ".-", color=INK, clip_on=False)
        axes.set(ylabel=label, xlim=(0, None), ylim=(0, 1.1 * values.max(initial=0.01)))
        axes.grid(color="0.9")
    # A star marks the last of the best scores. The slice is empty if the curve is.
    best = np.flatnonzero(scores == scores.max(initial=0))[-1:]
    upper.plot(iterations[best], scores[best], "*", ms=13, mfc=ACCENT, mec="black", clip_on=False)
    lower.set_xlabel("iteration")
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]
