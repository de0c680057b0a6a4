"""Turning the objects of a scene into training examples."""

from typing import NamedTuple

import cv2
import numpy as np

from bovw.detection.boxes import cut_out, sides
from bovw.detection.layout import Layout
from bovw.features.hog import mirrored, padded_hog


class Example(NamedTuple):
    """One view of an object: its window shape, its features and the pixels behind them."""

    component: int
    features: np.ndarray
    patch: np.ndarray


def jittered(box: np.ndarray, copies: int, rng: np.random.Generator) -> np.ndarray:
    """The box and `copies - 1` near misses, as far off as the scanner's grid can be."""
    centres = (box[:2] + box[2:]) / 2 + sides(box) * rng.uniform(-0.06, 0.06, (copies - 1, 2))
    halves = sides(box) / 2 * np.exp(rng.uniform(-0.09, 0.09, (copies - 1, 1)))
    return np.vstack([box, np.hstack([centres - halves, centres + halves])])


def example(image: np.ndarray, box: np.ndarray, component: int, layout: Layout) -> Example:
    """The box, resized to its window."""
    cell, (columns, rows) = layout.pyramid.cell, layout.shapes[component]
    # One more cell all round gives the outer cells their true normalisers.
    patch = cut_out(image, box, (columns * cell, rows * cell), (layout.context + 1) * cell)
    features = padded_hog(cv2.split(patch), cell, 0)[1:-1, 1:-1]
    return Example(component, features, patch[cell:-cell, cell:-cell])


def faces_the_other_way(features: np.ndarray) -> np.ndarray:
    """Which of the examples (n, rows, columns, 32) to mirror so that all face the same way.

    It is the sign along the main axis of how the examples differ from their mirror images.
    """
    lopsided = (features - mirrored(features)).reshape(len(features), -1)
    direction = lopsided[np.linalg.norm(lopsided, axis=1).argmax()]
    for _ in range(20):
        direction = (lopsided @ direction) @ lopsided
        direction /= np.linalg.norm(direction) or 1
    return lopsided @ direction < 0
