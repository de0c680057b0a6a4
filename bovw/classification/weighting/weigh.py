"""Trying every channel on some training pictures, to learn which ones count.

A channel is one way to turn a picture into a vector, such as SIFT or colour. Its kernel matrix
holds the dot product of every two pictures' vectors, and weights.py learns from those matrices.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np

from bovw.classification.settings import Settings, recipe_of
from bovw.classification.stages import encode
from bovw.classification.training_set import TrainingSet
from bovw.classification.weighting.findings import (
    can_show_what_matters,
    findings_in_words,
    looks_grey,
)
from bovw.classification.weighting.kernels import ChannelKernels, learn_channel_weights
from bovw.classification.weighting.limits import (
    max_vector_length,
    weighting_sample,
    with_fewer_cells,
)
from bovw.classification.weighting.rotated_copies import (
    rotation_harms,
    rotation_may_help,
    with_rotated_copies,
)
from bovw.encoding.vectoriser import Vectoriser
from bovw.support.parallel import parallel_map
from bovw.support.progress import stage


@dataclass(frozen=True)
class Weighting:
    """What to train on after the channels are weighed, and the work that is done already."""

    #: The training pictures, with rotated copies if those help.
    pictures: TrainingSet
    #: Turns a picture into a vector, with the learned weights and without the dropped channels.
    vectoriser: Vectoriser
    #: What matters in the pictures, in words.
    findings: str = ""
    #: The weighted vectors of the pictures that were tried, by `Example.key`.
    vectors: dict[Hashable, np.ndarray] = field(default_factory=dict)
    #: If every picture was tried: each channel's kernel matrix, and the SVMs' kernel matrix.
    kernels: ChannelKernels | None = None
    gram: np.ndarray | None = None


def weigh_channels(
    pictures: TrainingSet, vectoriser: Vectoriser, settings: Settings, n_jobs: int | None
) -> Weighting:
    """Learn the channels' weights, and find out whether rotated copies should be trained on."""
    # Encode a sample of the pictures in every channel, each with a weight of 1.
    max_length = max_vector_length(pictures)
    channels = with_fewer_cells(vectoriser.channels, max_length)
    unweighted = replace(vectoriser, channels=channels).weighted(np.ones(len(channels)))
    sample = pictures.subset(weighting_sample(pictures))
    vectors = encode(sample, unweighted, settings.kernel, n_jobs)

    with stage("Weighing the channels"):
        matrices = _dot_products(vectors, vectors, unweighted, n_jobs)
        kernels = ChannelKernels(sample, channels, list(matrices), max_length)
        weights = learn_channel_weights(kernels)
    known = _weighted_vectors(sample, vectors, unweighted, weights)  # saves encoding them again

    # Where orientation counts for little, add rotated copies, unless they do harm.
    harms = None
    if rotation_may_help(pictures, channels, weights):
        doubled = with_rotated_copies(sample)
        copies = doubled.subset(np.arange(len(sample), len(doubled)))
        rotated = encode(copies, unweighted, settings.kernel, n_jobs, title="Trying rotated copies")
        # Extend each kernel matrix by the dot products of originals with copies, and among copies.
        across = _dot_products(vectors, rotated, unweighted, n_jobs)
        among = _dot_products(rotated, rotated, unweighted, n_jobs)
        matrices = np.block([[matrices, across], [across.swapaxes(1, 2), among]])
        with_copies = replace(kernels, pictures=doubled, matrices=list(matrices))
        harms = rotation_harms(with_copies, weights, settings, n_jobs)
        if not harms:
            kernels = with_copies
            pictures = with_rotated_copies(pictures)
            known |= _weighted_vectors(copies, rotated, unweighted, weights)

    # Say in words what the weights show.
    findings = ""
    if recipe_of(settings).gives_findings and can_show_what_matters(pictures):
        is_grey = looks_grey(sample)
        findings = findings_in_words(channels, weights, is_grey=is_grey, rotation_harms=harms)
    weighting = Weighting(pictures, unweighted.weighted(weights), findings, known)
    if len(kernels.pictures) < len(pictures):  # the matrices of a sample cannot train the SVMs
        return weighting
    return replace(weighting, kernels=kernels, gram=kernels.problem(weights, settings).gram)


def _dot_products(
    a: np.ndarray, b: np.ndarray, vectoriser: Vectoriser, n_jobs: int | None
) -> np.ndarray:
    """The dot products (C, len(a), len(b)) of two sets of vectors, within each channel."""

    def within(span: slice) -> np.ndarray:
        return a[:, span] @ b[:, span].T

    return np.array(list(parallel_map(within, vectoriser.spans(), n_jobs)), float)


def _weighted_vectors(
    pictures: TrainingSet, vectors: np.ndarray, unweighted: Vectoriser, weights: np.ndarray
) -> dict[Hashable, np.ndarray]:
    """The vectors that the pictures get once their channels have these weights (C,)."""
    spans = unweighted.spans()
    # Scaling a channel's entries by √weight scales its dot products by the weight.
    factors = np.sqrt(weights.astype(np.float32))
    kept_channels = np.flatnonzero(factors)
    weighted: dict[Hashable, np.ndarray] = {}
    for example, vector in zip(pictures.examples, vectors, strict=True):
        parts = [vector[spans[number]] * factors[number] for number in kept_channels]
        weighted[example.key] = np.concatenate(parts)
    return weighted
