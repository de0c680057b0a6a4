"""Drawing a network: its first filters and its grid."""

import cv2
import numpy as np
from torch import nn

from bovw.detection.drawing import BLUE, Curve, Panels, outline
from bovw.detection.yolo.networks import Design

_SIDE = 440


def network_panels(network: nn.Module, design: Design, curve: Curve) -> Panels:
    """One row of two pictures and a chart."""
    titles = ["first filters", "grid and anchors", "training"]
    caption = (
        "The first layer's filters; the grid, with any anchors around one cell; and the "
        "validation mAP during training, with a star at the best."
    )
    return Panels(titles, [[_first_filters(network), _grid(design)]], [caption], curve=curve)


def _first_filters(network: nn.Module) -> np.ndarray:
    filters = next(network.parameters()).detach().cpu().numpy().transpose(0, 2, 3, 1)[:64]
    tiles = 128 + 127 * filters / (np.abs(filters).max(axis=(1, 2, 3), keepdims=True) + 1e-6)
    count = int(np.ceil(len(tiles) ** 0.5))
    tiles = np.pad(tiles, ((0, count**2 - len(tiles)), (0, 1), (0, 1), (0, 0)), constant_values=255)
    sheet = np.vstack([np.hstack(list(row)) for row in np.split(tiles, count)]).astype(np.uint8)
    return cv2.resize(sheet, (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST)


def _grid(design: Design) -> np.ndarray:
    picture = np.full((_SIDE, _SIDE, 3), 245, np.uint8)
    cells = design.cells
    lines = np.linspace(0, _SIDE - 1, cells + 1).round().astype(int)
    picture[lines], picture[:, lines] = 190, 190
    for size in design.anchors or []:
        box = (cells // 2 + 0.5) / cells + np.tile(size, 2) * (-0.5, -0.5, 0.5, 0.5)
        outline(picture, _SIDE * box, BLUE, 2)
    return picture
