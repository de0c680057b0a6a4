"""Choosing window shapes and the range of scales from the training boxes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bovw.detection.boxes import sides
from bovw.detection.windows.pyramid import Pyramid

_FEWEST_CELLS, _MOST_CELLS, _SHORTEST_SIDE = 36, 80, 3
_BOXES_A_SHAPE = 20
#: Windows for several classes are coarser, since many templates run and the rescorer decides.
_SHARED_SPREAD, _SHARED_CELLS = 0.3, 56


@dataclass(frozen=True)
class Layout:
    """Window shapes (columns, rows) in cells, the cells of context around them, and the pyramid."""

    shapes: list[tuple[int, int]]
    #: The one shape in which the rescorer sees every box.
    typical_shape: tuple[int, int]
    context: int
    pyramid: Pyramid

    @classmethod
    def choose(
        cls,
        classes: Sequence[np.ndarray],
        context: int,
        interval: int,
        cell: int = 0,
        components: int = 0,
    ) -> Self:
        """For each class's boxes: as detailed as the smaller allow, in the ratios that occur."""
        boxes = np.concatenate(classes)
        aspects = log_aspects(boxes)
        small = min(np.percentile(_sizes(own), 20) for own in classes)
        cell = cell or (4 if small < 48 else 8)
        wanted = [
            aspect
            for own in classes
            for aspect in _typical_aspects(own, min(components, len(own)) or _shape_count(own))
        ]
        wanted = _merged(wanted) if len(classes) > 1 else wanted
        area = _area(small, cell) if len(classes) == 1 else min(_area(small, cell), _SHARED_CELLS)
        shapes = list(dict.fromkeys(window_shape(aspect, area) for aspect in wanted))
        shapes = [shapes[index] for index in np.unique(_misfits(aspects, shapes).argmin(axis=1))]
        side = np.sqrt(np.prod(shapes, axis=1).mean())
        smallest = min(np.percentile(_sizes(own), 1) for own in classes)
        # Enlarging a picture more than twice adds time and no detail, unless most objects need it.
        finest = max(0.95 * smallest, min(side * cell / 2, 0.8 * small)) / side
        coarsest = max(2 * _sizes(boxes).max() / side, finest)
        pyramid = Pyramid(cell, interval, finest, coarsest, padding=context + 1)
        # Telling classes apart takes more detail than telling an object from the background.
        detail = _FEWEST_CELLS if len(classes) == 1 else _MOST_CELLS
        return cls(shapes, window_shape(np.median(aspects), detail), context, pyramid)

    def misfits(self, boxes: np.ndarray) -> np.ndarray:
        """How far (n, shapes) each box's aspect ratio is from each shape's."""
        return _misfits(log_aspects(boxes), self.shapes)

    def components(self, boxes: np.ndarray) -> np.ndarray:
        """The index (n,) of the shape nearest to each box."""
        return self.misfits(boxes).argmin(axis=1)


def shapes_by_aspect(boxes: np.ndarray, count: int, cell: int) -> list[tuple[int, int]]:
    """A window for each of `count` equal groups of the boxes, from the tallest to the widest."""
    area = _area(np.percentile(_sizes(boxes), 20), cell)
    return [window_shape(aspect, area) for aspect in _typical_aspects(boxes, count)]


def _sizes(boxes: np.ndarray) -> np.ndarray:
    return np.sqrt(sides(boxes).prod(axis=1))


def _area(size: float, cell: int) -> float:
    return float(np.clip((size / cell) ** 2, _FEWEST_CELLS, _MOST_CELLS))


def _typical_aspects(boxes: np.ndarray, count: int) -> list[float]:
    return [float(np.median(own)) for own in np.array_split(np.sort(log_aspects(boxes)), count)]


def _merged(aspects: list[float]) -> list[float]:
    """One for each run of aspects that a single window can serve."""
    runs: list[list[float]] = []
    for aspect in sorted(aspects):
        if not runs or aspect - runs[-1][0] > _SHARED_SPREAD:
            runs.append([])
        runs[-1].append(aspect)
    return [float(np.mean(run)) for run in runs]


def window_shape(log_aspect: float, area: float) -> tuple[int, int]:
    """Columns and rows with about this ratio and area. A thin window grows rather than vanish."""
    ratio = min(np.exp(abs(log_aspect)), 50)
    short = max(round(np.sqrt(area / ratio)), _SHORTEST_SIDE)
    return (round(short * ratio), short) if log_aspect > 0 else (short, round(short * ratio))


def log_aspects(boxes: np.ndarray) -> np.ndarray:
    """log(width / height)"""
    widths, heights = sides(boxes).T
    return np.log(widths / heights)


def _misfits(aspects: np.ndarray, shapes: list[tuple[int, int]]) -> np.ndarray:
    return np.abs(aspects[:, None] - np.log([columns / rows for columns, rows in shapes]))


def _shape_count(boxes: np.ndarray) -> int:
    aspects = log_aspects(boxes)
    # One window serves ratios within about 1.3 times of its own.
    spread = np.ptp(np.percentile(aspects, [10, 90]))
    return int(np.clip(min(np.ceil(spread / 0.55), len(aspects) // _BOXES_A_SHAPE), 1, 3))
