"""The tuning pictures' kernel matrices, a channel at a time, with shared work done only once.

working images ⊃ descriptors ⊃ sample and PCA ⊃ vocabulary and votes ⊃ pooling ⊃ kernel matrix
"""

import ctypes
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import median
from time import thread_time
from typing import NamedTuple

import numpy as np

from bovw.classification.model import svm_input
from bovw.data.pictures import Source, preload
from bovw.data.scale import with_scale
from bovw.encoding.channel import Channel
from bovw.encoding.codebook import Codebook
from bovw.encoding.vectoriser import Vectoriser
from bovw.features.extractor import Described, size_in_bytes
from bovw.support.matrices import stack
from bovw.support.memo import Memo
from bovw.support.parallel import parallel_map
from bovw.svm.kernels import base_matrix

#: Budgets: for the descriptors in use, for earlier ones, and for each other kind of thing kept.
_DESCRIPTOR_BYTES, _SPARE_BYTES, _KEPT_BYTES = 280 * 2**20, 130 * 2**20, 50 * 2**20
_TIMED_PICTURES = 5


def clocked[Output](work: Callable[[], Output]) -> tuple[Output, float]:
    """The output, and the seconds of this thread's CPU time that it took."""
    start = thread_time()
    return work(), thread_time() - start


def descriptors_key(plan: Vectoriser) -> Hashable:
    """Equal for plans that describe a picture alike."""
    return plan.preprocessing, frozenset(channel.extractor for channel in plan.channels)


def channel_key(channel: Channel) -> Hashable:
    """Equal for channels whose vectors differ only by their weight."""
    return channel.pooling_key, channel.half


@dataclass
class Shelf:
    """The pictures under one `descriptors_key`, each described when it is first asked for."""

    plan: Vectoriser
    images: Sequence[Source]
    memo: Memo = field(default_factory=partial(Memo, _DESCRIPTOR_BYTES))
    seconds: list[float] = field(default_factory=list)
    nbytes: int = 0

    def described(self, index: int) -> Described:
        def describe() -> Described:
            image = self.plan.preprocessing.image(self.images[index])
            found, seconds = clocked(partial(self.plan.describe, image))
            self.seconds.append(seconds)
            self.nbytes += size_in_bytes(found)
            return found

        return self.memo.get(index, describe, size_in_bytes)


class Shelves:
    """Working images and descriptors, kept from step to step while there is room."""

    def __init__(self, sources: Sequence[Source], targets: np.ndarray, n_jobs: int | None) -> None:
        self._sources, self._targets, self._n_jobs = sources, targets, n_jobs
        self._images = Memo(_KEPT_BYTES)
        self._shelves: dict[Hashable, Shelf] = {}

    def of(self, plan: Vectoriser, home: Hashable) -> Shelf:
        """The plan's shelf. The one under the key `home` is the last to make room for it."""
        key, kept, room = descriptors_key(plan), self._shelves.copy(), _SPARE_BYTES
        if key in kept:
            return kept[key]
        for other in sorted(kept, key=lambda other: other == home)[::-1]:
            if (room := room - kept[other].nbytes) < 0:
                del kept[other]
        self._shelves = kept
        _release_freed_memory()
        preprocessing = with_scale(plan.preprocessing, self._sources, self._targets, self._n_jobs)
        images = self._images.get(
            preprocessing,
            lambda: preload(self._sources, preprocessing, self._n_jobs, None)[0],
            lambda loaded: sum(getattr(image, "nbytes", 0) for image in loaded),
        )
        return kept.setdefault(key, Shelf(replace(plan, preprocessing=preprocessing), images))


class Gram(NamedTuple):
    """An unweighted channel's base kernel matrix, and the CPU seconds that it took."""

    matrix: np.ndarray
    seconds: float


