"""HOG at a range of scales."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil, log2
from typing import NamedTuple

import cv2
import numpy as np

from bovw.errors import InputError
from bovw.features.hog import padded_hog

#: The finest level's features take 128 bytes a cell, and its votes as much again.
MAX_CELLS = 16_000_000


class Level(NamedTuple):
    """Features (rows, columns, 32) with `padding` outer cells. A cell spans `span` image pixels."""

    features: np.ndarray
    span: float
    padding: int


@dataclass(frozen=True)
class Pyramid:
    """Levels whose cells span from `finest` to `coarsest` image pixels, `interval` to an octave."""

    cell: int
    interval: int
    finest: float
    coarsest: float
    padding: int

    def levels(self, image: np.ndarray) -> Iterator[Level]:
        """One level at a time, so that only one is in memory. `image` is uint8, grey or colour."""
        height, width = image.shape[:2]
        if height * width > MAX_CELLS * self.finest**2:
            raise InputError(
                f"Searching {width} x {height} pixels for objects this small is over the limit of "
                f"{MAX_CELLS:,} cells; raise --min-size or shrink the picture."
            )
        planes, halved = cv2.split(image), 1
        for index in range(ceil(self.interval * log2(self.coarsest / self.finest)) + 1):
            span = self.finest * 2 ** (index / self.interval)
            if min(height, width) < max(span, 2 * halved):
                return
            # Averaging takes each whole octave, since interpolation alone would skip pixels.
            while self.cell * halved / span <= 0.5:
                planes, halved = _scaled(planes, 0.5, cv2.INTER_AREA), 2 * halved
            scaled = _scaled(planes, self.cell * halved / span, cv2.INTER_LINEAR)
            yield Level(padded_hog(scaled, self.cell, self.padding), span, self.padding)


def _scaled(planes: Sequence[np.ndarray], factor: float, method: int) -> Sequence[np.ndarray]:
    return [cv2.resize(plane, None, None, factor, factor, method) for plane in planes]
