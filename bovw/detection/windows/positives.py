"""Turning the objects of a scene into training examples."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from bovw.data.annotations import Scene
from bovw.detection.boxes import cut_out
from bovw.detection.windows.layout import Layout
from bovw.features.hog import mirrored, padded_hog
from bovw.support.errors import InputError

MAX_OBJECTS = 5000


class Example(NamedTuple):
    """One view of an object: its window shape, its features and the pixels behind them."""

    component: int
    features: np.ndarray
    patch: np.ndarray


def shuffled(scenes: Sequence[Scene], seed: int) -> list[Scene]:
    """In a random order, so that the first few stand for all."""
    return [scenes[index] for index in np.random.default_rng(seed).permutation(len(scenes))]


def training_boxes(scenes: Sequence[Scene], name: str) -> np.ndarray:
    """The boxes (n, 4) of the objects that are not difficult. There must be some."""
    boxes = np.concatenate([np.empty((0, 4)), *(s.boxes[~s.difficult] for s in scenes)])
    if not len(boxes):
        raise InputError(f"The training scenes hold no {name} (difficult ones do not count).")
    return boxes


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
