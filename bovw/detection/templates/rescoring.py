"""A second opinion on the scanner's few best windows, from a kernel SVM that sees colour.

The scanner is linear and colour-blind, which is what makes it fast. Rescoring its candidates with
colour HOG follows Wang et al. 2013.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import cv2
import numpy as np

from bovw.detection.boxes import cut_out, sides
from bovw.features.hog import padded_hog
from bovw.support.archive import Archive, as_number, as_whole
from bovw.svm.kernels import Kernel
from bovw.svm.one_versus_all import BinarySvm, n_class_SVM_predict, n_class_SVM_train

#: The most false alarms that it learns from, and about the most boxes of one class.
MAX_EXAMPLES = 2000

_CELL, _DIMENSIONS = 5, 384
_C, _RIDGE = 10, 0.3
#: The shares of a vector's squared length: the HOG of each of Y, Cr and Cb, and the hues.
_HOG_SHARES, _HUE_SHARE = (0.5, 0.125, 0.125), 0.25
#: Red against green, and yellow against blue; and about the length of each.
_OPPONENTS = np.array([[1, 1], [-1, 1], [0, -2]], np.float32)
_LENGTHS = np.array([1.4, 2.4], np.float32)


class View(NamedTuple):
    """A window on an object: its `appearance`, the class, and how far its edges are off."""

    vector: np.ndarray
    label: int
    #: From the window's edges to the object's, in the window's width and height.
    shifts: np.ndarray


def view_of(
    image: np.ndarray, pair: np.ndarray, label: int, shape: tuple[tuple[int, int], int]
) -> View:
    """`pair` is the window and the object's box, and `shape` the rescorer's cells and context."""
    window, truth = pair
    shifts = (truth - window) / np.tile(sides(window), 2)
    return View(appearance(image, window, *shape), label, shifts)


@dataclass(frozen=True)
class Rescorer:
    """Judges a box, resized to `cells` (columns, rows), with `context` cells around it."""

    cells: tuple[int, int]
    context: int
    #: For each class, against the background and the other classes.
    svms: Sequence[BinarySvm]
    #: (length, dimensions): the main axes of the `appearance`. Older models use it whole.
    axes: np.ndarray | None = None
    #: (dimensions + 1, 4): a linear estimate of `View.shifts`. Older models have none.
    fitter: np.ndarray | None = None
    #: Its weight in a detection's score. The scanner has the rest.
    share: float = 0.7

    @classmethod
    def train(
        cls,
        cells: tuple[int, int],
        context: int,
        objects: Sequence[View],
        false_alarms: Sequence[np.ndarray],
        n_jobs: int | None,
    ) -> Self:
        """Learn from the `appearance` of objects and of the scanner's false alarms."""
        vectors = np.array([*(view.vector for view in objects), *false_alarms])
        axes = _main_axes(vectors)
        points = vectors @ axes
        targets = [view.label for view in objects] + [-1] * len(false_alarms)
        gamma = 1 if max(targets) else 2  # the vectors of several classes lie further apart
        svms = n_class_SVM_train(points, targets, "rbf", _C, gamma, n_jobs=n_jobs)
        fitter = _ridge(points[: len(objects)], np.array([view.shifts for view in objects]))
        return cls(cells, context, svms[1:], axes, fitter)

    def packed(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Its entry in a file's header, and its arrays."""
        first = self.svms[0]
        facts = {
            "cells": self.cells,
            "context": self.context,
            "gamma": first.kernel.gamma,
            "share": self.share,
        }
        arrays = {
            "weights": [svm.weights for svm in self.svms],
            "basis": first.basis,
            "axes": self.axes,
            "fitter": self.fitter,
        }
        named = {
            f"rescorer.{key}": np.asarray(own) for key, own in arrays.items() if own is not None
        }
        return facts | {"bias": [svm.bias for svm in self.svms]}, named

    @classmethod
    def unpacked(cls, archive: Archive, n_classes: int) -> Self:
        """The rescorer that was `packed`."""
        facts = archive.header["rescorer"]
        columns, rows = (as_whole(count, 1, 200) for count in facts["cells"])
        shape = (columns, rows), as_whole(facts["context"], 0, 200)
        length = len(appearance(np.zeros((1, 1, 3), np.uint8), np.array([0, 0, 1, 1]), *shape))
        axes = fitter = None
        if "rescorer.axes" in archive.arrays:  # a model from version 1 has none, even saved again
            axes = archive.array("rescorer.axes", length, -1)
            length = axes.shape[1]
            fitter = archive.array("rescorer.fitter", length + 1, 4)
        basis = archive.array("rescorer.basis", -1, length)
        shape_of_weights = (
            [len(basis)] if archive.header["version"] == 1 else [n_classes, len(basis)]
        )
        weights = np.atleast_2d(archive.array("rescorer.weights", *shape_of_weights, dtype=float))
        kernel = Kernel("rbf", as_number(facts["gamma"], 0))
        pairs = enumerate(zip(weights, np.atleast_1d(facts["bias"]).tolist(), strict=True))
        svms = [BinarySvm(n, own, as_number(bias), kernel, basis) for n, (own, bias) in pairs]
        return cls(*shape, svms, axes, fitter, as_number(facts.get("share", cls.share), 0, 1))

    def judge(self, image: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Scores (n, classes), above 0 for an object of that class; and better-fitting boxes."""
        points = np.array([appearance(image, box, self.cells, self.context) for box in boxes])
        if self.axes is not None and self.fitter is not None:
            points = points @ self.axes
            shifts = (points @ self.fitter[:-1] + self.fitter[-1]).clip(-0.3, 0.3)
            boxes = boxes + shifts * np.tile(sides(boxes), 2)
        return np.asarray(n_class_SVM_predict(points, self.svms)[1]), boxes


def _ridge(points: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Least squares with a penalty on all but the constant term, which is the last row."""
    rows = np.column_stack([points, np.ones(len(points))])
    penalty = np.diag(np.r_[np.full(points.shape[1], _RIDGE), 0])
    return np.linalg.solve(rows.T @ rows + penalty, rows.T @ values).astype(np.float32)


def _main_axes(vectors: np.ndarray) -> np.ndarray:
    """Nearly the principal axes, by one step of the power method from random rows."""
    centred = vectors - vectors.mean(axis=0)
    start = centred[np.random.default_rng(0).permutation(len(centred))[:_DIMENSIONS]]
    mixtures = np.linalg.qr(centred @ start.T)[0]
    return np.ascontiguousarray(np.linalg.qr(centred.T @ mixtures)[0], np.float32)


def appearance(
    image: np.ndarray, box: np.ndarray, cells: tuple[int, int], context: int
) -> np.ndarray:
    """Of a box in an RGB image: HOG of brightness and two opponent colours, and each cell's hue."""
    patch = cut_out(image, box, (cells[0] * _CELL, cells[1] * _CELL), context * _CELL)
    planes = cv2.split(cv2.cvtColor(patch, cv2.COLOR_RGB2YCrCb))
    hogs = [padded_hog([plane], _CELL, 0)[..., :27].ravel() for plane in planes]
    means = cv2.resize(patch.astype(np.float32), None, None, 1 / _CELL, 1 / _CELL, cv2.INTER_AREA)
    # Log ratios, less their mean over the patch, change little with the light's strength or tint.
    hues = np.log(means + 8) @ _OPPONENTS / _LENGTHS
    hues = (hues - hues.mean(axis=(0, 1)) / 2).ravel()
    return np.concatenate(
        [*map(_scaled, hogs, _HOG_SHARES, strict=True), _scaled(hues, _HUE_SHARE, 0.005)]
    )


def _scaled(part: np.ndarray, share: float, floor: float = 0) -> np.ndarray:
    """With a squared length of `share`, or less if its mean square is not well above `floor`."""
    return part * np.float32(share / (part @ part + floor * len(part) + 1e-6)) ** 0.5
