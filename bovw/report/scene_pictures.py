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
    half_side = _SURROUNDINGS / 2 * sides(box).max()
    top_left = centre - half_side
    square = np.concatenate([top_left, centre + half_side])

    # Beyond the scene, `cut_out` repeats the outermost pixels, so the scene gets a grey rim. The
    # rim is over two of the close-up's pixels wide, and so stays pure grey when it is reduced.
    rim = int(4 * half_side / size) + 2
    framed = np.pad(image, ((rim, rim), (rim, rim), (0, 0)), constant_values=_OUTSIDE)
    picture = cut_out(framed, square + rim, (size, size), margin=0)

    box_in_picture = (box - np.tile(top_left, 2)) * size / (2 * half_side)
    outline(picture, box_in_picture, colour, thickness=2)
    return picture


def save_picture(path: Path, rgb: np.ndarray) -> None:
    """Write an RGB picture as a PNG or JPEG, as the extension says."""
    with atomic_write(path) as file:
        file.write(encoded(rgb, path.suffix))
