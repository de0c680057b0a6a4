"""Correlating one filter with a pyramid level directly, and finding the peaks of its scores.

To correlate is to slide the filter over the level, and take its dot product with the features under
it at every place. For one small filter this takes half the time of `winograd.py`, which wins once
several filters share the cost of transforming the features.
"""

import cv2
import numpy as np

from bovw.support.jit import kernel


def response(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Score every window of `features` (rows, columns, 32) with a filter of the same layout.

    The result's entry (y, x) is the dot product with the window whose top-left cell is there.
    """
    rows, columns, channels = weights.shape
    shape = np.maximum(np.subtract(features.shape[:2], (rows - 1, columns - 1)), 0)
    scores = np.zeros(shape, np.float32)
    if scores.size:
        by_cell = np.ascontiguousarray(weights, np.float32).reshape(-1, channels)
        _correlate(np.ascontiguousarray(features.transpose(0, 2, 1)), by_cell, columns, scores)
    return scores


@kernel
def _correlate(features: np.ndarray, by_cell: np.ndarray, columns: int, scores: np.ndarray) -> None:
    """Score a row against every filter cell by one matrix product, and add the results, shifted."""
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
    """Find the flat indices of the `most` best local maxima above `threshold`, best first."""
    places = np.flatnonzero(scores > threshold)
    if len(places):
        best_nearby = cv2.dilate(scores, np.ones((3, 3)))  # the maximum of each 3 × 3 neighbourhood
        places = places[scores.flat[places] == best_nearby.flat[places]]
    return places[np.argsort(-scores.flat[places], kind="stable")[:most]]
