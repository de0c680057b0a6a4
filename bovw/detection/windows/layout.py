"""Choosing window shapes and the range of scales from the training boxes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bovw.detection.boxes import sides
from bovw.detection.windows.pyramid import Pyramid

_FEWEST_CELLS, _MOST_CELLS, _SHORTEST_SIDE = 36, 80, 3
_BOXES_A_SHAPE = 20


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
        cls, boxes: np.ndarray, context: int, interval: int, cell: int = 0, components: int = 0
    ) -> Self:
        """Windows as detailed as the smaller boxes allow, in the aspect ratios that occur."""
        sizes = np.sqrt(sides(boxes).prod(axis=1))
        aspects = log_aspects(boxes)
        small = np.percentile(sizes, 20)
        cell = cell or (4 if small < 48 else 8)
        count = min(components, len(boxes)) or _shape_count(aspects)
        shapes = list(dict.fromkeys(shapes_by_aspect(boxes, count, cell)))
        shapes = [shapes[index] for index in np.unique(_nearest(aspects, shapes))]
        side = np.sqrt(np.prod(shapes, axis=1).mean())
        # Enlarging a picture more than twice adds time and no detail, unless most objects need it.
        finest = max(0.95 * np.percentile(sizes, 1), min(side * cell / 2, 0.8 * small)) / side
        coarsest = max(2 * sizes.max() / side, finest)
        pyramid = Pyramid(cell, interval, finest, coarsest, padding=context + 1)
        return cls(shapes, window_shape(np.median(aspects), _FEWEST_CELLS), context, pyramid)

    def components(self, boxes: np.ndarray) -> np.ndarray:
        """The index (n,) of the shape nearest to each box."""
        return _nearest(log_aspects(boxes), self.shapes)


def shapes_by_aspect(boxes: np.ndarray, count: int, cell: int) -> list[tuple[int, int]]:
    """A window for each of `count` equal groups of the boxes, from the tallest to the widest."""
    small = np.percentile(np.sqrt(sides(boxes).prod(axis=1)), 20)
    area = np.clip((small / cell) ** 2, _FEWEST_CELLS, _MOST_CELLS)
    groups = np.array_split(np.sort(log_aspects(boxes)), count)
    return [window_shape(np.median(group), area) for group in groups]


def window_shape(log_aspect: float, area: float) -> tuple[int, int]:
    """Columns and rows with about this ratio and area. A thin window grows rather than vanish."""
    ratio = min(np.exp(abs(log_aspect)), 50)
    short = max(round(np.sqrt(area / ratio)), _SHORTEST_SIDE)
    return (round(short * ratio), short) if log_aspect > 0 else (short, round(short * ratio))


def log_aspects(boxes: np.ndarray) -> np.ndarray:
    """log(width / height)"""
    widths, heights = sides(boxes).T
    return np.log(widths / heights)


def _nearest(aspects: np.ndarray, shapes: list[tuple[int, int]]) -> np.ndarray:
    own = np.log([columns / rows for columns, rows in shapes])
    return np.abs(aspects[:, None] - own).argmin(axis=1)


def _shape_count(aspects: np.ndarray) -> int:
    # One window serves ratios within about 1.3 times of its own.
    spread = np.ptp(np.percentile(aspects, [10, 90]))
    return int(np.clip(min(np.ceil(spread / 0.55), len(aspects) // _BOXES_A_SHAPE), 1, 3))
