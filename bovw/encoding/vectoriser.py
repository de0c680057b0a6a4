"""From a picture to one vector: its channels of descriptors are encoded and joined."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bovw.classification.settings import Settings
from bovw.encoding.codebook import Codebook, draw, sampled_pictures
from bovw.features.describe import Descriptors
from bovw.support.parallel import parallel_map
from bovw.support.progress import stage

#: Gives the channels of the picture with this index.
Describer = Callable[[int], list[Descriptors]]


def channel_settings(settings: Settings, n_channels: int) -> list[tuple[Settings, float]]:
    """Each channel's settings, and the factor on its vector."""
    if not settings.colour:
        return [(settings, n_channels**-0.5)] * n_channels
    n_sift = n_channels - 1
    # Colour has fewer dimensions that matter than SIFT, and depends less on position.
    coarse = replace(
        settings, dimensions=32, vocabularies=1, root=True, cells=(min(2, *settings.cells),)
    )
    sift = (settings, ((1 - settings.colour) / n_sift) ** 0.5)
    return [*[sift] * n_sift, (coarse, settings.colour**0.5)]


@dataclass(frozen=True)
class Vectoriser:
    """A codebook for each channel."""

    codebooks: Sequence[Codebook]

    @classmethod
    def learn(
        cls, describe: Describer, count: int, settings: Settings, n_jobs: int | None = None
    ) -> Self:
        """Fit to a bounded sample of the descriptors of `count` training pictures."""

        def sample(index: int) -> list[np.ndarray]:
            return [draw(channel.values, index, count, settings) for channel in describe(index)]

        drawn = parallel_map(sample, sampled_pictures(count), n_jobs, "Sampling descriptors")
        samples = [np.concatenate(channel) for channel in zip(*drawn, strict=True)]
        work = list(zip(samples, channel_settings(settings, len(samples)), strict=True))
        inner_jobs = n_jobs if len(work) == 1 else None
        with stage("Learning the vocabulary"):
            import sklearn.cluster  # noqa: F401

            learned = parallel_map(
                lambda job: Codebook.learn(job[0], job[1][0], inner_jobs), work, n_jobs
            )
            return cls(list(learned))

    def vectors(
        self, channels: list[Descriptors], poolings: Sequence[Settings]
    ) -> list[np.ndarray]:
        """One picture's vector under each of several settings that differ only in their pooling."""
        pieces: list[list[np.ndarray]] = [[] for _ in poolings]
        plans = [channel_settings(settings, len(channels)) for settings in poolings]
        for index, (codebook, channel) in enumerate(zip(self.codebooks, channels, strict=True)):
            votes = codebook.vote(channel.values)
            for parts, plan in zip(pieces, plans, strict=True):
                settings, factor = plan[index]
                parts.append(codebook.vector(votes, channel.positions, settings) * factor)
        return [np.concatenate(parts) for parts in pieces]
