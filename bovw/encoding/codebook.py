"""A codebook: all that is learned in order to encode one kind of descriptor.

Its projection shortens descriptors to points (projection.py). Each of its coders holds a vocabulary
of visual words, which are cluster centres, and assigns points to those words (coders.py).
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from bovw.encoding.coders import CODERS, Coder, Fisher
from bovw.encoding.projection import Projection, point_width
from bovw.encoding.settings import VocabularySettings
from bovw.encoding.spatial import Votes
from bovw.support.archive import Archive
from bovw.support.parallel import parallel_map


@dataclass(frozen=True)
class Codebook:
    """A PCA projection and the visual words, which together turn descriptors into votes for words.

    Channels that differ only in how they pool those votes share a codebook.
    """

    settings: VocabularySettings
    projection: Projection
    coders: Sequence[Coder]
    #: The factor, 1 or -1, by which mirroring the picture multiplies each dimension of a point.
    #: It is None unless the words come in mirror pairs; see mirror.py.
    signs: np.ndarray | None = None

    @classmethod
    def learn(
        cls,
        sample: np.ndarray,
        projection: Projection,
        settings: VocabularySettings,
        mirror: np.ndarray | None = None,
        n_jobs: int | None = None,
    ) -> Self:
        """Project a sample of descriptors (n, d), and cluster it into words by k-means.

        If `mirror` is given, from `Extractor.mirror`, each word is paired with its mirror image.
        """
        points_by_vocabulary = list(projection.apply(sample, settings))
        if mirror is not None:
            signs = projection.signs(mirror)
            coder = Fisher.learn(points_by_vocabulary[0], settings, signs)
            return cls(settings, projection, [coder], signs)

        def cluster(points: np.ndarray) -> Coder:
            return CODERS[settings.encoder].learn(points, settings)

        coders = list(parallel_map(cluster, points_by_vocabulary, n_jobs))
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
        """The codebook that a model file holds under `prefix`, for descriptors of this length."""
        width = point_width(length, settings)
        mean = archive.array(f"{prefix}.projection.mean", length)
        matrix = archive.array(f"{prefix}.projection.matrix", length, width * settings.vocabularies)
        projection = Projection(mean, matrix)

        coder_class: Any = CODERS[settings.encoder]
        coders = []
        for number in range(settings.vocabularies):
            arrays = {}
            for name, shape in coder_class.shapes(settings.words, width).items():
                arrays[name] = archive.array(f"{prefix}.{number}.{name}", *shape)
            coders.append(coder_class(**arrays))
        signs = None if mirror is None else projection.signs(mirror)
        return cls(settings, projection, coders, signs)

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        """The codebook's arrays for a model file, under names that start with `prefix`."""
        parts: dict[str, Any] = {"projection": self.projection}
        for number, coder in enumerate(self.coders):
            parts[str(number)] = coder
        arrays = {}
        for name, part in parts.items():
            for field in fields(part):
                arrays[f"{prefix}.{name}.{field.name}"] = getattr(part, field.name)
        return arrays

    def project(self, descriptors: np.ndarray) -> np.ndarray:
        """The points (vocabularies, n, dimensions) that PCA makes of descriptors (n, d)."""
        return self.projection.apply(descriptors, self.settings)

    def vote(self, points: np.ndarray) -> list[Votes]:
        """The words that projected descriptors vote for, in each vocabulary."""
        return [coder.vote(own) for coder, own in zip(self.coders, points, strict=True)]
