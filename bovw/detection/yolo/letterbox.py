"""Fitting a picture into a network's square, and its boxes with it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bovw.data.pixels import resize

GREY = 128


@dataclass(frozen=True)
class Letterbox:
    """A picture of `size`, resized to `scaled`, with its corner at `corner` of the square.

    All three are whole pixels as x, y, so boxes map there and back exactly.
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
        """By default the whole picture, centred. `position` shares out the room left or lacking."""
        size = np.array(image.shape[1::-1])
        scaled = np.rint(size * zoom * side / size.max()).clip(1).astype(int)
        return cls(side, size, scaled, np.floor((side - scaled) * position).astype(int))

    def square(self, image: np.ndarray) -> np.ndarray:
        """The RGB picture on neutral grey."""
        square = np.full((self.side, self.side, 3), GREY, np.uint8)
        left, top = self.corner.clip(0)
        right, bottom = (self.corner + self.scaled).clip(0, self.side)
        x, y = (-self.corner).clip(0)
        scaled = resize(image, *self.scaled.tolist())
        square[top:bottom, left:right] = scaled[y : y + bottom - top, x : x + right - left]
        return square

    def to_square(self, boxes: np.ndarray) -> np.ndarray:
        """From the picture's pixels to shares of the square's side."""
        size, scaled, corner = np.tile([self.size, self.scaled, self.corner], 2)
        return (boxes * scaled / size + corner) / self.side

    def to_picture(self, boxes: np.ndarray) -> np.ndarray:
        """The inverse of `to_square`."""
        size, scaled, corner = np.tile([self.size, self.scaled, self.corner], 2)
        return (boxes * self.side - corner) * size / scaled
