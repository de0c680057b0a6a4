"""From a picture to one vector, by joining the vectors of a model's channels.

A channel is one way to turn a picture into a vector, such as a histogram of SIFT words; see
channel.py. It is not a colour channel. Start reading at `Vectoriser.vector`.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bovw.data.levels import Scale
from bovw.data.pictures import Preprocessing, Source
from bovw.encoding.channel import Channel, Evidence
from bovw.encoding.codebook import Codebook
from bovw.encoding.learning import Vocabularies
from bovw.encoding.spatial import Votes
from bovw.features.extractor import Described, describe_all
from bovw.support.archive import Archive
from bovw.support.errors import InputError

#: The most numbers that one picture's vector may have.
MAX_LENGTH = 10_000_000


@dataclass(frozen=True)
class Vectoriser:
    """Turns a picture into a vector, with a list of channels and their learned vocabularies."""

    preprocessing: Preprocessing
    channels: Sequence[Channel]
    vocabularies: Vocabularies

    @property
    def length(self) -> int:
        """The length of a picture's vector."""
        return total_length(self.channels)

    def describe(self, source: Source) -> Described:
        """Resize a picture, and compute the local descriptors that the channels need."""
        extractors = [channel.extractor for channel in self.channels]
        return describe_all(extractors, self.preprocessing.image(source))

    def vector(self, described: Described) -> np.ndarray:
        """One picture's vector (D,), which is its channels' vectors end to end.

        In each channel the descriptors are projected by PCA and vote for their nearest words. The
        votes are summed in each spatial cell, which gives the histogram, and then normalised.
        """
        # Channels often have their first steps in common, so each step's results are kept.
        points: dict[Hashable, np.ndarray] = {}
        votes: dict[Hashable, list[Votes]] = {}
        blocks: dict[Hashable, list[np.ndarray]] = {}
        parts = []
        for channel in self.channels:
            descriptors = described[channel.extractor]
            codebook = self.vocabularies[channel.codebook_key]
            if channel.projection_key not in points:
                points[channel.projection_key] = codebook.project(descriptors.values)
            if channel.codebook_key not in votes:
                votes[channel.codebook_key] = codebook.vote(points[channel.projection_key])
            if channel.pooling_key not in blocks:
                blocks[channel.pooling_key] = channel.pooled(
                    codebook, votes[channel.codebook_key], descriptors.positions
                )
            parts.append(channel.vector(codebook, blocks[channel.pooling_key]))
        return np.concatenate(parts)

    def weighted(self, weights: Iterable[float]) -> Self:
        """A copy whose channels have these weights. Those whose weight is 0 are left out."""
        channels = []
        for channel, weight in zip(self.channels, weights, strict=True):
            if weight > 0:
                channels.append(replace(channel, weight=float(weight)))
        return replace(self, channels=channels)

    def spans(self) -> list[slice]:
        """Where each channel lies in a picture's vector."""
        spans = []
        start = 0
        for channel in self.channels:
            spans.append(slice(start, start + channel.length))
            start += channel.length
        return spans

    def evidence(self, described: Described, terms: np.ndarray) -> list[Evidence]:
        """Trace `terms` (D,), what each entry of the vector adds to a score, back to patches."""
        found = []
        for channel, span in zip(self.channels, self.spans(), strict=True):
            codebook = self.vocabularies[channel.codebook_key]
            found += channel.evidence(codebook, described[channel.extractor], terms[span])
        return found

    def saved(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The entries for a model file's header, and the arrays for that file."""
        arrays: dict[str, np.ndarray] = {}
        for prefix, channel in _first_with_each_codebook(self.channels).items():
            arrays |= self.vocabularies[channel.codebook_key].arrays(prefix)
        return header_entries(self.preprocessing, self.channels), arrays

    @classmethod
    def restored(cls, header: Mapping[str, Any], archive: Archive) -> Self:
        """The vectoriser that a model file holds."""
        framing = header["framing"]  # the file's name for the preprocessing
        scale = Scale.restored(framing.get("scale"))
        preprocessing = Preprocessing(**(framing | {"scale": scale}))
        channels = [Channel.restored(saved) for saved in header["channels"]]
        needs_colour = any(channel.extractor.needs_colour for channel in channels)
        if needs_colour and not preprocessing.colour:
            raise InputError("colour must be true, since a channel needs it.")
        vocabularies = {}
        for prefix, channel in _first_with_each_codebook(channels).items():
            vocabularies[channel.codebook_key] = Codebook.stored(
                archive, prefix, channel.extractor.length, channel.encoding, channel.mirror
            )
        return cls(preprocessing, channels, vocabularies)


def total_length(channels: Iterable[Channel]) -> int:
    """The length of the vector that these channels make together."""
    return sum(channel.length for channel in channels)


def check_length(channels: Iterable[Channel]) -> None:
    """Raise InputError if the channels' vector would be too long to train on."""
    length = total_length(channels)
    if length > MAX_LENGTH:
        raise InputError(
            f"These settings give {length:,} numbers a picture, over the limit of "
            f"{MAX_LENGTH:,}; lower words, cells or bands."
        )


def header_entries(preprocessing: Preprocessing, channels: Sequence[Channel]) -> dict[str, Any]:
    """The preprocessing and the channels, as plain data for a model file's header."""
    return {"framing": vars(preprocessing), "channels": [channel.saved() for channel in channels]}


def _first_with_each_codebook(channels: Sequence[Channel]) -> dict[str, Channel]:
    """The first channel that uses each codebook, by that channel's index as text.

    A model file holds a shared codebook only once, with this index in front of its arrays' names.
    """
    keys = [channel.codebook_key for channel in channels]
    first_numbers = sorted({keys.index(key) for key in keys})
    return {str(number): channels[number] for number in first_numbers}
