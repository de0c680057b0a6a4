"""Turning the objects of a scene into positive training examples.

A detector's window has a fixed shape in HOG cells, so each object's box is resized (warped) to it.
A detector may have several shapes, and `component` is the index of one. Objects that the
annotations mark as difficult are not learned from.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from bovw.data.annotations import Scene
from bovw.detection.boxes import cut_out
from bovw.detection.windows.layout import WindowLayout
from bovw.features.hog import mirrored, padded_hog
from bovw.support.errors import InputError

#: Training uses no more objects than this, which bounds its time and memory.
MAX_OBJECTS = 5000


class WarpedWindow(NamedTuple):
    """A box that was resized to a window: the shape's index, its HOG features and its pixels."""

    component: int
    features: np.ndarray
    patch: np.ndarray


def shuffled(scenes: Sequence[Scene], seed: int) -> list[Scene]:
    """Put the scenes in a random order, so that the first few stand for all."""
    return [scenes[index] for index in np.random.default_rng(seed).permutation(len(scenes))]


def training_boxes(scenes: Sequence[Scene], name: str) -> np.ndarray:
    """The boxes (n, 4) of the objects that are not difficult. There must be some."""
    boxes = np.concatenate([np.empty((0, 4)), *(s.boxes[~s.difficult] for s in scenes)])
    if not len(boxes):
        raise InputError(f"The training scenes hold no {name} (difficult ones do not count).")
    return boxes


def warped_window(
    image: np.ndarray, box: np.ndarray, component: int, layout: WindowLayout
) -> WarpedWindow:
    """Resize a box to the window of this component, and describe it with its context."""
    cell = layout.pyramid.cell
    columns, rows = layout.shapes[component]
    # HOG normalises a cell by its neighbours, so one more cell is cut out all round, then dropped.
    patch = cut_out(image, box, (columns * cell, rows * cell), (layout.context + 1) * cell)
    features = padded_hog(cv2.split(patch), cell, 0)[1:-1, 1:-1]
    return WarpedWindow(component, features, patch[cell:-cell, cell:-cell])


def faces_the_other_way(features: np.ndarray) -> np.ndarray:
    """A mask (n,) of the examples (n, rows, columns, 32) to mirror so that all face one way.

    An example less its mirror image changes sign when the object turns round. So these differences
    are projected onto their first principal axis, and the sign tells the two facings apart.
    """
    asymmetry = (features - mirrored(features)).reshape(len(features), -1)
    axis = asymmetry[np.linalg.norm(asymmetry, axis=1).argmax()]
    for _ in range(20):  # the power method
        axis = (asymmetry @ axis) @ asymmetry
        axis /= np.linalg.norm(axis) or 1
    return asymmetry @ axis < 0
