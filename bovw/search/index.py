"""The index: reference pictures in, verified matches out."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Self

import numpy as np

from bovw.data.decode import UnreadableImageError
from bovw.data.folders import pictures_at
from bovw.data.pictures import Source, digests
from bovw.features.keypoints import Keypoints, Look, find_keypoints
from bovw.search.index_file import Contents, Entry, load_contents, save_contents
from bovw.search.inverted_file import InvertedFile, learn_vocabulary, words_of
from bovw.search.verification import FEWEST_INLIERS, Fit, verify
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map, single_threaded_libraries
from bovw.support.progress import stage
from bovw.support.shared_lock import SharedLock

MAX_PICTURES = 250_000

_REFERENCE_LOOK = Look(240, 420, 500)
#: A photo that matches nothing gets a second look, for things that are small in it.
_PHOTO_LOOKS = Look(400, 560, 1000), Look(1000, 1200, 3000)
#: Verification stops after this many failures in a row.
_PATIENCE = 8
#: The least `Fit.coverage`. A shared logo or line of text stays below the first.
_TO_MATCH, _TO_BE_A_DUPLICATE = 0.38, 0.75

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True, eq=False)
class Match:
    """An indexed picture that a photo shows. Points are x, y in the upright pictures' pixels."""

    #: The picture's full path, or the name that it was added under.
    path: str
    inliers: int
    #: Its corners (4, 2) in the photo, clockwise from its own top left.
    outline: np.ndarray = field(repr=False)
    #: The matched points (inliers, 2).
    in_reference: np.ndarray = field(repr=False)
    in_photo: np.ndarray = field(repr=False)


