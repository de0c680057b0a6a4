"""Feature pyramids: a picture's HOG at a range of scales, so that one window fits any size.

HOG (`features/hog.py`) describes each cell, a small square of pixels, by the directions of its
edges. Each scale is a level. An octave is a doubling of the scale, and has `interval` levels.

Templates use `Pyramid`. Part models use `OctavePyramid`, which has the same levels as FFLD, the C++
detector whose models they run.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil, log2
from typing import Any, NamedTuple

import cv2
import numpy as np

from bovw.features.hog import padded_hog
from bovw.support.errors import InputError

#: A cell's features: HOG's 31, and one that is 1 in the padding around the picture.
CELL_FEATURES = 32
#: The finest level's features take 128 bytes a cell, and computing them takes as much again.
MAX_CELLS = 16_000_000
#: The scaled copies of a picture that a part model searches take about 12 bytes a pixel.
MAX_PART_PIXELS = 70_000_000
#: FFLD's pyramid ends where the picture's shorter side has shrunk to this many pixels.
_SHORTEST_SIDE = 40


class PyramidLevel(NamedTuple):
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
        """Whether training could have made this pyramid. One from a file is checked with it."""
        counts = [(self.cell, 1), (self.interval, 1), (self.padding, 0)]
        are_whole = all(isinstance(n, int) and low <= n <= 32 for n, low in counts)
        return are_whole and 0 < self.finest <= self.coarsest < np.inf

    def levels(self, image: np.ndarray) -> Iterator[PyramidLevel]:
        """Compute the levels of a uint8 image one at a time, so that only one is in memory."""
        height, width = image.shape[:2]
        if height * width > MAX_CELLS * self.finest**2:
            raise InputError(
                f"Searching {width} x {height} pixels for objects this small is over the limit of "
                f"{MAX_CELLS:,} cells; raise --min-size or shrink the picture."
            )
        planes = cv2.split(image)
        reduction = 1  # `planes` are this many times smaller than the image
        for index in range(ceil(self.interval * log2(self.coarsest / self.finest)) + 1):
            span = self.finest * 2 ** (index / self.interval)
            if min(height, width) < max(span, 2 * reduction):
                return
            # Halve by averaging as often as possible, since interpolation alone would skip pixels.
            while self.cell * reduction / span <= 0.5:
                planes = _scaled(planes, 0.5, cv2.INTER_AREA)
                reduction *= 2
            scaled = _scaled(planes, self.cell * reduction / span, cv2.INTER_LINEAR)
            yield PyramidLevel(padded_hog(scaled, self.cell, self.padding), span, self.padding)


class OctavePyramid:
    """FFLD's levels of one picture, each computed when it is asked for.

    A cell of level z spans 2^(z / interval + 2) pixels. The first octave has 4-pixel cells and the
    rest 8-pixel cells, so that parts see twice their root's detail without enlarging the picture.
    """

    def __init__(self, image: np.ndarray, interval: int, padding: int) -> None:
        self.interval = interval
        self.padding = padding
        self.size = image.shape[1::-1]
        if image.shape[0] * image.shape[1] > MAX_PART_PIXELS:
            raise InputError(
                f"A picture of {self.size[0]} x {self.size[1]} pixels is over a part model's limit "
                f"of {MAX_PART_PIXELS // 10**6} megapixels; shrink it."
            )
        self.n_levels = max(ceil(interval * log2(min(self.size) / _SHORTEST_SIDE)) + 1, 0)
        self._scaled: dict[int, Sequence[np.ndarray]] = {0: cv2.split(image)}

    def span(self, z: Any) -> Any:
        """The side of a cell of level z, in the picture's pixels. z may be an array of levels."""
        return 2 ** (z / self.interval + 2)

    def features(self, z: int) -> np.ndarray:
        """The features (rows, columns, 32) of level z, with its padding."""
        planes, cell = self._source(z)
        return padded_hog(planes, cell, self.padding)

    def origin(self, z: Any) -> np.ndarray:
        """The x and y of the cell at which `features(z)` begins: 0, except in a `Tile`.

        z may be an array of levels.
        """
        return np.zeros((*np.shape(z), 2), int)

    def _source(self, z: int) -> tuple[Sequence[np.ndarray], int]:
        """The colour planes that level z is computed from, and its cell's side in their pixels."""
        if z < self.interval:
            return self._planes(z), 4
        return self._planes(z - self.interval), 8

    def _planes(self, step: int) -> Sequence[np.ndarray]:
        """The colour planes, scaled by 2^(-step / interval).

        They are made from the planes an octave larger, or in the first octave from the picture.
        """
        if step not in self._scaled:
            source = max(step - self.interval, 0)
            factor = 2 ** ((source - step) / self.interval)
            planes = self._planes(source)
            height, width = (ceil(side * factor) for side in planes[0].shape)
            self._scaled[step] = [
                _scaled_as_in_ffld(plane, factor, height, width) for plane in planes
            ]
        return self._scaled[step]


class Tile(OctavePyramid):
    """A piece of a pyramid: the cells under a box (in pixels), with a margin on every level.

    The margin is `before` cells at the left and top, and `after` cells at the right and bottom.
    """

    def __init__(self, whole: OctavePyramid, box: np.ndarray, before: int, after: int) -> None:
        vars(self).update(vars(whole))  # the scaled pictures are shared
        self.box = box
        self.before = before
        self.after = after

    def origin(self, z: Any) -> np.ndarray:
        cells = self.box[:2] // np.expand_dims(self.span(z), -1)
        return (cells.astype(int) + self.padding - self.before).clip(0)

    def features(self, z: int) -> np.ndarray:
        planes, cell = self._source(z)
        start = self.origin(z)
        stop = (self.box[2:] // self.span(z)).astype(int) + self.padding + self.after
        # A cell's features depend on the pixels of the next two.
        left, top = (start - self.padding - 2).clip(0)
        right, bottom = stop - self.padding + 2
        pixels = [p[top * cell : bottom * cell, left * cell : right * cell] for p in planes]
        features = padded_hog(pixels, cell, self.padding)
        return features[start[1] - top : stop[1] - top, start[0] - left : stop[0] - left]


def _scaled_as_in_ffld(plane: np.ndarray, factor: float, height: int, width: int) -> np.ndarray:
    # FFLD rounds the size up. Given that size, OpenCV would change the scale to suit it. So the
    # plane is widened a little, scaled by the exact factor, and then cut to size.
    wider = cv2.copyMakeBorder(plane, 0, 2, 0, 2, cv2.BORDER_REPLICATE)
    # In 8 bits OpenCV rounds differently from FFLD, which moves scores by up to 0.1.
    (scaled,) = _scaled([wider.astype(np.float32)], factor, cv2.INTER_LINEAR)
    scaled += 0.5  # so that the cast rounds to the nearest
    return scaled[:height, :width].astype(np.uint8)


def _scaled(planes: Sequence[np.ndarray], factor: float, method: int) -> Sequence[np.ndarray]:
    return [cv2.resize(plane, None, None, factor, factor, method) for plane in planes]
