"""Choosing window shapes and the range of scales from the training boxes.

A detector slides a window of a fixed shape over each level of a pyramid (`pyramid.py`). A shape is
counted in HOG cells, which are small squares of pixels. Tall and wide objects need different
shapes. The rescorer is the SVM that judges the best windows again (`templates/rescoring.py`).

A box's size is √(width × height), and its aspect is log(width / height).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bovw.detection.boxes import areas, sides
from bovw.detection.windows.pyramid import Pyramid

#: The range of a window's area, and its shortest side, in cells.
_FEWEST_CELLS = 36
_MOST_CELLS = 80
_SHORTEST_SIDE = 3
#: A window's long side is at most this many times its short side.
_LONGEST_RATIO = 50
#: Objects below this size in pixels need cells of 4 pixels instead of 8.
_SMALL_OBJECT = 48
#: A class gets up to so many window shapes, if it has enough boxes for each.
_MOST_SHAPES = 3
_BOXES_A_SHAPE = 20
#: The range of aspects that one window serves: ratios within about 1.3 times of its own.
_ASPECT_RANGE = 0.55
#: Classes share a window if their aspects are this close.
_SHARED_ASPECT_RANGE = 0.3
#: Windows for several classes are coarser, since many templates run and the rescorer decides.
_MOST_SHARED_CELLS = 56


@dataclass(frozen=True)
class WindowLayout:
    """Window shapes (columns, rows) in cells, the cells of context around them, and the pyramid."""

    shapes: list[tuple[int, int]]
    #: The one shape in which the rescorer sees every box.
    typical_shape: tuple[int, int]
    context: int
    pyramid: Pyramid

    def aspect_distances(self, boxes: np.ndarray) -> np.ndarray:
        """How far (n, shapes) each box's aspect is from each window's."""
        return _aspect_distances(boxes, self.shapes)


def choose_layout(
    classes: Sequence[np.ndarray], context: int, interval: int, cell: int = 0, components: int = 0
) -> WindowLayout:
    """Choose windows for each class's boxes (n, 4), as detailed as the smaller boxes allow.

    `cell` is a cell's side in pixels, and `components` is the number of shapes for each class.
    Either is chosen from the boxes if it is 0.
    """
    boxes = np.concatenate(classes)
    is_shared = len(classes) > 1
    small = min(_small_size(class_boxes) for class_boxes in classes)
    if not cell:
        cell = 4 if small < _SMALL_OBJECT else 8

    aspects = []
    for class_boxes in classes:
        aspects += _typical_aspects(
            class_boxes, min(components, len(class_boxes)) or _shape_count(class_boxes)
        )
    area = _window_area(small, cell)
    if is_shared:
        aspects = _merged(aspects)
        area = min(area, _MOST_SHARED_CELLS)
    shapes = list(dict.fromkeys(window_shape(aspect, area) for aspect in aspects))
    # A shape that is no box's nearest is dropped.
    nearest = _aspect_distances(boxes, shapes).argmin(axis=1)
    shapes = [shapes[index] for index in np.unique(nearest)]

    window_size = np.sqrt(np.prod(shapes, axis=1).mean())  # in cells
    smallest = min(np.percentile(_sizes(class_boxes), 1) for class_boxes in classes)
    # Enlarging a picture more than twice adds time and no detail, unless most objects need it.
    worth_finding = min(window_size * cell / 2, 0.8 * small)
    # The pixels that a cell spans on the first and last levels. The window then covers objects from
    # a little below the smallest to twice the largest.
    finest = max(0.95 * smallest, worth_finding) / window_size
    coarsest = max(2 * _sizes(boxes).max() / window_size, finest)
    pyramid = Pyramid(cell, interval, finest, coarsest, padding=context + 1)

    # Telling classes apart takes more detail than telling an object from the background.
    rescorer_area = _MOST_CELLS if is_shared else _FEWEST_CELLS
    typical_shape = window_shape(np.median(log_aspects(boxes)), rescorer_area)
    return WindowLayout(shapes, typical_shape, context, pyramid)


def shapes_by_aspect(boxes: np.ndarray, count: int, cell: int) -> list[tuple[int, int]]:
    """Choose a window for each of `count` equal groups of the boxes, from tallest to widest."""
    area = _window_area(_small_size(boxes), cell)
    return [window_shape(aspect, area) for aspect in _typical_aspects(boxes, count)]


def window_shape(log_aspect: float, area: float) -> tuple[int, int]:
    """The columns and rows of a window with about this aspect and area in cells.

    A very thin window gets a larger area, since its short side has a minimum.
    """
    ratio = min(np.exp(abs(log_aspect)), _LONGEST_RATIO)
    short = max(round(np.sqrt(area / ratio)), _SHORTEST_SIDE)
    long = round(short * ratio)
    return (long, short) if log_aspect > 0 else (short, long)


def log_aspects(boxes: np.ndarray) -> np.ndarray:
    """The aspects (n,) of boxes (n, 4), as log(width / height)."""
    widths, heights = sides(boxes).T
    return np.log(widths / heights)


def _sizes(boxes: np.ndarray) -> np.ndarray:
    return np.sqrt(areas(boxes))


def _small_size(boxes: np.ndarray) -> float:
    """The size that a fifth of the boxes are below."""
    return np.percentile(_sizes(boxes), 20)


def _window_area(size: float, cell: int) -> float:
    return float(np.clip((size / cell) ** 2, _FEWEST_CELLS, _MOST_CELLS))


def _typical_aspects(boxes: np.ndarray, count: int) -> list[float]:
    """Sort the boxes by aspect into `count` equal groups, and give each group's median aspect."""
    return [float(np.median(group)) for group in np.array_split(np.sort(log_aspects(boxes)), count)]


def _merged(aspects: list[float]) -> list[float]:
    """Replace each run of aspects that a single window can serve by its mean."""
    runs: list[list[float]] = []
    for aspect in sorted(aspects):
        if not runs or aspect - runs[-1][0] > _SHARED_ASPECT_RANGE:
            runs.append([])
        runs[-1].append(aspect)
    return [float(np.mean(run)) for run in runs]


def _aspect_distances(boxes: np.ndarray, shapes: list[tuple[int, int]]) -> np.ndarray:
    window_aspects = np.log([columns / rows for columns, rows in shapes])
    return np.abs(log_aspects(boxes)[:, None] - window_aspects)


def _shape_count(boxes: np.ndarray) -> int:
    """The number of window shapes that one class's boxes call for."""
    spread = np.ptp(np.percentile(log_aspects(boxes), [10, 90]))
    needed = np.ceil(spread / _ASPECT_RANGE)
    affordable = len(boxes) // _BOXES_A_SHAPE
    return int(np.clip(min(needed, affordable), 1, _MOST_SHAPES))
