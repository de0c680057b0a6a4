"""From a picture to one vector: its channels are described, encoded and joined."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from bovw.data.pictures import Framing, Source
from bovw.encoding.channel import Channel, Evidence
from bovw.encoding.codebook import Codebook, draw, sampled_pictures
from bovw.features.extractor import Described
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
        image = self.framing.image(source)
        extractors = dict.fromkeys(channel.extractor for channel in self.channels)
        return {extractor: extractor.describe(image) for extractor in extractors}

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
            return Codebook.learn(samples[place], owners[place].encoding, inner_jobs)

        drawn = parallel_map(sample, sampled_pictures(count), n_jobs, "Sampling descriptors")
        samples = [np.concatenate(own) for own in zip(*drawn, strict=True)]
        with stage("Learning the vocabulary"):
            # Loaded before threads start: they would race to import it, and miss its thread pools.
            import sklearn.cluster  # noqa: F401

            learned = list(parallel_map(learn, range(len(owners)), n_jobs))
        return replace(
            self, codebooks={c.words_key: b for c, b in zip(owners, learned, strict=True)}
        )

    def vector(self, described: Described) -> np.ndarray:
        """One picture's vector: its channels' vectors, end to end."""
        votes = {
            key: self.codebooks[key].vote(described[channel.extractor].values)
            for key, channel in {c.words_key: c for c in self.channels}.items()
        }
        parts = []
        for channel in self.channels:
            key, positions = channel.words_key, described[channel.extractor].positions
            parts.append(channel.vector(self.codebooks[key], votes[key], positions))
        return np.concatenate(parts)

    def evidence(self, described: Described, terms: np.ndarray) -> list[Evidence]:
        """`Channel.evidence` of every channel, given a number for each entry of the vector."""
        ends = np.cumsum([channel.length for channel in self.channels])
        found = []
        for channel, own in zip(self.channels, np.split(terms, ends[:-1]), strict=True):
            codebook = self.codebooks[channel.words_key]
            found += channel.evidence(codebook, described[channel.extractor], own)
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
            c.words_key: Codebook.stored(archive, str(place), c.extractor.length, c.encoding)
            for place, c in plan._owners().items()
        }
        return replace(plan, codebooks=codebooks)

    def _owners(self) -> dict[int, Channel]:
        """The first channel of each codebook, by its place."""
        keys = [channel.words_key for channel in self.channels]
        return {keys.index(key): self.channels[keys.index(key)] for key in keys}
