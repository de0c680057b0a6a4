"""Learning visual words: a random sample of training descriptors is clustered by k-means.

A model has several channels, each of which is one way to turn a picture into a vector. Channels
that can share a sample or a vocabulary have equal keys; see channel.py.
"""

import math
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from bovw.encoding.channel import Channel
from bovw.encoding.codebook import Codebook
from bovw.encoding.projection import Projection
from bovw.features.extractor import Described
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map
from bovw.support.progress import stage

#: The sample comes from at most this many pictures, spread evenly through the training set.
SAMPLED_PICTURES = 150

#: Descriptors (n, d), by `Channel.projection_key`.
type Samples = dict[Hashable, np.ndarray]
#: The learned words, by `Channel.codebook_key`.
type Vocabularies = dict[Hashable, Codebook]


class TooFewDescriptorsError(InputError):
    """The training pictures give fewer descriptors than there are to be words."""


def sampled_pictures(n_pictures: int) -> list[int]:
    """The positions of the training pictures that give descriptors to the sample."""
    count = min(n_pictures, SAMPLED_PICTURES)
    return np.linspace(0, n_pictures - 1, count).astype(int).tolist()


def draw_samples(
    described: Described, channels: Sequence[Channel], position: int, n_pictures: int
) -> Samples:
    """Draw one picture's share of the sample at random from its descriptors, `described`.

    `position` is the picture's index among the `n_pictures` of the training set.
    """
    samples = {}
    for key, channel in _one_for_each_projection(channels).items():
        descriptors = described[channel.extractor].values
        quota = math.ceil(channel.encoding.sample / min(n_pictures, SAMPLED_PICTURES))
        rng = np.random.default_rng([channel.encoding.seed, position])
        chosen = rng.choice(len(descriptors), min(quota, len(descriptors)), replace=False)
        samples[key] = descriptors[chosen]
    return samples


def join_samples(draws: Iterable[Samples]) -> Samples:
    """The draws from several pictures, as one sample for each kind of descriptor."""
    draws = list(draws)
    return {key: np.concatenate([draw[key] for draw in draws]) for key in draws[0]}


def learn_vocabularies(
    samples: Samples, channels: Sequence[Channel], n_jobs: int | None = None
) -> Vocabularies:
    """Learn each channel's visual words: PCA shortens the descriptors, and k-means clusters them.

    A visual word is the centre of one cluster, and a vocabulary is all K of them. Channels that
    would learn the same PCA or the same words share one.
    """
    for channel in channels:
        _check_enough(samples[channel.projection_key], channel.encoding.words)
    by_projection = _one_for_each_projection(channels)
    by_codebook = {channel.codebook_key: channel for channel in channels}
    # Several codebooks get one worker each. A single codebook may use all the workers itself.
    inner_jobs = n_jobs if len(by_codebook) == 1 else None

    def run_pca(channel: Channel) -> Projection:
        return Projection.learn(samples[channel.projection_key], channel.encoding, channel.mirror)

    def run_k_means(channel: Channel) -> Codebook:
        sample = samples[channel.projection_key]
        projection = projections[channel.projection_key]
        return Codebook.learn(sample, projection, channel.encoding, channel.mirror, inner_jobs)

    with stage("Learning the vocabulary"):
        pcas = parallel_map(run_pca, list(by_projection.values()), n_jobs)
        projections = dict(zip(by_projection, pcas, strict=True))
        codebooks = parallel_map(run_k_means, list(by_codebook.values()), n_jobs)
        return dict(zip(by_codebook, codebooks, strict=True))


def _one_for_each_projection(channels: Sequence[Channel]) -> dict[Hashable, Channel]:
    return {channel.projection_key: channel for channel in channels}


def _check_enough(sample: np.ndarray, n_words: int) -> None:
    if len(sample) < n_words:
        raise TooFewDescriptorsError(
            f"K (words) = {n_words} is above the {len(sample)} descriptors sampled from the "
            "training pictures (blank areas give none); lower words or step, or add pictures."
        )
