"""Descriptors of local colour statistics (Clinchant et al. 2007).

A patch is divided into 4 × 4 squares, called cells, as in sift.py. Each cell gives the mean and the
standard deviation of the three coordinates of the CIELAB colour space: L (lightness), a (green to
red) and b (blue to yellow).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bovw.data.pixels import resize
from bovw.features import extractor_class
from bovw.features.extractor import Descriptors, Extractor
from bovw.features.settings import DescriptorSettings
from bovw.features.sift import CELLS, MIDDLE, span
from bovw.support.parameters import parameter

#: Three means and three standard deviations for each cell.
LENGTH = 6 * CELLS * CELLS
#: With `shrink`, the picture is shrunk until a cell is this many pixels wide.
_SHRUNKEN_CELL = 2
#: Mean lightness counts for less, since it varies far more, and mostly with the lighting.
_LIGHTNESS_WEIGHT = 0.25
#: PCA keeps this many dimensions of a colour descriptor. Fewer of them matter than of SIFT's.
_DIMENSIONS = 32


@dataclass(kw_only=True, unsafe_hash=True)
class Colour(Extractor):
    """Colour statistics on a grid, which is coarse because colour changes slowly."""

    step: int = parameter(6, "pixels between grid points", 1, 2048)
    scales: tuple[int, ...] = parameter((4, 8), "cell sizes in pixels", 1, 512)
    shrink: bool = parameter(False, "read each scale from a picture shrunk to cells of 2 pixels")

    title = "A local colour statistic"
    length = LENGTH
    needs_colour = True
    takes_both_shapes = False
    unused_settings = (
        *Extractor.unused_settings,
        "bands",
        "colour",
        "root",
        "dimensions",
        "vocabularies",
    )

    @classmethod
    def from_settings(cls, settings: DescriptorSettings) -> list[Self]:
        main_kind = extractor_class(settings.descriptor)
        if main_kind is cls:
            return super().from_settings(settings)
        # Beside another kind of descriptor, colour keeps its own coarse grid.
        return [cls(shrink=main_kind.uses_pyramid)]

    def describe(self, image: np.ndarray) -> Descriptors:
        if self.shrink:
            return Descriptors.stacked(self._describe_shrunken(image, cell) for cell in self.scales)
        by_scale = [colour_descriptors(image, self.step, cell) for cell in self.scales]
        return Descriptors.joined(by_scale, [span(cell) for cell in self.scales], image.shape)

    def _describe_shrunken(self, image: np.ndarray, cell: int) -> Descriptors:
        """Describe one scale, on a copy in which `cell` pixels have shrunk to `_SHRUNKEN_CELL`."""

        def shrunk(pixels: int) -> int:
            return max(round(pixels * _SHRUNKEN_CELL / cell), 1)

        height, width = image.shape[:2]
        small = resize(image, shrunk(width), shrunk(height))
        found = colour_descriptors(small, shrunk(self.step), _SHRUNKEN_CELL)
        return Descriptors.joined([found], [CELLS * _SHRUNKEN_CELL], small.shape)

    def sees(self) -> set[str]:
        return {"colour"}

    def mirror(self) -> np.ndarray:
        # A mirror only reverses each row of cells.
        return np.arange(LENGTH).reshape(-1, CELLS)[:, ::-1].ravel()

    def encoding(self, asked: Mapping[str, Any]) -> dict[str, Any]:
        """Changes to the encoding settings in `asked`, which keep colour's vector short."""
        changes: dict[str, Any] = {"dimensions": _DIMENSIONS, "vocabularies": 1, "root": True}
        if self.shrink:  # there are few descriptors, which cannot fill many words
            changes["words"] = max(asked["words"] // 4, 1)
        else:  # votes are pooled in one grid, of at most 2 × 2 regions of the picture
            changes["cells"] = (min(2, *asked["cells"]),)
        return changes


def colour_descriptors(image: np.ndarray, step: int, cell: int) -> tuple[np.ndarray, np.ndarray]:
    """Describe an RGB uint8 image every `step` pixels, with cells that are `cell` pixels wide.

    Returns float32 descriptors (n, 96) and their centres (n, 2) as x, y in pixels.
    """
    side = span(cell)
    if min(image.shape[:2]) < side:
        return np.empty((0, LENGTH), np.float32), np.empty((0, 2), np.float32)

    # The statistics (H, W, 6) of a cell centred on every pixel.
    lab = cv2.cvtColor(image, cv2.COLOR_RGB2Lab).astype(np.float32) - 128  # bytes, centred on 0
    mean = cv2.blur(lab, (cell, cell))
    mean_square = cv2.blur(lab * lab, (cell, cell))
    deviation = np.sqrt(np.maximum(mean_square - mean * mean, 0))
    mean[..., 0] = mean[..., 0] * _LIGHTNESS_WEIGHT
    statistics = cv2.merge([mean, deviation])

    # Of every `step`th patch, take every `cell`th pixel, which gives (rows, columns, 6, 4, 4).
    patches = sliding_window_view(statistics, (side, side), axis=(0, 1))
    cells = patches[::step, ::step, :, ::cell, ::cell]
    rows, columns = np.indices(cells.shape[:2])
    top_left_cells = step * np.column_stack([columns.ravel(), rows.ravel()])
    centres = top_left_cells + MIDDLE * cell
    return cells.reshape(-1, LENGTH), centres.astype(np.float32)
