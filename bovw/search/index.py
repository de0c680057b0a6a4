"""`PictureIndex`, which holds reference pictures and finds the ones that a photo shows.

A reference is an indexed picture of one thing, such as a book's cover. A search has three steps:

1. Find the photo's keypoints, each with a binary code (features/keypoints.py).
2. Rank the references: each code votes for those that have a similar code (inverted_file.py).
3. Verify the first few: the matched keypoints must agree on one view of the reference, and those
   that do are the inliers (verification.py).
"""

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
from bovw.data.pictures import Source
from bovw.encoding.vocabulary import Vocabulary
from bovw.features.keypoints import Keypoints, KeypointSettings, find_keypoints
from bovw.search.contents import Contents, Entry
from bovw.search.index_file import load_contents, save_contents
from bovw.search.inverted_file import learn_vocabulary, nearest_words
from bovw.search.originals import (
    digest_of,
    has_original,
    is_unchanged,
    original_of,
    original_to_keep,
)
from bovw.search.retrieval import Retriever
from bovw.search.settings import DEFAULT_TOP
from bovw.search.verification import MIN_INLIERS
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map, single_threaded_libraries
from bovw.support.progress import stage
from bovw.support.shared_lock import SharedLock
lazy from bovw.search.duplicates.grouping import Duplicates, find_duplicates

MAX_PICTURES = 250_000

