"""A projection and its vocabularies: all that is learned to encode one kind of descriptor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bovw.classification.settings import PoolingSettings, VocabularySettings
from bovw.encoding.coders import CODERS, Coder
from bovw.encoding.projection import Projection
from bovw.encoding.spatial import Votes, centre_weights, pool
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map, single_threaded_libraries

f32 = np.float32

#: The sample comes from at most this many pictures, spread evenly through the training set.
SAMPLED_PICTURES = 150


class TooFewDescriptorsError(InputError):
    """The training pictures give fewer descriptors than there are to be words."""


def sampled_pictures(count: int) -> list[int]:
    """Which of `count` training pictures give descriptors to the sample."""
    return np.linspace(0, count - 1, min(count, SAMPLED_PICTURES)).astype(int).tolist()


def draw(values: np.ndarray, index: int, count: int, settings: VocabularySettings) -> np.ndarray:
    """What picture `index` of `count` gives to the sample, out of its descriptors `values`."""
    quota = -(-settings.sample // min(count, SAMPLED_PICTURES))
    rng = np.random.default_rng([settings.seed, index])
    return values[rng.choice(len(values), min(quota, len(values)), replace=False)]


@dataclass(frozen=True)
class Codebook:
    """Encodes descriptors in two steps, `vote` and `vector`, so that sweeps can share the first."""

    settings: VocabularySettings
    projection: Projection
    coders: Sequence[Coder]

    @classmethod
    def learn(
        cls, sample: np.ndarray, settings: VocabularySettings, n_jobs: int | None = None
    ) -> Self:
        """Fit to a sample of training descriptors (n, d)."""
        if len(sample) < settings.words:
            raise TooFewDescriptorsError(
                f"K (words) = {settings.words} is above the {len(sample)} descriptors sampled from "
                "the training images (blank areas give none); lower words or step, or add images."
            )
        # Loaded before threads start: they would race to import it, and miss its thread pools.
        import sklearn.cluster  # noqa: F401

        with single_threaded_libraries():
            projection = Projection.learn(sample, settings)
            parts = list(projection.apply(sample, settings))
            coder = CODERS[settings.encoder]
            coders = list(parallel_map(lambda points: coder.learn(points, settings), parts, n_jobs))
        return cls(settings, projection, coders)

    def vote(self, descriptors: np.ndarray) -> list[Votes]:
        """The votes of descriptors (n, d) in each vocabulary."""
        parts = self.projection.apply(descriptors, self.settings)
        return [coder.vote(points) for coder, points in zip(self.coders, parts, strict=True)]

    def vector(
        self, votes: Sequence[Votes], positions: np.ndarray, settings: PoolingSettings
    ) -> np.ndarray:
        """A vector of length 1 (0 if blank): level by level, vocabulary by vocabulary."""
        blocks = [
            _normalised(self.code(coder, cast, positions, side), side, settings, coder.moments)
            for side in settings.cells
            for coder, cast in zip(self.coders, votes, strict=True)
        ]
        return np.concatenate(blocks) * f32(len(blocks) ** -0.5)

    @staticmethod
    def code(coder: Coder, votes: Votes, positions: np.ndarray, side: int) -> np.ndarray:
        """One vocabulary's code (side², K, any) before it is normalised."""
        n_words = len(coder.words)
        return coder.code(pool(votes, positions, side, n_words, coder.moments, coder.use_max))


def _normalised(code: np.ndarray, side: int, settings: PoolingSettings, moments: int) -> np.ndarray:
    code = np.copysign(np.abs(code) ** settings.power, code)
    if moments and settings.word_norm:
        energy = np.einsum("ijk,ijk->ij", code, code) + f32(1e-6)
        code *= (energy ** (-settings.word_norm / 2))[..., None]
    code *= centre_weights(side, settings.centre)[:, None, None]
    flat = code.ravel()
    return flat / (np.linalg.norm(flat) or f32(1))
