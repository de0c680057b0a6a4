"""A projection and its vocabularies: all that is learned to encode one kind of descriptor."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from bovw.encoding.coders import CODERS, Coder, Fisher
from bovw.encoding.projection import Projection, point_width
from bovw.encoding.settings import VocabularySettings
from bovw.encoding.spatial import Votes
from bovw.support.archive import Archive
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map, single_threaded_libraries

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
    """Turns descriptors into votes for words. Channels that differ only in pooling share one."""

    settings: VocabularySettings
    projection: Projection
    coders: Sequence[Coder]
    #: With Fisher words in mirrored pairs: what mirroring multiplies each dimension by.
    signs: np.ndarray | None = None

    @classmethod
    def learn(
        cls,
        sample: np.ndarray,
        settings: VocabularySettings,
        n_jobs: int | None = None,
        mirror: np.ndarray | None = None,
        projection: Projection | None = None,
    ) -> Self:
        """Fit to a sample of training descriptors (n, d). With a `mirror`, words come in pairs.

        A `projection` that was learned from the same sample is not learned again.
        """
        if len(sample) < settings.words:
            raise TooFewDescriptorsError(
                f"K (words) = {settings.words} is above the {len(sample)} descriptors sampled from "
                "the training images (blank areas give none); lower words or step, or add images."
            )
        with single_threaded_libraries():
            projection = projection or Projection.learn(sample, settings, mirror)
            parts = list(projection.apply(sample, settings))
            if mirror is not None:
                signs = projection.signs(mirror)
                return cls(settings, projection, [Fisher.learn(parts[0], settings, signs)], signs)
            coder = CODERS[settings.encoder]
            coders = list(parallel_map(lambda points: coder.learn(points, settings), parts, n_jobs))
        return cls(settings, projection, coders)

    @classmethod
    def stored(
        cls,
        archive: Archive,
        prefix: str,
        length: int,
        settings: VocabularySettings,
        mirror: np.ndarray | None,
    ) -> Self:
        """From the `arrays` of a model file, for descriptors of this length."""
        coder: Any = CODERS[settings.encoder]
        width = point_width(length, settings)
        mean = archive.array(f"{prefix}.projection.mean", length)
        matrix = archive.array(f"{prefix}.projection.matrix", length, width * settings.vocabularies)
        shapes = coder.shapes(settings.words, width)
        coders = [
            coder(**{name: archive.array(f"{prefix}.{n}.{name}", *shapes[name]) for name in shapes})
            for n in range(settings.vocabularies)
        ]
        projection = Projection(mean, matrix)
        return cls(
            settings, projection, coders, None if mirror is None else projection.signs(mirror)
        )

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        """All that was learned, under names that start with `prefix`."""
        parts: list[tuple[object, Any]] = [("projection", self.projection), *enumerate(self.coders)]
        return {f"{prefix}.{n}.{f.name}": getattr(p, f.name) for n, p in parts for f in fields(p)}

    def vote(self, descriptors: np.ndarray) -> list[Votes]:
        """The votes of descriptors (n, d) in each vocabulary."""
        return self.vote_points(self.projection.apply(descriptors, self.settings))

    def vote_points(self, parts: np.ndarray) -> list[Votes]:
        """`vote`, for descriptors that are projected already."""
        return [coder.vote(points) for coder, points in zip(self.coders, parts, strict=True)]
