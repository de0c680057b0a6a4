"""EXIF orientations, by which a camera says how its stored pixels are to be set upright.

An orientation is a number from 1 to 8. It stands for up to two flips of the stored pixels, and then
perhaps a swap of their rows and columns.
"""

import numpy as np

#: The orientation of pixels that are stored upright.
UPRIGHT = 1
FLIPS_LEFT_RIGHT = (2, 3, 7, 8)
FLIPS_TOP_BOTTOM = (3, 4, 6, 7)
#: The orientations that swap rows and columns, and so width and height.
SIDEWAYS = (5, 6, 7, 8)


def upright_array(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """A view of stored pixels (H, W, ...), set upright by their orientation."""
    if orientation in FLIPS_LEFT_RIGHT:
        pixels = pixels[:, ::-1]
    if orientation in FLIPS_TOP_BOTTOM:
        pixels = pixels[::-1]
    if orientation in SIDEWAYS:
        pixels = pixels.swapaxes(0, 1)
    return pixels
