"""Drawing boxes, their scores and HOG filters on RGB images."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from bovw.features.hog import render

#: Red, green and blue, from 0 to 255.
Colour = tuple[int, int, int]

BLUE = (0, 170, 255)
YELLOW = (255, 215, 0)
WHITE = (255, 255, 255)
BLACK = (0, 0, 0)
GREY = (170, 170, 170)
# A light green and a dark red, which stay apart when printed in grey.
GREEN = (60, 255, 60)
RED = (225, 0, 30)

#: A HOG cell of a whole object's filter is drawn this many pixels wide.
CELL = 32
#: The legend of a drawn filter.
STROKES = (
    "A stroke lies along an edge direction. It is as bright as the weight that such an edge, in "
    "that cell, adds to a window's score or takes from it."
)

#: A row for each validation during training: iteration, mean loss per picture and validation mAP.
LearningCurve = Sequence[Sequence[float]]


class Panels(NamedTuple):
    """Rows of RGB pictures, with a title for each column and a caption for each row."""

    titles: list[str]
    rows: list[list[np.ndarray]]
    captions: list[str]
    #: How to read the pictures.
    legend: str = ""
    #: If there is a curve, the report charts it as the last picture of the last row.
    curve: LearningCurve | None = None


def line_thickness(image: np.ndarray) -> int:
    """The thickness in pixels of a line that is still seen when the image fits a screen."""
    return max(2, round(max(image.shape) / 700))


def outline(image: np.ndarray, box: ArrayLike, colour: Colour, thickness: int) -> None:
    """Draw a box on the image."""
    left, top, right, bottom = np.rint(box).astype(int).tolist()
    cv2.rectangle(image, (left, top), (right - 1, bottom - 1), colour, thickness)


def tag(image: np.ndarray, text: str, box: np.ndarray, colour: Colour) -> None:
    """Write on a coloured label above a box, moved so that it stays inside the image."""
    font = cv2.FONT_HERSHEY_SIMPLEX
    size = line_thickness(image) / 5
    (width, height), _ = cv2.getTextSize(text, font, size, 1)
    x = min(round(box[0]), image.shape[1] - width - 4)
    y = max(round(box[1]), height + 4)
    cv2.rectangle(image, (x - 1, y - height - 4), (x + width + 3, y), colour, cv2.FILLED)
    ink = WHITE if colour == RED else BLACK
    cv2.putText(image, text, (x + 1, y - 2), font, size, ink, 1, cv2.LINE_AA)


def rendered_filters(filters: list[np.ndarray], cell: int) -> list[np.ndarray]:
    """Draw HOG filters (rows, columns, 32) as RGB pictures that share a scale of brightness."""
    # The filters are stacked and drawn as one, which is then cut apart again.
    widest = max(weights.shape[1] for weights in filters)
    padded = [np.pad(w, ((0, 0), (0, widest - w.shape[1]), (0, 0))) for w in filters]
    stacked = cv2.cvtColor(render(np.concatenate(padded), cell), cv2.COLOR_GRAY2RGB)
    pictures = []
    top = 0
    for weights in filters:
        rows, columns, _ = weights.shape
        pictures.append(stacked[top : top + rows * cell, : columns * cell])
        top += rows * cell
    return pictures
