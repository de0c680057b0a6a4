"""The index: reference pictures in, verified matches out."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from threading import Lock
from typing import Self

import numpy as np

from bovw.data.folders import pictures_at
from bovw.data.pictures import Source, digests
from bovw.features.keypoints import Keypoints, KeypointSettings, find_keypoints
from bovw.search.index_file import Contents, Entry, load_contents, save_contents
from bovw.search.inverted_file import learn_vocabulary, words_of
from bovw.search.lookup import Lookup
from bovw.search.originals import is_kept, is_unchanged, kept, pixels_of
from bovw.search.verification import FEWEST_INLIERS, Fit
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map, single_threaded_libraries
from bovw.support.progress import stage
from bovw.support.shared_lock import SharedLock
lazy from bovw.search.duplicates import Duplicates, find_duplicates

MAX_PICTURES = 250_000

_REFERENCE_LOOK = KeypointSettings(240, 420, 500)
#: A catalogue's thumbnail has its print in the finest detail, which SIFT finds only if enlarged.
_SMALL_REFERENCE_LOOK = KeypointSettings(400, 420, 500, most_enlargement=3)
#: A photo that matches nothing gets a second look, for things that are small in it.
_PHOTO_LOOKS = KeypointSettings(400, 512, 700), KeypointSettings(1000, 1200, 3000)
#: The least `Fit.coverage`. A shared logo or title stays below it.
_COVERAGE = 0.36
#: So many more than were asked for are verified, since the most votes are not the most inliers.
_SPARE = 8
#: In pixels. A smaller reference is seldom found.
_SMALLEST = 64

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
        #: Built by the first search.
        self._lookup: Lookup | None = None
        self._lock, self._building = SharedLock(), Lock()

    def __getstate__(self) -> tuple[int | None, Contents]:
        """What is pickled. The locks cannot be, and the lookup is built again when needed."""
        with self._lock.reading():
            return self.n_jobs, replace(self._contents, entries=dict(self._contents.entries))

    def __setstate__(self, state: tuple[int | None, Contents]) -> None:
        n_jobs, contents = state
        PictureIndex.__init__(self, n_jobs)
        self._contents = contents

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

    @property
    def files(self) -> list[Path]:
        """The files that the indexed pictures were read from."""
        with self._lock.reading():
            entries = self._contents.entries.values()
            return [Path(entry.pixels) for entry in entries if isinstance(entry.pixels, str)]

    def is_too_plain(self, path: str) -> bool:
        """Whether an indexed picture is too small, or has too few keypoints, to be found."""
        keypoints = self._contents.entries[path].keypoints
        return len(keypoints.codes) < FEWEST_INLIERS or max(keypoints.size) < _SMALLEST

    def size(self, path: str) -> tuple[int, int]:
        """An indexed picture's width and height."""
        return self._contents.entries[path].keypoints.size

    def is_current(self, path: str) -> bool:
        """Whether an indexed file is still there, and unchanged."""
        return is_unchanged(self._contents.entries[path])

    def pixels(self, path: str) -> Source:
        """An indexed picture's file, or the JPEG that was kept of an array."""
        return pixels_of(self._contents.entries[path])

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
            source, known = sources[name], self._contents.entries.get(name)
            digest = digests([source], 1)[0]
            if known and known.digest == digest and is_kept(source, known.pixels):
                return None
            try:
                keypoints = find_keypoints(source, _REFERENCE_LOOK, _SMALL_REFERENCE_LOOK)
                pixels = kept(name, source)
            except InputError as error:
                return InputError(str(error))  # without the traceback, which holds the file
            return Entry(keypoints, np.empty(0, np.uint16), digest, pixels)

        new = {}
        outcomes = parallel_map(describe, list(sources), self.n_jobs, "Describing pictures")
        for name, outcome in zip(sources, outcomes, strict=True):
            if isinstance(outcome, InputError):
                errors.append(outcome)
            elif outcome:
                new[name] = outcome
        if new:
            with self._lock.writing():
                self._take_in(new)
        for error in errors:
            if on_error:
                on_error(error)
            else:
                warnings.warn(str(error), stacklevel=2)
        return list(new)

    def _take_in(self, new: dict[str, Entry]) -> None:
        """Give the entries their words. Learn new words whenever the collection has doubled."""
        old = self._contents
        vocabulary = old.vocabulary
        fresh_for = old.fresh_for - sum(len(entry.keypoints.codes) for entry in new.values())
        if fresh_for < 0:
            new = old.entries | new
            codes = [entry.keypoints.codes for entry in new.values()]
            with stage("Learning the vocabulary"):
                vocabulary, fresh_for = learn_vocabulary(codes), sum(map(len, codes))

        def with_words(entry: Entry) -> Entry:
            return entry._replace(words=words_of(entry.keypoints.codes, vocabulary))

        entries = parallel_map(with_words, list(new.values()), self.n_jobs, "Finding words")
        new = dict(zip(new, entries, strict=True))
        if any(name in old.entries for name in new) or vocabulary is not old.vocabulary:
            self._lookup = None
        old.entries.update(new)
        old.vocabulary, old.fresh_for = vocabulary, fresh_for
        if self._lookup:
            self._lookup.add(new)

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
            self._lookup = None
        return list(dropped)

    def search(self, photo: Source, top: int = 3) -> list[Match]:
        """Up to `top` verified matches of a file or an array, most inliers first. Often none."""
        if not isinstance(top, Integral) or top < 1:
            raise InputError(f"top must be a whole number of 1 or more, not {top!r}.")
        with single_threaded_libraries():
            for look in _PHOTO_LOOKS:
                keypoints = find_keypoints(photo, look)
                with self._lock.reading():
                    fits = self._built_lookup().fits(keypoints, _COVERAGE, top + _SPARE)
                    matches = [self._match(name, fit, keypoints) for name, fit in fits.items()]
                if matches:
                    return sorted(matches, key=lambda match: -match.inliers)[:top]
        return []

    def duplicates(self) -> list[list[str]]:
        """The groups of `find_duplicates`, with a warning about pictures that were left out."""
        found = self.find_duplicates()
        for warning in found.warnings:
            warnings.warn(warning, stacklevel=2)
        return found.groups

    def find_duplicates(self) -> Duplicates:
        """The indexed pictures that are copies of each other, with a score for each pair."""
        with self._lock.reading():
            return find_duplicates(self._contents, self.n_jobs)

    def _match(self, name: str, fit: Fit, photo: Keypoints) -> Match:
        in_reference = fit.in_reference * max(self.size(name))
        side = max(photo.size)
        return Match(name, len(in_reference), fit.outline * side, in_reference, fit.in_photo * side)

    def _built_lookup(self) -> Lookup:
        with self._building:
            if self._lookup is None:
                self._lookup = Lookup(self._contents.vocabulary, self._contents.entries)
            return self._lookup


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