_REFERENCE_SETTINGS = KeypointSettings(min_side=240, max_side=420, max_keypoints=500)
#: A small reference is enlarged, or its lettering would be too fine for SIFT to find.
_SMALL_REFERENCE_SETTINGS = KeypointSettings(
    min_side=400, max_side=420, max_keypoints=500, max_enlargement=3
)
#: A photo that matches nothing is tried again in more detail, for things that are small in it.
_PHOTO_SETTINGS = (
    KeypointSettings(min_side=400, max_side=512, max_keypoints=700),
    KeypointSettings(min_side=1000, max_side=1200, max_keypoints=3000),
)
#: A match's inliers must cover this share of the reference. A shared logo or title covers less.
_MIN_COVERAGE = 0.36
#: A search gives up if this many of the pictures with most votes all fail verification.
_PATIENCE = 8
#: A search finds this many extra matches, as the one with most votes may not have most inliers.
_SPARE_MATCHES = 8
#: A reference whose longer side has fewer pixels than this is seldom found.
_MIN_REFERENCE_SIDE = 64

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True, eq=False)
class Match:
    """An indexed picture that a photo shows. Points are x, y in the upright pictures' pixels."""

    #: The picture's full path, or the name that it was added under.
    path: str
    #: The number of matched points that agree on one view.
    inliers: int
    #: The picture's corners (4, 2) in the photo, clockwise from its own top left.
    outline: np.ndarray = field(repr=False)
    #: The matched points (inliers, 2) in each picture.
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
        self._lock = SharedLock()
        # The first search builds the retriever. Several may start at once, so it has its own lock.
        self._retriever: Retriever | None = None
        self._retriever_lock = Lock()

    # Searching

    def search(self, photo: Source, top: int = DEFAULT_TOP) -> list[Match]:
        """Find up to `top` indexed pictures in a file or an array, most inliers first.

        Every match is verified, so a photo of anything else gives an empty list.
        """
        if not isinstance(top, Integral) or top < 1:
            raise InputError(f"top must be a whole number of 1 or more, not {top!r}.")
        with single_threaded_libraries():
            for settings in _PHOTO_SETTINGS:
                keypoints = find_keypoints(photo, settings)
                with self._lock.reading():
                    matches = self._matches(keypoints, top + _SPARE_MATCHES)
                if matches:
                    matches.sort(key=lambda match: match.inliers, reverse=True)
                    return matches[:top]
        return []

    def _matches(self, photo: Keypoints, wanted: int) -> list[Match]:
        """Rank the pictures by the photo's votes, and verify them in that order."""
        retriever = self._built_retriever()
        ranking = retriever.ranking(photo, wanted)
        fits = retriever.verify_in_order(
            ranking, photo, wanted=wanted, min_coverage=_MIN_COVERAGE, patience=_PATIENCE
        )
        # A fit's points are in fractions of the longer side, and a match's are in pixels.
        photo_side = max(photo.size)
        return [
            Match(
                path=name,
                inliers=len(fit.in_photo),
                outline=fit.outline * photo_side,
                in_reference=fit.in_reference * max(self.size(name)),
                in_photo=fit.in_photo * photo_side,
            )
            for name, fit in fits.items()
        ]

    def _built_retriever(self) -> Retriever:
        with self._retriever_lock:
            if self._retriever is None:
                retriever = Retriever(self._contents.vocabulary)
                retriever.add(self._contents.entries)
                self._retriever = retriever
            return self._retriever

    def find_duplicates(self) -> Duplicates:
        """Find the indexed pictures that are copies of each other, with a score for each pair."""
        with self._lock.reading():
            return find_duplicates(self._contents, self.n_jobs)

    def duplicates(self) -> list[list[str]]:
        """Find the groups of copies, as lists of paths. Warn about pictures that were left out."""
        found = self.find_duplicates()
        for warning in found.warnings:
            warnings.warn(warning, stacklevel=2)
        return found.groups

    # Adding and removing

    def add(
        self,
        pictures: Paths | Mapping[str, Source],
        on_error: Callable[[InputError], object] | None = None,
    ) -> list[str]:
        """Index pictures, and return the names of those that were new or had changed.

        `pictures` are paths of files and folders, or a dictionary from names to arrays or files.
        A picture that cannot be read is skipped with a warning, or with a call of `on_error`.
        """
        errors: list[InputError] = []
        sources = _sources_by_name(pictures, errors.append)
        total = len(self) + len([name for name in sources if name not in self._contents.entries])
        if total > MAX_PICTURES:
            raise InputError(
                f"{total:,} pictures are over an index's limit of {MAX_PICTURES:,}; split them."
            )

        def describe(name: str) -> Entry | InputError | None:
            try:
                return _new_entry(name, sources[name], self._contents.entries.get(name))
            except InputError as error:
                # The error is made anew, since its traceback would keep the file in memory.
                return InputError(str(error))

        new = {}
        outcomes = parallel_map(describe, list(sources), self.n_jobs, "Describing pictures")
        for name, outcome in zip(sources, outcomes, strict=True):
            if isinstance(outcome, InputError):
                errors.append(outcome)
            elif outcome is not None:
                new[name] = outcome
        if new:
            with self._lock.writing():
                self._insert(new)
        for error in errors:
            if on_error:
                on_error(error)
            else:
                warnings.warn(str(error), stacklevel=2)
        return list(new)

    def _insert(self, new: dict[str, Entry]) -> None:
        """Store new entries. The vocabulary is learned again whenever the keypoints double."""
        contents = self._contents
        n_keypoints = sum(len(entry.keypoints.codes) for entry in new.values())
        if n_keypoints > contents.fresh_for:
            self._contents = _with_new_vocabulary(contents.entries | new, self.n_jobs)
            self._retriever = None
            return
        new = _with_words(new, contents.vocabulary, self.n_jobs)
        if any(name in contents.entries for name in new):
            self._retriever = None  # a retriever cannot replace pictures, so it is built again
        contents.entries.update(new)
        contents.fresh_for -= n_keypoints
        if self._retriever is not None:
            self._retriever.add(new)

    def remove(self, pictures: Paths) -> list[str]:
        """Drop pictures by name, path or folder, and return them. The files need not exist."""
        with self._lock.writing():
            entries = self._contents.entries
            names = []
            for path in _as_strings(pictures):
                names += _names_at(path, entries)
            names = list(dict.fromkeys(names))  # each once, in order
            for name in names:
                del entries[name]
            self._retriever = None
        return names

    # The indexed pictures

    def __len__(self) -> int:
        return len(self._contents.entries)

    @property
    def paths(self) -> list[str]:
        """The full path of each indexed picture, or the name that it was added under."""
        with self._lock.reading():
            return list(self._contents.entries)

    @property
    def files(self) -> list[Path]:
        """The files that the indexed pictures were read from."""
        with self._lock.reading():
            entries = self._contents.entries.values()
            return [Path(entry.original) for entry in entries if isinstance(entry.original, str)]

    def size(self, path: str) -> tuple[int, int]:
        """An indexed picture's width and height."""
        return self._contents.entries[path].keypoints.size

    def pixels(self, path: str) -> Source:
        """An indexed picture's file, or the JPEG that was kept of an array."""
        return original_of(self._contents.entries[path])

    def is_too_plain(self, path: str) -> bool:
        """Whether an indexed picture is too small, or has too few keypoints, to be found."""
        keypoints = self._contents.entries[path].keypoints
        return len(keypoints.codes) < MIN_INLIERS or max(keypoints.size) < _MIN_REFERENCE_SIDE

    def is_current(self, path: str) -> bool:
        """Whether an indexed file is still there, and unchanged."""
        return is_unchanged(self._contents.entries[path])

    # Saving and loading

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the index to one file. An earlier file stays until the new one is whole."""
        with self._lock.reading():
            save_contents(self._contents, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str], n_jobs: int | None = -1) -> Self:
        """Read an index that `save` or `bovw index` wrote."""
        index = cls(n_jobs)
        index._contents = load_contents(path)
        return index

    def __getstate__(self) -> tuple[int | None, Contents]:
        """Pickle the contents alone: locks cannot be pickled, and the retriever is built again."""
        with self._lock.reading():
            return self.n_jobs, replace(self._contents, entries=dict(self._contents.entries))

    def __setstate__(self, state: tuple[int | None, Contents]) -> None:
        n_jobs, contents = state
        PictureIndex.__init__(self, n_jobs)
        self._contents = contents


def _new_entry(name: str, source: Source, old: Entry | None) -> Entry | None:
    """Find a picture's keypoints, or return None if its `old` entry is still right.

    The keypoints get their visual words later, since the vocabulary may be learned again first.
    """
    digest = digest_of(source)
    if old is not None and old.digest == digest and has_original(old, source):
        return None
    keypoints = find_keypoints(source, _REFERENCE_SETTINGS, _SMALL_REFERENCE_SETTINGS)
    no_words = np.empty(0, np.uint16)
    return Entry(keypoints, no_words, digest, original_to_keep(name, source))


def _with_new_vocabulary(entries: dict[str, Entry], n_jobs: int | None) -> Contents:
    """Learn a vocabulary from all the entries, and assign each keypoint to its nearest word."""
    codes = [entry.keypoints.codes for entry in entries.values()]
    with stage("Learning the vocabulary"):
        vocabulary = learn_vocabulary(codes)
    entries = _with_words(entries, vocabulary, n_jobs)
    return Contents(entries, vocabulary, fresh_for=sum(map(len, codes)))


def _with_words(
    entries: dict[str, Entry], vocabulary: Vocabulary, n_jobs: int | None
) -> dict[str, Entry]:
    """The same entries, with each keypoint's nearest word in this vocabulary."""

    def assign_words(entry: Entry) -> Entry:
        return entry._replace(words=nearest_words(entry.keypoints.codes, vocabulary))

    assigned = parallel_map(assign_words, list(entries.values()), n_jobs, "Finding words")
    return dict(zip(entries, assigned, strict=True))