class PictureIndex:
    """Finds which reference pictures a photo shows. Any method may be called from any thread.

    >>> import cv2
    >>> cover = cv2.resize(np.random.default_rng(0).random((40, 30)), (300, 400))
    >>> index = PictureIndex()
    >>> index.add({"noise": cover})
    ['noise']
    >>> [match.path for match in index.search(np.rot90(cover[50:]))]
    ['noise']
    """

    def __init__(self, n_jobs: int | None = -1) -> None:
        self.n_jobs = n_jobs
        self._contents = Contents()
        #: Built by the first search, with the names in the order of its numbers.
        self._inverted: InvertedFile | None = None
        self._filed: list[str] = []
        self._lock, self._building = SharedLock(), Lock()

    @classmethod
    def load(cls, path: str | os.PathLike[str], n_jobs: int | None = -1) -> Self:
        """Read what `save` or `bovw index` wrote."""
        index = cls(n_jobs)
        index._contents = load_contents(path)
        return index

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, replacing an earlier one only once the new one is whole."""
        with self._lock.reading():
            save_contents(self._contents, path)

    def __len__(self) -> int:
        return len(self._contents.entries)

    @property
    def paths(self) -> list[str]:
        """Of the indexed pictures."""
        with self._lock.reading():
            return list(self._contents.entries)

    def is_too_plain(self, path: str) -> bool:
        """Whether an indexed picture has too few keypoints ever to be found."""
        return len(self._contents.entries[path].keypoints.codes) < FEWEST_INLIERS

    def is_current(self, path: str) -> bool:
        """Whether an indexed file is still there, and unchanged."""
        return self._contents.entries[path].digest == digests([path], 1)[0]

    def add(
        self,
        pictures: Paths | Mapping[str, Source],
        on_error: Callable[[InputError], object] | None = None,
    ) -> list[str]:
        """Index files and folders, or arrays or files by name. Return those that were described.

        One that is indexed already is described again only if it has changed. One that cannot be
        read is skipped with a warning, or with a call of `on_error`.
        """
        errors: list[InputError] = []
        sources = _named(pictures, errors.append)
        total = len(self) + sum(name not in self._contents.entries for name in sources)
        if total > MAX_PICTURES:
            raise InputError(
                f"{total:,} pictures are over an index's limit of {MAX_PICTURES:,}; split them."
            )

        def describe(name: str) -> Entry | InputError | None:
            digest, known = digests([sources[name]], 1)[0], self._contents.entries.get(name)
            if known and known.digest == digest:
                return None
            try:
                keypoints = find_keypoints(sources[name], _REFERENCE_LOOK)
            except UnreadableImageError as error:
                return InputError(str(error))  # without the traceback, which holds the file
            return Entry(keypoints, np.empty(0, np.uint16), digest)

        new = {}
        outcomes = parallel_map(describe, list(sources), self.n_jobs, "Describing pictures")
        for name, outcome in zip(sources, outcomes, strict=True):
            if isinstance(outcome, InputError):
                errors.append(outcome)
            elif outcome:
                new[name] = outcome
        if new:
            with self._lock.writing():
                self._file(new)
        for error in errors:
            if on_error:
                on_error(error)
            else:
                warnings.warn(str(error), stacklevel=2)
        return list(new)

    def _file(self, new: dict[str, Entry]) -> None:
        """Give the entries their words. Learn new words whenever the collection has doubled."""
        old = self._contents
        vocabulary = old.vocabulary
        fresh_for = old.fresh_for - sum(len(entry.keypoints.codes) for entry in new.values())
        if fresh_for < 0:
            new = old.entries | new
            codes = [entry.keypoints.codes for entry in new.values()]
            with stage("Learning the vocabulary"):
                vocabulary, fresh_for = learn_vocabulary(codes), sum(map(len, codes))

        def filed(entry: Entry) -> Entry:
            return entry._replace(words=words_of(entry.keypoints.codes, vocabulary))

        entries = parallel_map(filed, list(new.values()), self.n_jobs, "Finding words")
        new = dict(zip(new, entries, strict=True))
        if any(name in old.entries for name in new) or vocabulary is not old.vocabulary:
            self._inverted = None
        old.entries.update(new)
        old.vocabulary, old.fresh_for = vocabulary, fresh_for
        if self._inverted:
            self._invert(self._inverted, new)

    def remove(self, pictures: Paths) -> list[str]:
        """Drop pictures by name, path or folder, and return them. The files need not exist."""
        with self._lock.writing():
            entries = self._contents.entries
            dropped: dict[str, None] = {}
            for given in _several(pictures):
                whole = os.path.abspath(given)
                exact = [name for name in (given, whole) if name in entries]
                inside = os.path.join(whole, "")
                if not (found := exact[:1] or [n for n in entries if n.startswith(inside)]):
                    raise InputError(f"The index has no picture at or in {whole}; check the path.")
                dropped |= dict.fromkeys(found)
            for name in dropped:
                del entries[name]
            self._inverted = None
        return list(dropped)

    def search(self, photo: Source, top: int = 3) -> list[Match]:
        """Up to `top` verified matches of a file or an array, most inliers first. Often none."""
        if top < 1:
            raise InputError(f"top must be 1 or more, not {top}.")
        with single_threaded_libraries():
            for look in _PHOTO_LOOKS:
                keypoints = find_keypoints(photo, look)
                with self._lock.reading():
                    fits = self._fits(keypoints, _TO_MATCH, 10 + top)
                    matches = [self._match(name, fit, keypoints) for name, fit in fits.items()]
                if matches:
                    return sorted(matches, key=lambda match: -match.inliers)[:top]
        return []

    def duplicates(self) -> list[list[str]]:
        """The groups of indexed pictures that show the same thing, the largest group first."""
        from scipy.cluster.hierarchy import DisjointSet

        with self._lock.reading():
            entries = self._contents.entries
            names, first_with = list(entries), dict[int, str]()

            def alike(name: str) -> list[str]:
                return list(self._fits(entries[name].keypoints, _TO_BE_A_DUPLICATE, 5, name))

            groups = DisjointSet(names)
            found = parallel_map(alike, names, self.n_jobs, "Comparing pictures")
            for name, others in zip(names, found, strict=True):
                # The same bytes are the same thing, however plain the picture.
                for other in [*others, first_with.setdefault(entries[name].digest, name)]:
                    groups.merge(name, other)
        several = [sorted(group) for group in groups.subsets() if len(group) > 1]
        return sorted(several, key=lambda group: (-len(group), group))

    def _fits(
        self, photo: Keypoints, coverage: float, most: int, but: str | None = None
    ) -> dict[str, Fit]:
        """Verify pictures in the order of their votes."""
        fits, failures = {}, 0
        for number in self._inverted_file().ranking(photo):
            if (name := self._filed[number]) == but:
                continue
            fit = verify(self._contents.entries[name].keypoints, photo)
            if fit and fit.coverage >= coverage:
                fits[name], failures = fit, 0
            else:
                failures += 1
            if failures == _PATIENCE or len(fits) == most:
                break
        return fits

    def _match(self, name: str, fit: Fit, photo: Keypoints) -> Match:
        in_reference = fit.in_reference * max(self._contents.entries[name].keypoints.size)
        side = max(photo.size)
        return Match(name, len(in_reference), fit.outline * side, in_reference, fit.in_photo * side)

    def _inverted_file(self) -> InvertedFile:
        with self._building:
            if self._inverted is None:
                inverted, self._filed = InvertedFile(self._contents.vocabulary), []
                self._invert(inverted, self._contents.entries)
                self._inverted = inverted
            return self._inverted

    def _invert(self, inverted: InvertedFile, entries: Mapping[str, Entry]) -> None:
        for name, entry in entries.items():
            inverted.add(entry.keypoints, entry.words)
            self._filed.append(name)


def _several(pictures: Paths) -> list[str]:
    paths = [pictures] if isinstance(pictures, str | os.PathLike) else list(pictures)
    if not all(isinstance(path, str | os.PathLike) and os.fspath(path) for path in paths):
        raise InputError("Give paths or names. To add arrays, name them: add({'cover': array}).")
    return [os.fspath(path) for path in paths]


def _named(
    pictures: Paths | Mapping[str, Source], on_error: Callable[[InputError], object]
) -> dict[str, Source]:
    if isinstance(pictures, Mapping):
        return {str(name): source for name, source in pictures.items()}
    files = pictures_at(map(Path, _several(pictures)), on_error)
    return {os.path.abspath(file): file for file in files}
