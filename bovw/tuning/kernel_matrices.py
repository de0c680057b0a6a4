"""The tuning pictures' kernel matrices, one for each channel and vocabulary.

A channel is one way to turn a picture into a vector, and its kernel matrix holds the similarity of
every two pictures' vectors. Each half of the pictures learns its own vocabulary for the channel
(cv_splits.py says why), so a channel has two matrices, each of which covers all the pictures.

Trials that differ only in a later stage share the earlier stages. So vocabularies and kernel
matrices are kept in a cache, under keys that name all that they were computed from.
"""

import ctypes
import math
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from time import thread_time
from typing import NamedTuple

import numpy as np

from bovw.classification.model import svm_input
from bovw.classification.stages import sample_descriptors
from bovw.classification.training_set import TrainingSet
from bovw.encoding.channel import Channel
from bovw.encoding.learning import Vocabularies, learn_vocabularies
from bovw.encoding.vectoriser import Vectoriser
from bovw.support.cache import Cache
from bovw.support.matrices import stack
from bovw.support.parallel import parallel_map, worker_count
from bovw.svm.kernels import base_matrix


class MatrixKey(NamedTuple):
    """What identifies one kernel matrix."""

    #: The half of the pictures, 0 or 1, that the vocabulary was learned from.
    half: int
    #: The channel's `Channel.vector_key`.
    channel: Hashable
    #: "linear", "chi2" or "intersection". The rbf and poly kernels are derived from "linear".
    base: str


class TimedMatrix(NamedTuple):
    """An unweighted channel's kernel matrix (N, N), and the CPU seconds that it took."""

    matrix: np.ndarray
    seconds: float


def vocabularies_of_halves(
    pictures: TrainingSet,
    halves: np.ndarray,
    channels: Sequence[Channel],
    cache: Cache,
    n_jobs: int | None,
) -> list[Vocabularies]:
    """The channels' vocabularies, as learned from the pictures under each of two masks (2, N)."""
    jobs_each = math.ceil(worker_count(n_jobs) / len(halves))

    def of_half(half: int) -> Vocabularies:
        vocabularies = {}
        new_channels = []
        for channel in channels:
            key = (pictures.preprocessing, half, channel.codebook_key)
            if key in cache:
                vocabularies[channel.codebook_key] = cache[key]
            else:
                new_channels.append(channel)
        if new_channels:
            own_pictures = pictures.subset(np.flatnonzero(halves[half]))
            samples = sample_descriptors(own_pictures, channels, jobs_each)
            vocabularies |= learn_vocabularies(samples, new_channels, jobs_each)
        for codebook_key, codebook in vocabularies.items():
            cache.put((pictures.preprocessing, half, codebook_key), codebook)
        return vocabularies

    return list(parallel_map(of_half, range(len(halves)), n_jobs))


def kernel_matrices(
    pictures: TrainingSet,
    wanted: dict[MatrixKey, Channel],
    vocabularies: Sequence[Vocabularies],
    cache: Cache,
    n_jobs: int | None,
) -> dict[MatrixKey, TimedMatrix]:
    """The `wanted` kernel matrices. Those that the cache lacks cost one pass over the pictures."""
    # The number of pictures is in the key because it doubles when rotated copies are added.
    pictures_key = (pictures.preprocessing, len(pictures))
    matrices = {key: cache[pictures_key, key] for key in wanted if (pictures_key, key) in cache}
    missing = {key: channel for key, channel in wanted.items() if key not in matrices}
    if not missing:
        return matrices
    vectors = _channel_vectors(pictures, list(wanted.values()), missing, vocabularies, n_jobs)

    def compute(key: MatrixKey) -> TimedMatrix:
        rows = svm_input(vectors[key.half, key.channel], key.base)
        start = thread_time()
        matrix = base_matrix(key.base, rows, rows)
        return TimedMatrix(matrix, thread_time() - start)

    for key, matrix in zip(missing, parallel_map(compute, list(missing), n_jobs), strict=True):
        matrices[key] = matrix
        cache.put((pictures_key, key), matrix)
    return matrices


def _channel_vectors(
    pictures: TrainingSet,
    all_channels: Sequence[Channel],
    wanted: dict[MatrixKey, Channel],
    vocabularies: Sequence[Vocabularies],
    n_jobs: int | None,
) -> dict[tuple[int, Hashable], np.ndarray]:
    """The pictures' unweighted vectors (N, D), by half and by `Channel.vector_key`."""
    vectorisers = {}
    for half in sorted({key.half for key in wanted}):
        distinct = {key.channel: channel for key, channel in wanted.items() if key.half == half}
        unweighted = [replace(channel, weight=1.0) for channel in distinct.values()]
        vectorisers[half] = Vectoriser(pictures.preprocessing, unweighted, vocabularies[half])

    def encode_for_both_halves(row: int) -> np.ndarray:
        # The descriptors are cached for later trials, which may need those of any channel.
        described = pictures.describe_and_keep(row, all_channels)
        return np.concatenate([vectoriser.vector(described) for vectoriser in vectorisers.values()])

    release_freed_memory()
    joined = stack(
        parallel_map(encode_for_both_halves, range(len(pictures)), n_jobs), len(pictures)
    )
    # A row has all the channels of both halves end to end, so the columns are cut apart again.
    vectors = {}
    start = 0
    for half, vectoriser in vectorisers.items():
        for channel in vectoriser.channels:
            vectors[half, channel.vector_key] = joined[:, start : start + channel.length]
            start += channel.length
    return vectors


def release_freed_memory() -> None:
    """Return freed memory to the system. On Linux each thread would keep it for its own use."""
    with suppress(OSError, AttributeError, TypeError):  # only the GNU C library has malloc_trim
        ctypes.CDLL(None).malloc_trim(0)
