"""Small operations on pixels, which the search for duplicates needs in several places."""

from math import sqrt

import cv2
import numpy as np

from bovw.data.pictures import Source, source_pixels
from bovw.data.pixels import resize

#: Pictures are compared with at most the area of this square, at which print is still legible.
_WORKING_SIDE = 900


def working_picture(source: Source, side: int = _WORKING_SIDE) -> np.ndarray:
    """The RGB pixels (H, W, 3) of a picture, shrunk if need be to an area of `side` × `side`."""
    # With `min_side`, a large JPEG may be decoded at a reduced size, which is quicker.
    picture = source_pixels(source, colour=True, min_side=2 * side // 3)
    height, width = picture.shape[:2]
    return scaled(picture, min(side / sqrt(width * height), 1))


def scaled(picture: np.ndarray, scale: float) -> np.ndarray:
    """The picture with both sides multiplied by `scale`."""
    height, width = picture.shape[:2]
    return resize(picture, max(1, round(width * scale)), max(1, round(height * scale)))


def to_grey(picture: np.ndarray) -> np.ndarray:
    """The brightness (H, W) of an RGB picture."""
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def eroded(mask: np.ndarray, rim: int) -> np.ndarray:
    """The mask (H, W) without a rim of this many pixels."""
    return cv2.erode(mask, np.ones((2 * rim + 1, 2 * rim + 1), np.uint8), borderValue=(0,))
