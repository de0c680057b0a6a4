"""A channel, which is one way to turn a picture into a vector.

A channel has three parts. The extractor describes the picture's patches. The encoding says how
those descriptors vote for visual words (vocabulary.py), and how the votes are pooled, or added up,
in the cells of a grid over the picture (spatial.py). The weight says how much the channel counts
beside a model's other channels. What a channel learns from training is kept apart, in a `Codebook`.

The vector is a row of blocks: one for each grid in `encoding.cells` and, within that, for each
vocabulary. A block is an array (cells, words, numbers per word).
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from bovw.encoding.codebook import Codebook
from bovw.encoding.coders import CODERS
from bovw.encoding.evidence import Evidence, share_out
from bovw.encoding.mirror import half_of
from bovw.encoding.projection import point_width
from bovw.encoding.settings import EncoderSettings, PoolingSettings, VocabularySettings
from bovw.encoding.spatial import Votes, centre_weights, pool
from bovw.features.extractor import Descriptors, Extractor, restored_extractor
from bovw.support.errors import InputError

f32 = np.float32


@dataclass(frozen=True)
class Channel:
    """A kind of descriptor, with its encoding and its weight."""

    extractor: Extractor
    encoding: EncoderSettings
    #: The channel's share of the squared length of the model's vector.
    weight: float
    #: Whether n rings about the middle replace n × n cells. A rotation does not change rings.
    rings: bool = False
    #: With v the picture's vector and m its mirror image's: "whole" gives v, "even" gives v + m,
    #: which ignores left and right, and "odd" gives v - m. The last two are half as long as v; see
    #: mirror.py.
    half: str = "whole"

    @classmethod
    def of(cls, extractor: Extractor, asked: EncoderSettings, weight: float) -> Self:
        """A channel with the encoding that was asked for, as far as that suits the extractor."""
        values = EncoderSettings.of(asked).values()
        values |= extractor.encoding(values)
        return cls(extractor, EncoderSettings(**values), weight)

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> Self:
        """Rebuild a channel from the data that `Channel.saved` returned."""
        values = dict(saved)
        values["extractor"] = restored_extractor(saved["extractor"])
        values["encoding"] = EncoderSettings.restored(saved["encoding"])
        channel = cls(**values)
        has_mirror_pairs = channel.mirror is not None and channel.encoding.encoder == "fisher"
        if channel.half != "whole" and not has_mirror_pairs:
            raise InputError(f"half cannot be {channel.half} without mirrored Fisher words.")
        return channel

    def saved(self) -> dict[str, Any]:
        """The channel as plain data for a model file."""
        plain = {field.name: getattr(self, field.name) for field in fields(self)}
        return plain | {"extractor": self.extractor.saved(), "encoding": self.encoding.values()}

    @property
    def mirror(self) -> np.ndarray | None:
        """The indices that mirror a descriptor, or None if `half` is "whole" and needs none."""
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
        settings = VocabularySettings.of(self.encoding).values()
        return self.extractor, self.half == "whole", *settings.values()

    @cached_property
    def pooling_key(self) -> Hashable:
        """A key that is equal for channels that can share their pooled blocks."""
        settings = PoolingSettings.of(self.encoding).values()
        return self.codebook_key, self.rings, *settings.values()

    @property
    def vector_key(self) -> Hashable:
        """A key that is equal for channels whose vectors differ only by their weight."""
        return self.pooling_key, self.half

    @property
    def length(self) -> int:
        """The length of this channel's vector."""
        encoding = self.encoding
        # A histogram has one count per word. VLAD has one number for each of a point's dimensions,
        # and a Fisher vector has two.
        moments = CODERS[encoding.encoder].moments
        numbers_per_word = 1
        if moments:
            numbers_per_word = moments * point_width(self.extractor.length, encoding)
        n_cells = sum(side if self.rings else side * side for side in encoding.cells)
        whole = n_cells * encoding.vocabularies * encoding.words * numbers_per_word
        return whole if self.half == "whole" else whole // 2

    def sees(self) -> set[str]:
        """Which of "colour", "texture", "orientation" and "position" its vector tells apart."""
        has_grid = not self.rings and self.encoding.cells != (1,)
        if has_grid:
            return self.extractor.sees() | {"position"}
        return self.extractor.sees()

    def pooled(
        self, codebook: Codebook, votes: Sequence[Votes], positions: np.ndarray
    ) -> list[np.ndarray]:
        """Pool one picture's votes into blocks, each of norm 1, or 0 if the picture is blank.

        `votes` has an entry for each vocabulary, and `positions` (n, 2) are the patches' centres.
        """
        blocks = []
        for side in self.encoding.cells:
            for coder, own_votes in zip(codebook.coders, votes, strict=True):
                n_words = len(coder.words)
                sums = pool(
                    own_votes, positions, side, n_words, coder.moments, coder.use_max, self.rings
                )
                blocks.append(self._normalised(coder.code(sums), side))
        return blocks

    def vector(self, codebook: Codebook, blocks: list[np.ndarray]) -> np.ndarray:
        """Join a picture's pooled blocks into the channel's vector, whose norm is √weight."""
        if self.half != "whole":
            halves = [half_of(each, codebook, half=self.half, rings=self.rings) for each in blocks]
            blocks = [_unit_length(half) for half in halves]
        return np.concatenate(blocks, axis=None) * f32((self.weight / len(blocks)) ** 0.5)

    def evidence(
        self, codebook: Codebook, patches: Descriptors, terms: np.ndarray
    ) -> list[Evidence]:
        """Trace `terms`, what each entry of the vector adds to a score, back to the patches."""
        votes = codebook.vote(codebook.project(patches.values))
        blocks = self.pooled(codebook, votes, patches.positions)
        return share_out(
            terms,
            blocks,
            patches,
            votes,
            codebook,
            encoding=self.encoding,
            rings=self.rings,
            half=self.half,
        )

    def _normalised(self, block: np.ndarray, side: int) -> np.ndarray:
        """Damp a block's large entries and its outer cells, and scale it to norm 1."""
        encoding = self.encoding
        # Without the power, a texture that repeats one word would drown all the other words.
        block = np.copysign(np.abs(block) ** encoding.power, block)
        if CODERS[encoding.encoder].moments and encoding.word_norm:
            # Divide each word's numbers in each cell by their norm, to the power `word_norm`.
            squared_lengths = np.einsum("ijk,ijk->ij", block, block) + f32(1e-6)
            block *= (squared_lengths ** (-encoding.word_norm / 2))[..., None]
        if not self.rings:
            block *= centre_weights(side, encoding.centre)[:, None, None]
        return _unit_length(block)


def _unit_length(block: np.ndarray) -> np.ndarray:
    """The block scaled to length 1, unless it is all 0."""
    length = np.linalg.norm(block.ravel())
    return block / length if length else block