def _sources_by_name(
    pictures: Paths | Mapping[str, Source], on_error: Callable[[InputError], object]
) -> dict[str, Source]:
    """The pictures to add. A file that was given no name is known by its full path."""
    if isinstance(pictures, Mapping):
        return {str(name): source for name, source in pictures.items()}
    files = pictures_at(map(Path, _as_strings(pictures)), on_error)
    return {os.path.abspath(file): file for file in files}


def _names_at(path: str, entries: Mapping[str, Entry]) -> list[str]:
    """The entry with this name or path, or else all the entries in this folder."""
    full_path = os.path.abspath(path)
    for name in (path, full_path):
        if name in entries:
            return [name]
    folder = os.path.join(full_path, "")  # ends in a slash, so "cat" does not match "cats/1.jpg"
    names = [name for name in entries if name.startswith(folder)]
    if not names:
        raise InputError(f"The index has no picture at or in {full_path}; check the path.")
    return names


def _as_strings(pictures: Paths) -> list[str]:
    """One path or several, as a list of strings."""
    paths = [pictures] if isinstance(pictures, str | os.PathLike) else list(pictures)
    if not all(isinstance(path, str | os.PathLike) and os.fspath(path) for path in paths):
        raise InputError("Give paths or names. To add arrays, name them: add({'cover': array}).")
    return [os.fspath(path) for path in paths]
