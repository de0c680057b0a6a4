"""The two stages of `fit` that go through the training pictures: describing and encoding.

All the pictures' descriptors would not fit in memory. So each picture is described, used and
dropped by one worker, and only a bounded cache of descriptors passes from one stage to the next.

The descriptors themselves are computed elsewhere: features/sift.py explains dense SIFT. The default
model uses a variant of it, `UnsignedSift` in features/pyramid_sift.py.
"""

from collections.abc import Hashable, Sequence

import numpy as np

from bovw.classification.model import svm_input
from bovw.classification.training_set import TrainingSet
from bovw.encoding.channel import Channel
from bovw.encoding.learning import Samples, draw_samples, join_samples, sampled_pictures
from bovw.encoding.vectoriser import Vectoriser
from bovw.support.matrices import stack
from bovw.support.parallel import parallel_map


def sample_descriptors(
    pictures: TrainingSet, channels: Sequence[Channel], n_jobs: int | None = None
) -> Samples:
    """Describe up to 150 training pictures, and draw a random sample of their descriptors."""

    def sample_one_picture(row: int) -> Samples:
        described = pictures.describe_and_keep(row, channels)
        return draw_samples(described, channels, row, len(pictures))

    rows = sampled_pictures(len(pictures))
    return join_samples(parallel_map(sample_one_picture, rows, n_jobs, "Sampling descriptors"))


def encode(
    pictures: TrainingSet,
    vectoriser: Vectoriser,
    kernel: str,
    n_jobs: int | None = None,
    known: dict[Hashable, np.ndarray] | None = None,
    title: str = "Encoding training pictures",
) -> np.ndarray:
    """The pictures' vectors (N, D), such as histograms of words, for SVMs with this kernel.

    `known` holds vectors that were computed earlier, by `Example.key`. They are used as they are,
    and removed from that dictionary to free their memory.
    """

    def encode_one_picture(row: int) -> np.ndarray:
        key = pictures.examples[row].key
        if known and key in known:
            return known.pop(key)
        described = pictures.descriptors.pop(key)  # no later stage needs them
        if described is None:
            described = pictures.describe(row, vectoriser.channels)
        return svm_input(vectoriser.vector(described), kernel)

    has_work = len(known or {}) < len(pictures)
    rows = range(len(pictures))
    vectors = parallel_map(encode_one_picture, rows, n_jobs, title if has_work else None)
    return stack(vectors, len(pictures))
