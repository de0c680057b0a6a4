"""Close-ups of boxes for a report, and saving an RGB picture."""

from pathlib import Path

import numpy as np

from bovw.data.annotations import Scene
from bovw.data.decode import read_image
from bovw.data.pixels import encoded
from bovw.detection.boxes import centres, cut_out, sides
from bovw.detection.drawing import Colour, outline
from bovw.support.files import atomic_write

#: A close-up is this many times as wide as its box's longer side.
_SURROUNDINGS = 1.6
#: The grey level of what lies outside the scene.
_OUTSIDE = 235


def close_up(scene: Scene, box: np.ndarray, colour: Colour, size: int = 220) -> np.ndarray:
    """Draw a box with its surroundings, as an RGB picture (size, size, 3)."""
    image = read_image(scene.path, colour=True)
    centre = centres(box)
    half = _SURROUNDINGS / 2 * sides(box).max()
    rim = int(4 * half / size) + 2  # wide enough to stay pure grey when the picture is reduced
    framed = np.pad(image, ((rim, rim), (rim, rim), (0, 0)), constant_values=_OUTSIDE)
    picture = cut_out(framed, np.r_[centre - half, centre + half] + rim, (size, size), 0)
    outline(picture, (box - np.tile(centre - half, 2)) * size / (2 * half), colour, 2)
    return picture


def save_picture(path: Path, rgb: np.ndarray) -> None:
    """Write an RGB picture as a PNG or JPEG, as the extension says."""
    with atomic_write(path) as file:
        file.write(encoded(rgb, path.suffix))
