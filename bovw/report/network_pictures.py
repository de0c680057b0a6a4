"""Drawing a network: its first filters, its grid, and how its training went."""

from collections.abc import Sequence

import cv2
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from bovw.detection.base import BaseDetector
from bovw.detection.yolo.detector import YoloDetector
from bovw.report.drawing import ACCENT, INK, house_style
from bovw.report.model_pictures import Panels
from bovw.report.scene_pictures import TRUTH, outline

_SIDE = 440


def network_panels(detector: BaseDetector) -> Panels:
    """One row of three pictures."""
    assert isinstance(detector, YoloDetector)
    row = [_first_filters(detector), _grid(detector), curve_picture(detector.curve)]
    caption = (
        "The first layer's filters; the grid, with any anchors around one cell; and the "
        "validation mAP during training, with a star at the best."
    )
    return Panels(["first filters", "grid and anchors", "training"], [row], [caption])


def _first_filters(detector: YoloDetector) -> np.ndarray:
    filters = next(detector.network.parameters()).detach().cpu().numpy().transpose(0, 2, 3, 1)[:64]
    tiles = 128 + 127 * filters / (np.abs(filters).max(axis=(1, 2, 3), keepdims=True) + 1e-6)
    count = int(np.ceil(len(tiles) ** 0.5))
    tiles = np.pad(tiles, ((0, count**2 - len(tiles)), (0, 1), (0, 1), (0, 0)), constant_values=255)
    sheet = np.vstack([np.hstack(list(row)) for row in np.split(tiles, count)]).astype(np.uint8)
    return cv2.resize(sheet, (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST)


def _grid(detector: YoloDetector) -> np.ndarray:
    picture, cells = np.full((_SIDE, _SIDE, 3), 245, np.uint8), detector.design.cells
    lines = np.linspace(0, _SIDE - 1, cells + 1).round().astype(int)
    picture[lines], picture[:, lines] = 190, 190
    for size in detector.design.anchors or []:
        box = (cells // 2 + 0.5) / cells + np.tile(size, 2) * (-0.5, -0.5, 0.5, 0.5)
        outline(picture, _SIDE * box, TRUTH, 2)
    return picture


@house_style()
def curve_picture(curve: Sequence[Sequence[float]]) -> np.ndarray:
    """Validation mAP above the training loss, by iteration, as an RGB picture."""
    iterations, losses, scores = np.reshape(curve, (-1, 3)).T
    figure = Figure((4, _SIDE / 140), dpi=140)
    upper, lower = figure.subplots(2, sharex=True, height_ratios=[2, 1])
    for axes, values, label in ((upper, scores, "validation mAP"), (lower, losses, "loss")):
        axes.plot(iterations, values, ".-", color=INK, clip_on=False)
        axes.set(ylabel=label, xlim=(0, None), ylim=(0, 1.1 * values.max(initial=0.01)))
        axes.grid(color="0.9")
    best = np.flatnonzero(scores == scores.max(initial=0))[-1:]
    upper.plot(iterations[best], scores[best], "*", ms=13, mfc=ACCENT, mec="black", clip_on=False)
    lower.set_xlabel("iteration")
    (canvas := FigureCanvasAgg(figure)).draw()
    return np.array(canvas.buffer_rgba())[..., :3]
