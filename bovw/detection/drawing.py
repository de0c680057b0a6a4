"""What detectors draw themselves with."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from bovw.features.hog import render

BLUE = (0, 170, 255)
#: Pixels to a cell of a template or a root.
CELL = 32
STROKES = (
    "A stroke lies along an edge direction. It is as bright as the weight that such an edge, in "
    "that cell, adds to a window's score or takes from it."
)

#: Iteration, mean loss a picture and validation mAP at each validation of a training.
Curve = Sequence[Sequence[float]]


class Panels(NamedTuple):
    """Rows of RGB pictures, with a title for each column and a caption for each row."""

    titles: list[str]
    rows: list[list[np.ndarray]]
    captions: list[str]
    #: How to read the pictures.
    legend: str = ""
    #: The report charts it as the last picture of the last row.
    curve: Curve | None = None


def outline(image: np.ndarray, box: ArrayLike, colour: tuple[int, ...], thickness: int) -> None:
    """Draw a box on the image."""
    left, top, right, bottom = np.rint(box).astype(int).tolist()
    cv2.rectangle(image, (left, top), (right - 1, bottom - 1), colour, thickness)


def rendered(filters: list[np.ndarray], cell: int) -> list[np.ndarray]:
    """The filters, drawn as one so that they share a scale of brightness."""
    widest = max(weights.shape[1] for weights in filters)
    even = [np.pad(w, ((0, 0), (0, widest - w.shape[1]), (0, 0))) for w in filters]
    picture = cv2.cvtColor(render(np.concatenate(even), cell), cv2.COLOR_GRAY2RGB)
    pieces = np.split(picture, np.cumsum([len(w) * cell for w in filters[:-1]], dtype=int))
    return [piece[:, : w.shape[1] * cell] for piece, w in zip(pieces, filters, strict=True)]
