"""HOG at a range of scales."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil, log2
from typing import Any, NamedTuple

import cv2
import numpy as np

from bovw.features.hog import padded_hog
from bovw.support.errors import InputError

#: The finest level's features take 128 bytes a cell, and its votes as much again.
MAX_CELLS = 16_000_000
#: Scores for 48 parts take about 60 bytes a pixel.
MAX_PART_PIXELS = 70_000_000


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

    def is_possible(self) -> bool:
        """Whether training could have made it."""
        counts = [(self.cell, 1), (self.interval, 1), (self.padding, 0)]
        are_whole = all(isinstance(n, int) and low <= n <= 32 for n, low in counts)
        return are_whole and 0 < self.finest <= self.coarsest < np.inf

    def levels(self, image: np.ndarray) -> Iterator[Level]:
        """One level at a time, so that only one is in memory. `image` is uint8, grey or colour."""
        height, width = image.shape[:2]
        if height * width > MAX_CELLS * self.finest**2:
            raise InputError(
                f"Searching {width} x {height} pixels for objects this small is over the limit of "
                f"{MAX_CELLS:,} cells; raise --min-size or shrink the picture."
            )
        planes = cv2.split(image)
        halved = 1
        for index in range(ceil(self.interval * log2(self.coarsest / self.finest)) + 1):
            span = self.finest * 2 ** (index / self.interval)
            if min(height, width) < max(span, 2 * halved):
                return
            # Averaging takes each whole octave, since interpolation alone would skip pixels.
            while self.cell * halved / span <= 0.5:
                planes = _scaled(planes, 0.5, cv2.INTER_AREA)
                halved *= 2
            scaled = _scaled(planes, self.cell * halved / span, cv2.INTER_LINEAR)
            yield Level(padded_hog(scaled, self.cell, self.padding), span, self.padding)


class OctavePyramid:
    """FFLD's levels of one picture, each computed when it is asked for.

    A cell of level z spans 2^(z / interval + 2) pixels. The first octave has 4-pixel cells and the
    rest 8-pixel cells, so that parts see twice their root's detail without enlarging the picture.
    """

    def __init__(self, image: np.ndarray, interval: int, padding: int) -> None:
        self.interval, self.padding = interval, padding
        self.size = image.shape[1::-1]
        if image.shape[0] * image.shape[1] > MAX_PART_PIXELS:
            raise InputError(
                f"A picture of {self.size[0]} x {self.size[1]} pixels is over a part model's limit "
                f"of {MAX_PART_PIXELS // 10**6} megapixels; shrink it."
            )
        self.n_levels = max(ceil(interval * log2(min(self.size) / 40)) + 1, 0)
        self._scaled: dict[int, Sequence[np.ndarray]] = {0: cv2.split(image)}

    def span(self, z: Any) -> Any:
        """The pixels that a cell of level z spans. It may be an array of levels."""
        return 2 ** (z / self.interval + 2)

    def features(self, z: int) -> np.ndarray:
        """Level z (rows, columns, 32), with its padding."""
        if z < self.interval:
            return padded_hog(self._planes(z), 4, self.padding)
        return padded_hog(self._planes(z - self.interval), 8, self.padding)

    def _planes(self, step: int) -> Sequence[np.ndarray]:
        if step not in self._scaled:
            source = max(step - self.interval, 0)
            factor = 2 ** ((source - step) / self.interval)
            planes = self._planes(source)
            height, width = (ceil(side * factor) for side in planes[0].shape)
            # Sizes are rounded up. Asked for that size, OpenCV would change the scale to suit it.
            wider = [cv2.copyMakeBorder(p, 0, 2, 0, 2, cv2.BORDER_REPLICATE) for p in planes]
            # Its 8-bit interpolation rounds differently too, which moves scores by up to 0.1.
            scaled = _scaled([p.astype(np.float32) for p in wider], factor, cv2.INTER_LINEAR)
            self._scaled[step] = [(p[:height, :width] + 0.5).astype(np.uint8) for p in scaled]
        return self._scaled[step]


def _scaled(planes: Sequence[np.ndarray], factor: float, method: int) -> Sequence[np.ndarray]:
    return [cv2.resize(plane, None, None, factor, factor, method) for plane in planes]
