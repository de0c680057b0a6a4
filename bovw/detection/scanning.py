"""Sliding templates over a pyramid level."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from bovw.detection.pyramid import Level
from bovw.features.hog import mirrored
from bovw.support.jit import kernel


@dataclass(frozen=True, eq=False)
class Template:
    """A linear filter (rows, columns, 32). Its outer `context` cells lie around the object."""

    weights: np.ndarray
    bias: float
    context: int

    def mirror(self) -> "Template":
        """The template for the object facing the other way."""
        return Template(mirrored(self.weights), self.bias, self.context)


class Windows(NamedTuple):
    """A template's best places on one level: top-left cells (n, 2) as x, y; boxes; scores."""

    corners: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray


def response(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The filter's dot product with the window whose top-left cell is at each place."""
    rows, columns, channels = weights.shape
    shape = np.maximum(np.subtract(features.shape[:2], (rows - 1, columns - 1)), 0)
    scores = np.zeros(shape, np.float32)
    if scores.size:
        by_cell = np.ascontiguousarray(weights, np.float32).reshape(-1, channels)
        _correlate(np.ascontiguousarray(features.transpose(0, 2, 1)), by_cell, columns, scores)
    return scores


@kernel
def _correlate(features: np.ndarray, by_cell: np.ndarray, columns: int, scores: np.ndarray) -> None:
    """One matrix product scores a row against every filter cell; the results are added, shifted."""
    products = np.empty((len(by_cell), features.shape[2]), np.float32)
    for y in range(len(features)):
        np.dot(by_cell, features[y], products)
        for cell in range(len(by_cell)):
            top = y - cell // columns
            if 0 <= top < len(scores):
                shifted = products[cell, cell % columns :]
                for x in range(scores.shape[1]):
                    scores[top, x] += shifted[x]


def peaks(scores: np.ndarray, threshold: float, most: int) -> np.ndarray:
    """Flat indices of the best scores over the threshold that none of their 8 neighbours beats."""
    places = np.flatnonzero(scores > threshold)
    if len(places):
        places = places[scores.flat[places] == cv2.dilate(scores, np.ones((3, 3))).flat[places]]
    return places[np.argsort(-scores.flat[places], kind="stable")[:most]]


def best_windows(level: Level, template: Template, threshold: float, most: int) -> Windows:
    """The windows at up to `most` peaks of the template's score."""
    scores = response(level.features, template.weights) + np.float32(template.bias)
    places = peaks(scores, threshold, most)
    corners = np.column_stack(np.divmod(places, max(scores.shape[1], 1))[::-1])
    rows, columns, _ = template.weights.shape
    inner = np.array([0, 0, columns, rows]) + template.context * np.array([1, 1, -1, -1])
    boxes = (np.tile(corners - level.padding, 2) + inner) * level.span
    return Windows(corners, boxes, scores.flat[places].astype(float))