class Half:
    """Encodes all of the pictures with vocabularies that only those under `teachers` shape."""

    def __init__(self, teachers: np.ndarray, backwards: bool, n_jobs: int | None) -> None:
        self.teachers, self._n_jobs = teachers, n_jobs
        #: The halves start at opposite ends, or one would wait for each picture of the other.
        self._order = slice(None, None, -1 if backwards else 1)
        self._codebooks, self._grams = Memo(_KEPT_BYTES), Memo(_KEPT_BYTES)
        self._seconds: dict[Hashable, float] = {}

    def encoded(
        self, shelf: Shelf, wanted: Sequence[tuple[Vectoriser, str]]
    ) -> list[tuple[list[Gram], float]]:
        """For each plan and base kernel: its channels' matrices, and a picture's CPU seconds."""
        preprocessing = shelf.plan.preprocessing
        channels = {channel_key(c): replace(c, weight=1.0) for p, _ in wanted for c in p.channels}
        joint = self._fitted(shelf, Vectoriser(preprocessing, list(channels.values())))
        pairs = dict.fromkeys((channel_key(c), base) for p, base in wanted for c in p.channels)
        grams = {pair: self._grams.peek((preprocessing, pair)) for pair in pairs}
        if missing := [pair for pair, gram in grams.items() if gram is None]:
            needed = {key: channels[key] for key, _ in missing}
            vectors = self._vectors(shelf, replace(joint, channels=list(needed.values())))
            rows = dict(zip(needed, vectors, strict=True))

            def gram(pair: tuple[Hashable, str]) -> Gram:
                make = partial(self._gram, rows[pair[0]], pair[1])
                return self._grams.get((preprocessing, pair), make, lambda made: made.matrix.nbytes)

            grams |= zip(missing, parallel_map(gram, missing, self._n_jobs), strict=True)
        return [
            (
                [grams[channel_key(channel), base] for channel in plan.channels],
                self._picture_seconds(shelf, replace(joint, channels=plan.channels)),
            )
            for plan, base in wanted
        ]

    def _fitted(self, shelf: Shelf, plan: Vectoriser) -> Vectoriser:
        books = {
            c.words_key: self._codebooks.peek((plan.preprocessing, c.words_key))
            for c in plan.channels
        }
        if new := [channel for channel in plan.channels if books[channel.words_key] is None]:
            teachers = np.flatnonzero(self.teachers).tolist()
            learned = replace(plan, channels=new).fitted(
                lambda place: shelf.described(teachers[place]), len(teachers), self._n_jobs
            )
            for key in learned.codebooks:
                make = partial(learned.codebooks.__getitem__, key)
                books[key] = self._codebooks.get((plan.preprocessing, key), make, _codebook_bytes)
        return replace(plan, codebooks=books)

    def _vectors(self, shelf: Shelf, joint: Vectoriser) -> list[np.ndarray]:
        _release_freed_memory()
        order = range(len(self.teachers))[self._order]
        vectors = parallel_map(lambda n: joint.vector(shelf.described(n)), order, self._n_jobs)
        rows = stack(vectors, len(order))
        return [rows[:, span] for span in joint.spans()]

    def _gram(self, vectors: np.ndarray, base: str) -> Gram:
        rows = svm_input(vectors, base)
        matrix, seconds = clocked(partial(base_matrix, base, rows, rows))
        return Gram(np.ascontiguousarray(matrix[self._order, self._order]), seconds)

    def _picture_seconds(self, shelf: Shelf, plan: Vectoriser) -> float:
        """To describe and encode a picture with this plan alone. Medians leave out compiling."""
        key = plan.preprocessing, *map(channel_key, plan.channels)
        if key not in self._seconds:
            some = map(shelf.described, np.flatnonzero(self.teachers)[:_TIMED_PICTURES].tolist())
            encoding = median(clocked(partial(plan.vector, found))[1] for found in some)
            self._seconds[key] = median(shelf.seconds) + encoding
        return self._seconds[key]


def _release_freed_memory() -> None:
    """glibc would hold dropped descriptors in each thread's arena, where vectors cannot go."""
    with suppress(OSError, AttributeError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)


def _codebook_bytes(codebook: Codebook) -> int:
    return sum(array.nbytes for array in codebook.arrays("").values())
