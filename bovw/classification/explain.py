"""Tracing a class's score back to the patches that gave it.

A linear SVM's score is b + Σ w[i] x[i]: a constant, plus a term for each entry of the picture's
vector x. Each entry belongs to one visual word in one spatial cell. Its term is shared out among
the patches that voted for that word in that cell. Those shares are the evidence, and a heat map
shows where in the picture it lies. A kernel SVM's score is first rewritten in the same form.
"""

import cv2
import numpy as np

from bovw.classification.model import Model, svm_input
from bovw.data.pictures import Source
from bovw.encoding.channel import Channel
from bovw.encoding.evidence import Evidence
from bovw.svm.one_versus_all import BinarySvm

#: The shape of the heat maps that a report keeps, whatever a picture's proportions are.
MAP_SHAPE = 48, 48
#: A patch's evidence is blurred by a Gaussian whose σ is this share of the patch's size.
_BLUR = 0.25


def evidence(model: Model, source: Source, column: int, rival: int | None = None) -> list[Evidence]:
    """What a picture's patches add to the score in this column, for each of the vocabularies.

    The amounts add up to the score less a constant. With a `rival` column, they add up to the
    lead over that class instead.
    """
    described = model.vectoriser.describe(source)
    vector = svm_input(model.vectoriser.vector(described), model.settings.kernel)
    terms = _score_terms(model, vector, column)
    if rival is not None:
        terms = terms - _score_terms(model, vector, rival)
    return model.vectoriser.evidence(described, terms)


def evidence_channels(model: Model) -> list[Channel]:
    """The channel that each item of the model's `evidence` comes from."""
    channels = []
    for channel in model.vectoriser.channels:
        channels += [channel] * channel.encoding.vocabularies
    return channels


def heat_map(model: Model, source: Source, column: int, shape: tuple[int, int]) -> np.ndarray:
    """A picture's evidence as a map (height, width): above 0 for the class, and below 0 against."""
    return evidence_map(evidence(model, source, column), shape)


def evidence_map(parts: list[Evidence], shape: tuple[int, int]) -> np.ndarray:
    """A map (height, width) on which each patch's amount is blurred over the patch."""
    height, width = shape
    heat = np.zeros(shape)
    for part in parts:
        patches = part.patches
        # A lone descriptor, such as a network's summary of the picture, has no place.
        if len(patches.sizes) < 2:
            continue
        amounts = part.amounts.sum(axis=0)
        for size in np.unique(patches.sizes, axis=0):
            has_size = (patches.sizes == size).all(axis=1)
            # Add each amount to the pixel at its patch's centre, and then blur by the patch's size.
            x, y = patches.positions[has_size].T
            spots, _, _ = np.histogram2d(y, x, shape, [(0, 1), (0, 1)], weights=amounts[has_size])
            sigma_x, sigma_y = size * (width, height) * _BLUR
            heat += cv2.GaussianBlur(
                spots, (0, 0), sigmaX=sigma_x, sigmaY=sigma_y, borderType=cv2.BORDER_REFLECT
            )
    return heat


def _score_terms(model: Model, vector: np.ndarray, column: int) -> np.ndarray:
    """What each entry (D,) of a picture's vector adds to the calibrated score in this column."""
    return _linear_weights(model.svms[column], vector) * vector * model.calibration.gains[column]


def _linear_weights(svm: BinarySvm, vector: np.ndarray) -> np.ndarray:
    """Weights w (D,) such that w·vector is the SVM's score less a constant, whatever the kernel.

    A kernel SVM's score is b + Σ a[s] k(vector, s), over the support vectors s in `svm.basis`. For
    such an SVM, w holds only for this one vector.
    """
    if svm.basis is None:
        return svm.weights
    # Even perpendicular vectors may have a kernel value above 0. That much is no evidence, so it
    # counts as part of the constant.
    one, other = np.eye(2, dtype=np.float32)
    baseline = svm.kernel.matrix(one[None], other[None])[0, 0]
    similarities = svm.kernel.matrix(vector[None], svm.basis)[0]
    contributions = svm.weights * (similarities - baseline)
    # Write each contribution as slope × (s·vector). Then w is Σ slope × s.
    overlaps = svm.basis @ vector
    slopes = np.zeros_like(contributions)
    np.divide(contributions, overlaps, out=slopes, where=overlaps != 0)
    return slopes.astype(np.float32) @ svm.basis
