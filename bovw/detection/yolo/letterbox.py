"""Fitting a picture into a network's square, and its boxes with it.

The picture keeps its proportions and the rest of the square is grey, like the bars around a wide
film on television, which are called a letterbox.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bovw.data.pixels import resize

GREY = 128


@dataclass(frozen=True)
class Letterbox:
    """Where a picture lies in a square of `side` pixels.

    `size` is the picture's width and height, and `scaled` is the same after resizing. `corner` is
    the x and y of its top-left corner in the square. All are whole pixels, so boxes map there and
    back exactly.
    """

    side: int
    size: np.ndarray
    scaled: np.ndarray
    corner: np.ndarray

    @classmethod
    def of(
        cls,
        image: np.ndarray,
        side: int,
        zoom: float | np.ndarray = 1,
        position: float | np.ndarray = 0.5,
    ) -> Self:
        """Fit an image into a square of this side. By default it is whole and centred.

        `position` goes from 0 to 1, and says how much of the spare room lies left and above.
        """
        size = np.array(image.shape[1::-1])
        scaled = np.rint(size * zoom * side / size.max()).clip(1).astype(int)
        return cls(side, size, scaled, np.floor((side - scaled) * position).astype(int))

    def square(self, image: np.ndarray) -> np.ndarray:
        """Lay the RGB image on a grey square (side, side, 3)."""
        square = np.full((self.side, self.side, 3), GREY, np.uint8)
        # A zoomed picture may stick out of the square, so only its part from (x, y) on is copied.
        left, top = self.corner.clip(0)
        right, bottom = (self.corner + self.scaled).clip(0, self.side)
        x, y = (-self.corner).clip(0)
        scaled = resize(image, *self.scaled.tolist())
        square[top:bottom, left:right] = scaled[y : y + bottom - top, x : x + right - left]
        return square

    def to_square(self, boxes: np.ndarray) -> np.ndarray:
        """Map boxes (n, 4) from the picture's pixels to shares of the square's side."""
        size, scaled, corner = np.tile([self.size, self.scaled, self.corner], 2)
        return (boxes * scaled / size + corner) / self.side

    def to_picture(self, boxes: np.ndarray) -> np.ndarray:
        """Map boxes (n, 4) from shares of the square's side to the picture's pixels."""
        size, scaled, corner = np.tile([self.size, self.scaled, self.corner], 2)
        return (boxes * self.side - corner) * size / scaled
