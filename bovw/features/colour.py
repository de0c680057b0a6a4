"""Local colour statistics (Clinchant et al. 2007), in CIELAB and on dense SIFT's kind of grid."""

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
from bovw.features.sift import CELLS, span
from bovw.support.parameters import parameter

LENGTH = CELLS * CELLS * 6


@dataclass(kw_only=True, unsafe_hash=True)
class Colour(Extractor):
    """Colour changes slowly, so one coarse grid serves whatever SIFT's is."""

    step: int = parameter(6, "pixels between grid points", 1, 2048)
    scales: tuple[int, ...] = parameter((4, 8), "cell sizes in pixels", 1, 512)
    shrink: bool = parameter(False, "read each scale from a picture shrunk to cells of 2 pixels")

    title = "A local colour statistic"
    length = LENGTH
    needs_colour = True
    takes_both_shapes = False
    unused_settings = (
        *Extractor.unused_settings,
        *("bands", "colour", "root", "dimensions", "vocabularies"),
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
            return Descriptors.stacked(self._shrunken(image, cell) for cell in self.scales)
        found = [colour_descriptors(image, self.step, cell) for cell in self.scales]
        return Descriptors.joined(found, [span(cell) for cell in self.scales], image.shape)

    def _shrunken(self, image: np.ndarray, cell: int) -> Descriptors:
        small = resize(image, *(max(round(side * 2 / cell), 1) for side in image.shape[1::-1]))
        found = colour_descriptors(small, max(round(self.step * 2 / cell), 1), 2)
        return Descriptors.joined([found], [2 * CELLS], small.shape)

    def sees(self) -> set[str]:
        return {"colour"}

    def mirror(self) -> np.ndarray:
        return np.arange(LENGTH).reshape(-1, CELLS)[:, ::-1].ravel()

    def encoding(self, asked: Mapping[str, Any]) -> dict[str, Any]:
        """Colour has fewer dimensions that matter than SIFT, and gets a shorter vector."""
        own = {"dimensions": 32, "vocabularies": 1, "root": True}
        if self.shrink:  # few descriptors, which cannot fill many words
            return own | {"words": max(asked["words"] // 4, 1)}
        return own | {"cells": (min(2, *asked["cells"]),)}


def colour_descriptors(image: np.ndarray, step: int, cell: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of L, a and b in each of 4 × 4 cells of an RGB uint8 image.

    Returns float32 descriptors (n, 96) and their centres (n, 2) as x, y in pixels.
    """
    if min(image.shape[:2]) < span(cell):
        return np.empty((0, LENGTH), np.float32), np.empty((0, 2), np.float32)
    lab = cv2.cvtColor(image, cv2.COLOR_RGB2Lab).astype(np.float32) - 128
    mean = cv2.blur(lab, (cell, cell))
    deviation = np.sqrt(np.maximum(cv2.blur(lab * lab, (cell, cell)) - mean * mean, 0))
    mean[..., 0] = mean[..., 0] / 4  # lightness varies far more, and mostly with the lighting
    patches = sliding_window_view(cv2.merge([mean, deviation]), (span(cell),) * 2, axis=(0, 1))
    cells = patches[::step, ::step, :, ::cell, ::cell]
    corners = np.indices(cells.shape[:2])[::-1].reshape(2, -1).T * step
    return cells.reshape(-1, LENGTH), (corners + 1.5 * cell).astype(np.float32, order="C")
