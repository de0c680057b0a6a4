"""The rescorer: a kernel SVM that sees colour, and judges the scanner's best windows again.

The scanner (`scanning.py`) tries every window of a picture. It is linear and colour-blind, which is
what makes it fast. Its few candidates are scored again with a histogram of oriented gradients
(HOG) of each colour plane, as in Wang et al. 2013.

The rescorer also has a box regressor, a linear model that moves a window's edges nearer to the
object's. Both work on a box's `appearance` vector, reduced to its principal axes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import cv2
import numpy as np

from bovw.detection.boxes import cut_out, sides
from bovw.detection.windows.layout import WindowLayout
from bovw.features.hog import padded_hog
from bovw.support.archive import Archive, as_number, as_whole
from bovw.svm.kernels import Kernel
from bovw.svm.one_versus_all import BinarySvm, n_class_SVM_predict, n_class_SVM_train

#: The most false alarms that the rescorer learns from, and about the most boxes of one class.
MAX_EXAMPLES = 2000

#: A cell's side in pixels, and the dimensions that an `appearance` is reduced to.
_CELL = 5
_DIMENSIONS = 384
#: The SVM's cost of an error, and the box regressor's penalty.
_C = 10
_RIDGE = 0.3
#: The box regressor moves an edge by at most this share of the box's side.
_LARGEST_SHIFT = 0.3
#: The SVM's label for a false alarm. It sorts before every class.
_BACKGROUND = -1
#: The shares of an `appearance`'s squared length. The HOGs are those of brightness (Y) and of the
#: two colour differences (Cr and Cb).
_HOG_SHARES = (0.5, 0.125, 0.125)
_HUE_SHARE = 0.25
#: Hues with a mean square below about this are the noise of a grey patch.
_HUE_NOISE = 0.005
#: The columns turn RGB into red - green and red + green - 2 blue. `_LENGTHS` are about their norms.
_OPPONENTS = np.array([[1, 1], [-1, 1], [0, -2]], np.float32)
_LENGTHS = np.array([1.4, 2.4], np.float32)
#: HOG's first channels are the edge directions. The rest are not used here.
_DIRECTION_CHANNELS = 27
#: Added to a colour's value before its logarithm, which would magnify the noise in dark cells.
_DARK_OFFSET = 8


class RescorerExample(NamedTuple):
    """A window on an object: its `appearance`, the class, and how far its edges are off."""

    vector: np.ndarray
    label: int
    #: From the window's edges to the object's, in the window's width and height.
    shifts: np.ndarray


def rescorer_example(
    image: np.ndarray, window: np.ndarray, truth: np.ndarray, label: int, layout: WindowLayout
) -> RescorerExample:
    """Describe the box `window`, which lies on an object whose own box is `truth`."""
    shifts = (truth - window) / np.tile(sides(window), 2)
    vector = appearance(image, window, layout.typical_shape, layout.context)
    return RescorerExample(vector, label, shifts)


@dataclass(frozen=True)
class Rescorer:
    """Judges a box, resized to `cells` (columns, rows), with `context` cells around it."""

    cells: tuple[int, int]
    context: int
    #: An SVM for each class, against the background and the other classes.
    svms: Sequence[BinarySvm]
    #: (length, dimensions): the main axes of the `appearance`. Older models use it whole.
    axes: np.ndarray | None = None
    #: (dimensions + 1, 4): a linear estimate of `RescorerExample.shifts`. Older models have none.
    box_regressor: np.ndarray | None = None
    #: The rescorer's weight in a detection's score. The scanner has the rest.
    share: float = 0.7

    @classmethod
    def train(
        cls,
        layout: WindowLayout,
        objects: Sequence[RescorerExample],
        false_alarms: Sequence[np.ndarray],
        n_jobs: int | None,
    ) -> Self:
        """Learn from the `appearance` of objects and of the scanner's false alarms."""
        vectors = np.array([*(example.vector for example in objects), *false_alarms])
        axes = _main_axes(vectors)
        points = vectors @ axes
        labels = [example.label for example in objects] + [_BACKGROUND] * len(false_alarms)
        gamma = 1 if max(labels) > 0 else 2  # the vectors of several classes lie further apart
        # The first SVM is the background's, which is not needed.
        _, *svms = n_class_SVM_train(points, labels, "rbf", _C, gamma, n_jobs=n_jobs)
        shifts = np.array([example.shifts for example in objects])
        box_regressor = _ridge(points[: len(objects)], shifts)
        return cls(layout.typical_shape, layout.context, svms, axes, box_regressor)

    def packed(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The rescorer's entry in a file's header, and its arrays."""
        first = self.svms[0]
        facts = {
            "cells": self.cells,
            "context": self.context,
            "gamma": first.kernel.gamma,
            "share": self.share,
            "bias": [svm.bias for svm in self.svms],
        }
        arrays = {
            "rescorer.weights": np.array([svm.weights for svm in self.svms]),
            "rescorer.basis": np.asarray(first.basis),
        }
        if self.axes is not None and self.box_regressor is not None:
            arrays["rescorer.axes"] = self.axes
            arrays["rescorer.fitter"] = self.box_regressor  # the file format's name for it
        return facts, arrays

    @classmethod
    def unpacked(cls, archive: Archive, n_classes: int) -> Self:
        """Read the rescorer that `packed` put into an archive."""
        facts = archive.header["rescorer"]
        columns, rows = (as_whole(count, 1, 200) for count in facts["cells"])
        context = as_whole(facts["context"], 0, 200)
        # Describing any picture shows how long the stored vectors must be.
        blank = np.zeros((1, 1, 3), np.uint8)
        length = len(appearance(blank, np.array([0, 0, 1, 1]), (columns, rows), context))
        axes = None
        box_regressor = None
        if "rescorer.axes" in archive.arrays:  # models first saved as version 1 have none
            axes = archive.array("rescorer.axes", length, -1)
            length = axes.shape[1]
            box_regressor = archive.array("rescorer.fitter", length + 1, 4)
        basis = archive.array("rescorer.basis", -1, length)
        if archive.header["version"] == 1:
            weights = archive.array("rescorer.weights", len(basis), dtype=float)[None]
        else:
            weights = archive.array("rescorer.weights", n_classes, len(basis), dtype=float)
        biases = np.atleast_1d(facts["bias"]).tolist()
        kernel = Kernel("rbf", as_number(facts["gamma"], 0))
        svms = []
        for label, (class_weights, bias) in enumerate(zip(weights, biases, strict=True)):
            svms.append(BinarySvm(label, class_weights, as_number(bias), kernel, basis))
        share = as_number(facts.get("share", cls.share), 0, 1)
        return cls((columns, rows), context, svms, axes, box_regressor, share)

    def judge(self, image: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Judge boxes (n, 4). Returns their scores (n, classes), and better-fitting boxes."""
        points = np.array([appearance(image, box, self.cells, self.context) for box in boxes])
        if self.axes is not None and self.box_regressor is not None:
            points = points @ self.axes
            shifts = points @ self.box_regressor[:-1] + self.box_regressor[-1]
            shifts = shifts.clip(-_LARGEST_SHIFT, _LARGEST_SHIFT)
            boxes = boxes + shifts * np.tile(sides(boxes), 2)
        _, scores = n_class_SVM_predict(points, self.svms)
        return np.asarray(scores), boxes


def _ridge(points: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Least squares with a penalty on all but the constant term, which is the last row."""
    rows = np.column_stack([points, np.ones(len(points))])
    penalty = np.diag(np.r_[np.full(points.shape[1], _RIDGE), 0])
    return np.linalg.solve(rows.T @ rows + penalty, rows.T @ values).astype(np.float32)


def _main_axes(vectors: np.ndarray) -> np.ndarray:
    """Approximate the principal axes, by one step of the power method from random rows."""
    centred = vectors - vectors.mean(axis=0)
    start = centred[np.random.default_rng(0).permutation(len(centred))[:_DIMENSIONS]]
    # Each product turns the directions further towards those of most variance. After each, a QR
    # decomposition makes them perpendicular again, or they would all become the first axis.
    row_weights = np.linalg.qr(centred @ start.T).Q
    axes = np.linalg.qr(centred.T @ row_weights).Q
    return np.ascontiguousarray(axes, np.float32)


def appearance(
    image: np.ndarray, box: np.ndarray, cells: tuple[int, int], context: int
) -> np.ndarray:
    """Describe a box by the HOG of its brightness and two opponent colours, and its cells' hues."""
    patch = cut_out(image, box, (cells[0] * _CELL, cells[1] * _CELL), context * _CELL)
    planes = cv2.split(cv2.cvtColor(patch, cv2.COLOR_RGB2YCrCb))
    hogs = [padded_hog([plane], _CELL, 0)[..., :_DIRECTION_CHANNELS].ravel() for plane in planes]
    means = cv2.resize(patch.astype(np.float32), None, None, 1 / _CELL, 1 / _CELL, cv2.INTER_AREA)
    # Ratios of colours change little with the light's strength. Taking off half of their mean over
    # the patch lessens the effect of the light's tint, but keeps some of the object's own colour.
    hues = np.log(means + _DARK_OFFSET) @ _OPPONENTS / _LENGTHS
    hues = (hues - hues.mean(axis=(0, 1)) / 2).ravel()
    parts = [_scaled(hog, share) for hog, share in zip(hogs, _HOG_SHARES, strict=True)]
    parts.append(_scaled(hues, _HUE_SHARE, floor=_HUE_NOISE))
    return np.concatenate(parts)


def _scaled(part: np.ndarray, share: float, floor: float = 0) -> np.ndarray:
    """Scale a vector to a squared length of `share`.

    A vector whose mean square is not well above `floor` stays shorter, since it is mostly noise.
    """
    return part * np.float32(share / (part @ part + floor * len(part) + 1e-6)) ** 0.5
