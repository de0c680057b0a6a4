"""Tracing a class's score back to the patches that gave it.

A score is a constant plus a sum over the entries of the picture's vector. Each entry belongs to a
word in a cell, and its term is shared out among the patches that voted for that word there.
"""

import cv2
import numpy as np

from bovw.classification.model import Model, svm_input
from bovw.data.pictures import Source
from bovw.encoding.channel import Channel, Evidence
from bovw.svm.one_versus_all import BinarySvm

#: Of the heat maps that a report keeps, whatever the picture's proportions.
MAP_SHAPE = 48, 48


def evidence(model: Model, source: Source, column: int, rival: int | None = None) -> list[Evidence]:
    """For the class in this score column. The amounts add up to its score less a constant.

    With a `rival` column, they add up to its lead over that class instead.
    """
    described = model.vectoriser.describe(source)
    vector = svm_input(model.vectoriser.vector(described), model.settings.kernel)

    def terms(own: int) -> np.ndarray:
        return _linear_weights(model.svms[own], vector) * vector * model.calibration.gains[own]

    lead = terms(column) if rival is None else terms(column) - terms(rival)
    return model.vectoriser.evidence(described, lead)


def channels_behind(model: Model) -> list[Channel]:
    """The channel of each part of the `evidence`."""
    behind = []
    for channel in model.vectoriser.channels:
        behind += [channel] * channel.encoding.vocabularies
    return behind


def _linear_weights(svm: BinarySvm, vector: np.ndarray) -> np.ndarray:
    """Weights w such that w·vector is the score less a constant, whatever the kernel."""
    if svm.basis is None:
        return svm.weights
    # Each support vector's pull is spread over the entries that it shares with the picture.
    unrelated = svm.kernel.matrix(*np.eye(2, dtype=np.float32)[:, None])[0, 0]
    pulls = svm.weights * (svm.kernel.matrix(vector[None], svm.basis)[0] - unrelated)
    overlaps = svm.basis @ vector
    slopes = np.divide(pulls, overlaps, out=np.zeros_like(pulls), where=overlaps != 0)
    return slopes.astype(np.float32) @ svm.basis


def heat_map(model: Model, source: Source, column: int, shape: tuple[int, int]) -> np.ndarray:
    """The evidence spread over a (height, width) map: above 0 for the class, below 0 against."""
    return spread(evidence(model, source, column), shape)


def spread(found: list[Evidence], shape: tuple[int, int]) -> np.ndarray:
    """A map on which each patch's amount is blurred over the patch.

    A lone descriptor, such as a network's summary of the picture, has no place and is left out.
    """
    heat = np.zeros(shape)
    for patches, _, _, amounts in found:
        for size in np.unique(patches.sizes, axis=0) if len(patches.sizes) > 1 else []:
            chosen = (patches.sizes == size).all(axis=1)
            x, y = patches.positions[chosen].T
            spots = np.histogram2d(y, x, shape, [(0, 1)] * 2, weights=amounts.sum(0)[chosen])[0]
            across, down = size * shape[::-1] / 4
            heat += cv2.GaussianBlur(spots, (0, 0), across, None, down, cv2.BORDER_REFLECT)
    return heat
