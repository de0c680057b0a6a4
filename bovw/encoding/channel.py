"""A channel: an extractor, an encoding and a weight. It alone knows how its vector is laid out.

The vector has a block for each level of cells and, within that, each vocabulary. A block is
(cells, words, numbers a word).
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from bovw.encoding.codebook import Codebook
from bovw.encoding.coders import CODERS
from bovw.encoding.projection import point_width
from bovw.encoding.settings import EncoderSettings, VocabularySettings
from bovw.encoding.spatial import Votes, cell_shares, centre_weights, pool
from bovw.features.extractor import Descriptors, Extractor, restored_extractor

f32 = np.float32


class Evidence(NamedTuple):
    """What each vote (t, n) of some patches, in one vocabulary of `words`, adds to a score."""

    patches: Descriptors
    words: np.ndarray
    votes: Votes
    amounts: np.ndarray


@dataclass(frozen=True)
class Channel:
    """`weight` is its share of the squared length of the model's vector."""

    extractor: Extractor
    encoding: EncoderSettings
    weight: float

    @classmethod
    def of(cls, extractor: Extractor, asked: EncoderSettings, weight: float) -> Self:
        """With the encoding that was asked for, as far as it suits the extractor."""
        values = EncoderSettings.of(asked).values()
        return cls(extractor, EncoderSettings(**values | extractor.encoding(values)), weight)

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> Self:
        """The channel that was `saved`."""
        if not 0 <= saved["weight"] <= 1e6:
            raise ValueError("the weight is impossible")
        encoding = EncoderSettings.restored(saved["encoding"])
        return cls(restored_extractor(saved["extractor"]), encoding, saved["weight"])

    def saved(self) -> dict[str, Any]:
        """As plain data."""
        extractor, encoding = self.extractor.saved(), self.encoding.values()
        return {"extractor": extractor, "encoding": encoding, "weight": self.weight}

    @cached_property
    def words_key(self) -> Hashable:
        """Equal for channels that can share a codebook."""
        return self.extractor, *VocabularySettings.of(self.encoding).values().values()

    @property
    def length(self) -> int:
        """Of its vector."""
        encoding, moments = self.encoding, CODERS[self.encoding.encoder].moments
        per_word = moments * point_width(self.extractor.length, encoding) or 1
        n_cells = sum(side * side for side in encoding.cells)
        return n_cells * encoding.vocabularies * encoding.words * per_word

    def vector(
        self, codebook: Codebook, votes: Sequence[Votes], positions: np.ndarray
    ) -> np.ndarray:
        """One picture's vector, of length √weight, or 0 if it is blank."""
        blocks = []
        for side in self.encoding.cells:
            for coder, cast in zip(codebook.coders, votes, strict=True):
                sums = pool(cast, positions, side, len(coder.words), coder.moments, coder.use_max)
                blocks.append(self._normalised(coder.code(sums), side))
        return np.concatenate(blocks) * f32((self.weight / len(blocks)) ** 0.5)

    def _normalised(self, code: np.ndarray, side: int) -> np.ndarray:
        encoding = self.encoding
        code = np.copysign(np.abs(code) ** encoding.power, code)
        if CODERS[encoding.encoder].moments and encoding.word_norm:
            energy = np.einsum("ijk,ijk->ij", code, code) + f32(1e-6)
            code *= (energy ** (-encoding.word_norm / 2))[..., None]
        code *= centre_weights(side, encoding.centre)[:, None, None]
        flat = code.ravel()
        return flat / (np.linalg.norm(flat) or f32(1))

    def evidence(
        self, codebook: Codebook, patches: Descriptors, terms: np.ndarray
    ) -> list[Evidence]:
        """Share out a number for each entry of the vector among the patches that voted for it."""
        found = [
            Evidence(patches, coder.words, votes, np.zeros(votes.words.shape))
            for coder, votes in zip(codebook.coders, codebook.vote(patches.values), strict=True)
        ]
        per_cell = self.length // len(found) // sum(side * side for side in self.encoding.cells)
        for side in self.encoding.cells:
            cells, shares = cell_shares(patches.positions, side)
            for _, words, votes, amounts in found:
                mass = pool(votes, patches.positions, side, len(words), 0, False)[..., 0]
                block, terms = np.split(terms, [len(mass) * per_cell])
                per_vote = block.reshape(*mass.shape, -1).sum(axis=2) / np.maximum(mass, 1e-20)
                amounts += votes.weights * (per_vote[cells, votes.words[..., None]] * shares).sum(2)
        return found
