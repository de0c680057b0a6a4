"""Tracing a class's score back to the patches that gave it.

A score is a constant plus a sum over the entries of the picture's vector. Each entry belongs to a
word in a cell, and its term is shared out among the patches that voted for that word there.
"""

from typing import NamedTuple

import cv2
import numpy as np

from bovw.classification.model import Model, svm_input
from bovw.data.pictures import Source
from bovw.encoding.spatial import Votes, cell_shares, pool
from bovw.encoding.vectoriser import channel_settings
from bovw.features.describe import Descriptors, describe
from bovw.svm import BinarySvm


class Evidence(NamedTuple):
    """What each vote (t, n) of one channel's patches, in one vocabulary, adds to the score."""

    patches: Descriptors
    votes: Votes
    amounts: np.ndarray


def evidence(model: Model, source: Source, column: int) -> list[Evidence]:
    """For the class in this score column. The amounts add up to its score less a constant."""
    channels = describe(source, model.settings)
    vector = svm_input(
        model.vectoriser.vectors(channels, [model.settings])[0], model.settings.kernel
    )
    terms = _linear_weights(model.svms[column], vector) * vector * model.calibration.gains[column]
    plan, found = channel_settings(model.settings, len(channels)), []
    for patches, codebook, (settings, _) in zip(
        channels, model.vectoriser.codebooks, plan, strict=True
    ):
        shared = [
            Evidence(patches, v, np.zeros(v.words.shape)) for v in codebook.vote(patches.values)
        ]
        for side in settings.cells:
            cells, shares = cell_shares(patches.positions, side)
            for coder, (_, votes, amounts) in zip(codebook.coders, shared, strict=True):
                n_words, width = coder.words.shape
                mass = pool(votes, patches.positions, side, n_words, 0, False)[..., 0]
                block, terms = np.split(terms, [mass.size * (coder.moments * width or 1)])
                per_vote = block.reshape(*mass.shape, -1).sum(axis=2) / np.maximum(mass, 1e-20)
                amounts += votes.weights * (per_vote[cells, votes.words[..., None]] * shares).sum(2)
        found += shared
    return found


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
    heat, found = np.zeros(shape), evidence(model, source, column)
    for patches, _, amounts in found:
        for size in np.unique(patches.sizes, axis=0):
            chosen = (patches.sizes == size).all(axis=1)
            x, y = patches.positions[chosen].T
            spots = np.histogram2d(y, x, shape, [(0, 1)] * 2, weights=amounts.sum(0)[chosen])[0]
            across, down = size * shape[::-1] / 4
            heat += cv2.GaussianBlur(spots, (0, 0), across, None, down, cv2.BORDER_REFLECT)
    return heat
