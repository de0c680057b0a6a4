"""From a picture to one vector: its channels are described, encoded and joined."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from bovw.data.pictures import Framing, Source
from bovw.encoding.channel import Channel, Evidence
from bovw.encoding.codebook import Codebook, draw, sampled_pictures
from bovw.features.extractor import Described, describe_all
from bovw.support.archive import Archive
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map
from bovw.support.progress import stage

MAX_LENGTH = 10_000_000


@dataclass(frozen=True)
class Vectoriser:
    """A list of channels on one working image. Once fitted, it has their codebooks too."""

    framing: Framing
    channels: Sequence[Channel]
    #: By `Channel.words_key`.
    codebooks: Mapping[Hashable, Codebook] = field(default_factory=dict)

    @property
    def length(self) -> int:
        """Of a vector."""
        return sum(channel.length for channel in self.channels)

    def within_limit(self) -> Self:
        """Itself, if its vectors are short enough to train on."""
        if self.length > MAX_LENGTH:
            raise InputError(
                f"These settings give {self.length:,} numbers an image, over the limit of "
                f"{MAX_LENGTH:,}; lower words, cells or bands."
            )
        return self

    def describe(self, source: Source) -> Described:
        """The descriptors that the channels need."""
        return describe_all((c.extractor for c in self.channels), self.framing.image(source))

    def fitted(
        self, described: Callable[[int], Described], count: int, n_jobs: int | None = None
    ) -> Self:
        """With codebooks from a bounded sample of `count` pictures, `described` by their index."""
        owners = list(self._owners().values())

        def sample(index: int) -> list[np.ndarray]:
            found = described(index)
            return [draw(found[c.extractor].values, index, count, c.encoding) for c in owners]

        def learn(place: int) -> Codebook:
            inner_jobs = n_jobs if len(owners) == 1 else None
            owner = owners[place]
            return Codebook.learn(samples[place], owner.encoding, inner_jobs, owner.mirror)

        drawn = parallel_map(sample, sampled_pictures(count), n_jobs, "Sampling descriptors")
        samples = [np.concatenate(own) for own in zip(*drawn, strict=True)]
        with stage("Learning the vocabulary"):
            learned = list(parallel_map(learn, range(len(owners)), n_jobs))
        return replace(
            self, codebooks={c.words_key: b for c, b in zip(owners, learned, strict=True)}
        )

    def vector(self, described: Described) -> np.ndarray:
        """One picture's vector: its channels' vectors, end to end."""
        votes, pooled, parts = {}, {}, []
        for channel in self.channels:
            key, (values, positions, _) = channel.words_key, described[channel.extractor]
            codebook = self.codebooks[key]
            if key not in votes:
                votes[key] = codebook.vote(values)
            if channel.pooling_key not in pooled:
                pooled[channel.pooling_key] = channel.pooled(codebook, votes[key], positions)
            parts.append(channel.vector(codebook, pooled[channel.pooling_key]))
        return np.concatenate(parts)

    def weighted(self, weights: Iterable[float]) -> Self:
        """With these weights, and without the channels whose weight is 0."""
        pairs = zip(self.channels, weights, strict=True)
        return replace(self, channels=[replace(c, weight=float(w)) for c, w in pairs if w])

    def spans(self) -> list[slice]:
        """Where each channel lies in a vector."""
        ends = np.cumsum([0, *(channel.length for channel in self.channels)]).tolist()
        return [slice(start, stop) for start, stop in pairwise(ends)]

    def evidence(self, described: Described, terms: np.ndarray) -> list[Evidence]:
        """`Channel.evidence` of every channel, given a number for each entry of the vector."""
        found = []
        for channel, span in zip(self.channels, self.spans(), strict=True):
            codebook = self.codebooks[channel.words_key]
            found += channel.evidence(codebook, described[channel.extractor], terms[span])
        return found

    def saved(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """What a model file's header and arrays hold of it."""
        arrays: dict[str, np.ndarray] = {}
        for place, channel in self._owners().items():
            if self.codebooks:
                arrays |= self.codebooks[channel.words_key].arrays(str(place))
        return {
            "framing": vars(self.framing),
            "channels": [c.saved() for c in self.channels],
        }, arrays

    @classmethod
    def restored(cls, header: Mapping[str, Any], archive: Archive) -> Self:
        """The vectoriser that was `saved`."""
        plan = cls(Framing(**header["framing"]), list(map(Channel.restored, header["channels"])))
        if plan.framing.size not in range(8, 2049):
            raise ValueError("the size is impossible")
        codebooks = {
            c.words_key: Codebook.stored(
                archive, str(place), c.extractor.length, c.encoding, c.mirror
            )
            for place, c in plan._owners().items()
        }
        return replace(plan, codebooks=codebooks)

    def _owners(self) -> dict[int, Channel]:
        """The first channel of each codebook, by its place."""
        keys = [channel.words_key for channel in self.channels]
        return {keys.index(key): self.channels[keys.index(key)] for key in keys}
