"""From a picture to one vector: its channels are described, encoded and joined."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from bovw.data.levels import Scale
from bovw.data.pictures import Preprocessing, Source
from bovw.encoding.channel import Channel, Evidence
from bovw.encoding.codebook import Codebook, draw, sampled_pictures
from bovw.encoding.settings import VocabularySettings
from bovw.features.extractor import Described, describe_all
from bovw.support.archive import Archive
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map
from bovw.support.progress import stage

MAX_LENGTH = 10_000_000


@dataclass(frozen=True)
class Vectoriser:
    """A list of channels on one working image. Once fitted, it has their codebooks too."""

    preprocessing: Preprocessing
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
        return describe_all((c.extractor for c in self.channels), self.preprocessing.image(source))

    def fitted(
        self, described: Callable[[int], Described], count: int, n_jobs: int | None = None
    ) -> Self:
        """With codebooks from a bounded sample of `count` pictures, `described` by their index."""
        owners = list(self._owners().values())
        # Codebooks that differ only in their words share a sample, and the first one's projection.
        leaders = {_points_key(owner): owner for owner in reversed(owners)}
        followers = [owner for owner in owners if leaders[_points_key(owner)] is not owner]
        books: dict[Hashable, Codebook] = {}

        def sample(index: int) -> list[np.ndarray]:
            found, own = described(index), leaders.values()
            return [draw(found[c.extractor].values, index, count, c.encoding) for c in own]

        def learn(owner: Channel) -> Codebook:
            key, inner_jobs = _points_key(owner), n_jobs if len(owners) == 1 else None
            led = books.get(leaders[key].words_key)
            projection = led.projection if led else None
            return Codebook.learn(
                samples[key], owner.encoding, inner_jobs, owner.mirror, projection
            )

        drawn = parallel_map(sample, sampled_pictures(count), n_jobs, "Sampling descriptors")
        samples = dict(zip(leaders, map(np.concatenate, zip(*drawn, strict=True)), strict=True))
        with stage("Learning the vocabulary"):
            for wave in ([c for c in owners if leaders[_points_key(c)] is c], followers):
                learned = list(parallel_map(learn, wave, n_jobs))
                books |= zip((owner.words_key for owner in wave), learned, strict=True)
        return replace(self, codebooks=books)

    def vector(self, described: Described) -> np.ndarray:
        """One picture's vector: its channels' vectors, end to end."""
        points, votes, pooled, parts = {}, {}, {}, []
        for channel in self.channels:
            key, (values, positions, _) = channel.words_key, described[channel.extractor]
            codebook = self.codebooks[key]
            if key not in votes:
                if (shared := id(codebook.projection)) not in points:
                    points[shared] = codebook.projection.apply(values, codebook.settings)
                votes[key] = codebook.vote_points(points[shared])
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
            "framing": vars(self.preprocessing),
            "channels": [c.saved() for c in self.channels],
        }, arrays

    @classmethod
    def restored(cls, header: Mapping[str, Any], archive: Archive) -> Self:
        """The vectoriser that was `saved`."""
        preprocessing = Preprocessing(**header["framing"])
        preprocessing = replace(preprocessing, scale=Scale.restored(header["framing"].get("scale")))
        plan = cls(preprocessing, list(map(Channel.restored, header["channels"])))
        if not preprocessing.colour and any(c.extractor.needs_colour for c in plan.channels):
            raise InputError("colour must be true, since a channel needs it.")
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


def _points_key(channel: Channel) -> Hashable:
    """Equal for channels whose sample and projection are the same."""
    names = [n for n in VocabularySettings.rules() if n not in ("encoder", "words", "search")]
    return (
        channel.extractor,
        channel.half == "whole",
        *(getattr(channel.encoding, n) for n in names),
    )
