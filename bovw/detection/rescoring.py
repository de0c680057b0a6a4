"""A second opinion on the scanner's few best windows, from a kernel SVM that sees colour.

The scanner is linear and colour-blind, which is what makes it fast. Rescoring its candidates with
colour HOG follows Wang et al. 2013.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from bovw.detection.boxes import cut_out
from bovw.features.hog import padded_hog
from bovw.svm import BinarySvm, n_class_SVM_train

#: The most objects, and the most false alarms, that it learns from.
MAX_EXAMPLES = 2000

_CELL = 5
_COLOUR_SHARE = 0.25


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
        return cls(
            cells, context, n_class_SVM_train(vectors, labels, "rbf", 10, 1, n_jobs=n_jobs)[1]
        )

    def scores(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """One score a box, above 0 for an object."""
        return self.svm.decision_function(
            [appearance(image, b, self.cells, self.context) for b in boxes]
        )


def appearance(
    image: np.ndarray, box: np.ndarray, cells: tuple[int, int], context: int
) -> np.ndarray:
    """Of a box in an RGB image: HOG of brightness and two opponent colours, and each cell's hue."""
    patch = cut_out(image, box, (cells[0] * _CELL, cells[1] * _CELL), context * _CELL)
    planes = cv2.split(cv2.cvtColor(patch, cv2.COLOR_RGB2YCrCb))
    shape = [padded_hog([plane], _CELL, 0)[..., :27].ravel() for plane in planes]
    means = cv2.resize(patch.astype(np.float32), None, None, 1 / _CELL, 1 / _CELL, cv2.INTER_AREA)
    # Log ratios, less their mean over the patch, change little with the light's strength or tint.
    hues = (
        np.log(means + 8)
        @ np.array([[1, 1], [-1, 1], [0, -2]], np.float32)
        / np.array([1.4, 2.4], np.float32)
    )
    hues = (hues - hues.mean(axis=(0, 1)) / 2).ravel()
    parts = [
        (shape[0], 0.5, 0),
        (shape[1], 0.125, 0),
        (shape[2], 0.125, 0),
        (hues, _COLOUR_SHARE, 0.005),
    ]
    return np.concatenate(
        [
            part * np.float32(share / (part @ part + floor * len(part) + 1e-6)) ** 0.5
            for part, share, floor in parts
        ]
    )
