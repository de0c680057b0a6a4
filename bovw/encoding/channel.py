"""A channel: an extractor, an encoding and a weight. It alone knows how its vector is laid out.

The vector has a block for each level of cells and, within that, each vocabulary. A block is
(cells, words, numbers a word).
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import product
from math import isqrt
from typing import Any, NamedTuple, Self

import numpy as np

from bovw.encoding.codebook import Codebook
from bovw.encoding.coders import CODERS
from bovw.encoding.projection import point_width
from bovw.encoding.settings import EncoderSettings, PoolingSettings, VocabularySettings
from bovw.encoding.spatial import Votes, centre_weights, pool, shares_of
from bovw.features.extractor import Descriptors, Extractor, restored_extractor
from bovw.support.errors import InputError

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
    #: Pool over as many rings about the middle as a level has cells a side. No turn changes those.
    rings: bool = False
    #: Keep the `whole` code, the `even` half that the mirrored picture shares, or the `odd` rest.
    half: str = "whole"

    @classmethod
    def of(cls, extractor: Extractor, asked: EncoderSettings, weight: float) -> Self:
        """With the encoding that was asked for, as far as it suits the extractor."""
        values = EncoderSettings.of(asked).values()
        return cls(extractor, EncoderSettings(**values | extractor.encoding(values)), weight)

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> Self:
        """The channel that was `saved`."""
        extractor = restored_extractor(saved["extractor"])
        encoding = EncoderSettings.restored(saved["encoding"])
        channel = cls(**{**saved, "extractor": extractor, "encoding": encoding})
        if channel.half != "whole" and (channel.mirror is None or encoding.encoder != "fisher"):
            raise InputError(f"half cannot be {channel.half} without mirrored Fisher words.")
        return channel

    def saved(self) -> dict[str, Any]:
        """As plain data."""
        plain = {field.name: getattr(self, field.name) for field in fields(self)}
        return plain | {"extractor": self.extractor.saved(), "encoding": self.encoding.values()}

    @property
    def mirror(self) -> np.ndarray | None:
        """`Extractor.mirror`, if its words must come in mirrored pairs."""
        return None if self.half == "whole" else self.extractor.mirror()

    @cached_property
    def projection_key(self) -> Hashable:
        """A key that is equal for channels that can share a sample of descriptors and its PCA."""
        settings = VocabularySettings.of(self.encoding).values()
        for name in ("encoder", "words", "search"):  # these come into play after the PCA
            del settings[name]
        return self.extractor, self.half == "whole", *settings.values()

    @cached_property
    def codebook_key(self) -> Hashable:
        """A key that is equal for channels that can share a codebook."""
        vocabulary = VocabularySettings.of(self.encoding).values().values()
        return self.extractor, self.half == "whole", *vocabulary

    @cached_property
    def pooling_key(self) -> Hashable:
        """A key that is equal for channels that can share their pooled blocks."""
        return self.codebook_key, self.rings, *PoolingSettings.of(self.encoding).values().values()

    @property
    def vector_key(self) -> Hashable:
        """A key that is equal for channels whose vectors differ only by their weight."""
        return self.pooling_key, self.half

    @property
    def length(self) -> int:
        """The length of this channel's vector."""
        encoding, moments = self.encoding, CODERS[self.encoding.encoder].moments
        per_word = moments * point_width(self.extractor.length, encoding) or 1
        n_cells = sum(side if self.rings else side * side for side in encoding.cells)
        whole = n_cells * encoding.vocabularies * encoding.words * per_word
        return whole if self.half == "whole" else whole // 2

    def sees(self) -> set[str]:
        """`Extractor.sees`, and "position" if it has a grid of cells."""
        has_grid = not self.rings and self.encoding.cells != (1,)
        return self.extractor.sees() | ({"position"} if has_grid else set())

    def pooled(
        self, codebook: Codebook, votes: Sequence[Votes], positions: np.ndarray
    ) -> list[np.ndarray]:
        """One picture's blocks, each of length 1, or 0 if it is blank."""
        blocks = []
        for side in self.encoding.cells:
            for coder, cast in zip(codebook.coders, votes, strict=True):
                how = len(coder.words), coder.moments, coder.use_max, self.rings
                blocks.append(self._normalised(coder.code(pool(cast, positions, side, *how)), side))
        return blocks

    def vector(self, codebook: Codebook, blocks: list[np.ndarray]) -> np.ndarray:
        """Its vector, of length √weight, from the blocks that were `pooled`."""
        if self.half != "whole":
            blocks = [_unit(np.add(*self._twins(codebook, block))) for block in blocks]
        return np.concatenate(blocks, axis=None) * f32((self.weight / len(blocks)) ** 0.5)

    def _normalised(self, code: np.ndarray, side: int) -> np.ndarray:
        encoding = self.encoding
        code = np.copysign(np.abs(code) ** encoding.power, code)
        if CODERS[encoding.encoder].moments and encoding.word_norm:
            energy = np.einsum("ijk,ijk->ij", code, code) + f32(1e-6)
            code *= (energy ** (-encoding.word_norm / 2))[..., None]
        if not self.rings:
            code *= centre_weights(side, encoding.centre)[:, None, None]
        return _unit(code)

    def _mirrored_cells(self, count: int) -> np.ndarray:
        cells = np.arange(count)
        return cells if self.rings else cells.reshape(isqrt(count), -1)[:, ::-1].ravel()

    def _twins(self, codebook: Codebook, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first words' code, and ± their code in the mirrored picture.

        That needs no second encoding: it is the code of their mirror images in the mirrored cells.
        """
        assert codebook.signs is not None
        first, second = np.split(block, 2, axis=1)
        signs = np.concatenate([codebook.signs, abs(codebook.signs)])  # of means, then deviations
        signs = signs if self.half == "even" else -signs
        return first, second[self._mirrored_cells(len(block))] * signs

    def evidence(
        self, codebook: Codebook, patches: Descriptors, terms: np.ndarray
    ) -> list[Evidence]:
        """Share out a number for each entry of the vector among the patches that voted for it."""
        cast = codebook.vote(codebook.project(patches.values))
        positions = patches.positions
        found = [
            Evidence(patches, coder.words, votes, np.zeros(votes.words.shape))
            for coder, votes in zip(codebook.coders, cast, strict=True)
        ]
        blocks = self.pooled(codebook, cast, positions)
        for block, (side, own) in zip(blocks, product(self.encoding.cells, found), strict=True):
            taken, terms = np.split(terms, [block.size // (1 if self.half == "whole" else 2)])
            by_word = self._by_word(codebook, block, taken)
            mass = pool(own.votes, positions, side, len(own.words), 0, False, self.rings)[..., 0]
            cells, shares = shares_of(positions, side, self.rings)
            per_vote = (by_word / np.maximum(mass, 1e-20))[cells, own.votes.words[..., None]]
            if self.encoding.encoder == "vlad":
                per_vote += self._beyond_average(
                    own, side, cells, block, taken.reshape(block.shape)
                )
            own.amounts[:] += own.votes.weights * (per_vote * shares).sum(axis=2)
        return found

    def _beyond_average(
        self, own: Evidence, side: int, cells: np.ndarray, block: np.ndarray, terms: np.ndarray
    ) -> np.ndarray:
        """How much more each patch adds, in each of its cells, than its word's average patch there.

        With few words, that is nearly all that tells one place from another.
        """
        sums = pool(own.votes, own.patches.positions, side, len(own.words), 1, False, self.rings)
        mass, totals = np.maximum(sums[..., :1], 1e-20), sums[..., 1:]
        norms = [
            np.linalg.norm(c, axis=2, keepdims=True) for c in (block, totals - mass * own.words)
        ]
        slopes = np.divide(terms, block, out=np.zeros(block.shape), where=block != 0)
        slopes *= norms[0] / np.maximum(norms[1], 1e-6)
        places = cells, own.votes.words[0][:, None]
        offsets = own.votes.points[:, None] - (totals / mass)[places]
        return np.einsum("ncd,ncd->nc", slopes[places], offsets)

    def _by_word(self, codebook: Codebook, block: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """A block's terms, summed for each cell and word. Twins share one by their magnitudes."""
        if self.half == "whole":
            return terms.reshape(block.shape).sum(axis=2)
        first, second = map(np.abs, self._twins(codebook, block))
        per_unit = terms.reshape(first.shape) / (first + second + 1e-30)
        mirrored = (per_unit * second).sum(axis=2)[self._mirrored_cells(len(block))]
        return np.hstack([(per_unit * first).sum(axis=2), mirrored])


def _unit(code: np.ndarray) -> np.ndarray:
    return code / (np.linalg.norm(code.ravel()) or f32(1))
