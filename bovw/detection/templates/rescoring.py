"""A second opinion on the scanner's few best windows, from a kernel SVM that sees colour.

The scanner is linear and colour-blind, which is what makes it fast. Rescoring its candidates with
colour HOG follows Wang et al. 2013.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np

from bovw.detection.boxes import cut_out
from bovw.features.hog import padded_hog
from bovw.support.archive import Archive
from bovw.svm.kernels import Kernel
from bovw.svm.one_versus_all import BinarySvm, n_class_SVM_train

#: The most objects, and the most false alarms, that it learns from.
MAX_EXAMPLES = 2000

_CELL = 5
#: The shares of a vector's squared length: the HOG of each of Y, Cr and Cb, and the hues.
_HOG_SHARES, _HUE_SHARE = (0.5, 0.125, 0.125), 0.25
#: Red against green, and yellow against blue; and about the length of each.
_OPPONENTS = np.array([[1, 1], [-1, 1], [0, -2]], np.float32)
_LENGTHS = np.array([1.4, 2.4], np.float32)


@dataclass(frozen=True)
class Rescorer:
    """Judges a box, resized to `cells` (columns, rows), with `context` cells around it."""

    cells: tuple[int, int]
    context: int
    svm: BinarySvm

    @classmethod
    def train(
        cls,
        cells: tuple[int, int],
        context: int,
        positives: Sequence[np.ndarray],
        negatives: Sequence[np.ndarray],
        n_jobs: int | None,
    ) -> Self:
        """Learn from the `appearance` of objects and of the scanner's false alarms."""
        labels = np.repeat([1, 0], [len(positives), len(negatives)])
        vectors = np.array([*positives, *negatives])
        svms = n_class_SVM_train(vectors, labels, "rbf", 10, 1, n_jobs=n_jobs)
        return cls(cells, context, svms[1])

    def packed(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Its entry in a file's header, and its arrays."""
        svm = self.svm
        facts = {"cells": self.cells, "context": self.context}
        arrays = {"rescorer.weights": svm.weights, "rescorer.basis": np.asarray(svm.basis)}
        return facts | {"bias": svm.bias, "gamma": svm.kernel.gamma}, arrays

    @classmethod
    def unpacked(cls, archive: Archive) -> Self:
        """The rescorer that was `packed`."""
        facts = archive.header["rescorer"]
        columns, rows = map(int, facts["cells"])
        shape = (columns, rows), int(facts["context"])
        blank = appearance(np.zeros((1, 1, 3), np.uint8), np.array([0, 0, 1, 1]), *shape)
        basis = archive.array("rescorer.basis", -1, len(blank))
        weights = archive.array("rescorer.weights", len(basis), dtype=float)
        kernel = Kernel("rbf", float(facts["gamma"]))
        return cls(*shape, BinarySvm(1, weights, float(facts["bias"]), kernel, basis))

    def scores(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """One score a box, above 0 for an object."""
        vectors = [appearance(image, box, self.cells, self.context) for box in boxes]
        return self.svm.decision_function(vectors)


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
    return np.concatenate([*map(_scaled, hogs, _HOG_SHARES), _scaled(hues, _HUE_SHARE, 0.005)])


def _scaled(part: np.ndarray, share: float, floor: float = 0) -> np.ndarray:
    """With a squared length of `share`, or less if its mean square is not well above `floor`."""
    return part * np.float32(share / (part @ part + floor * len(part) + 1e-6)) ** 0.5
