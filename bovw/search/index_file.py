"""An index's contents, and its file. docs/model-files.md describes the format."""

import os
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bovw.data.decode import Encoded
from bovw.encoding.vocabulary import Vocabulary
from bovw.features.keypoints import CODE_BYTES, Keypoints
from bovw.search.inverted_file import BITS, learn_vocabulary
from bovw.support.archive import Archive, reading_archive, write_archive

FORMAT, VERSION = "bovw index", 2


class Entry(NamedTuple):
    """An indexed picture: its keypoints, their words (n,), and a hash of its bytes."""

    keypoints: Keypoints
    words: np.ndarray
    digest: int
    #: Its file's full path, or a JPEG of a picture that has no file. Version 1 kept neither for
    #: a picture that was added under a name.
    pixels: str | Encoded | None


@dataclass
class Contents:
    """All that an index stores."""

    entries: dict[str, Entry] = field(default_factory=dict)
    vocabulary: Vocabulary = field(default_factory=lambda: learn_vocabulary([]))
    #: Codes that may still be added before they outnumber those that the vocabulary came from.
    fresh_for: int = 0


def save_contents(contents: Contents, path: str | os.PathLike[str]) -> None:
    """Write to exactly this path, replacing an earlier file only once the new one is whole."""
    entries = contents.entries.values()
    keypoints = [entry.keypoints for entry in entries]
    jpegs = [entry.pixels.data if isinstance(entry.pixels, Encoded) else b"" for entry in entries]
    arrays = {
        "counts": np.array([len(own.codes) for own in keypoints], np.int32),
        "sizes": np.array([own.size for own in keypoints], np.int32).reshape(-1, 2),
        "digests": np.array([entry.digest for entry in entries], np.uint64),
        "frames": _joined([own.frames for own in keypoints], np.float16, 4),
        "codes": _joined([own.codes for own in keypoints], np.uint8, CODE_BYTES),
        "words": _joined([entry.words for entry in entries], np.uint16),
        "jpeg_lengths": np.array([len(jpeg) for jpeg in jpegs], np.int64),
        "jpegs": np.frombuffer(b"".join(jpegs), np.uint8),
        "vocabulary.words": contents.vocabulary.words,
        "vocabulary.branches": contents.vocabulary.branches,
    }
    files = [entry.pixels if isinstance(entry.pixels, str) else None for entry in entries]
    header = {"names": list(contents.entries), "files": files, "fresh_for": contents.fresh_for}
    write_archive(path, FORMAT, VERSION, header, arrays)


def _joined(parts: list[np.ndarray], dtype: type, *width: int) -> np.ndarray:
    return np.concatenate([np.empty((0, *width), dtype), *parts])


def load_contents(path: str | os.PathLike[str]) -> Contents:
    """Read what `save_contents` of this or an earlier version wrote."""
    with reading_archive(path, FORMAT, VERSION) as archive:
        names = [str(name) for name in archive.header["names"]]
        counts = archive.array("counts", len(names), dtype=np.int64)
        sizes = archive.array("sizes", len(names), 2, dtype=np.int64)
        digests = archive.array("digests", len(names), dtype=np.uint64)
        total = int(counts.sum())
        frames = archive.array("frames", total, 4, dtype=np.float16)
        codes = archive.array("codes", total, CODE_BYTES, dtype=np.uint8)
        words = archive.array("words", total, dtype=np.uint16)
        vocabulary = Vocabulary(
            archive.array("vocabulary.words", -1, BITS),
            archive.array("vocabulary.branches", -1, BITS),
        )
        is_filed = words.max(initial=0) < len(vocabulary.words) and len(vocabulary.branches)
        if not is_filed or (counts < 0).any() or (sizes < 1).any():
            raise ValueError("the words, counts or sizes are impossible")
        pixels = _read_pixels(archive, names)
        entries = {}
        for number, rows in enumerate(_slices(counts)):
            width, height = sizes[number].tolist()
            keypoints = Keypoints(frames[rows], codes[rows], (width, height))
            digest = int(digests[number])
            entries[names[number]] = Entry(keypoints, words[rows], digest, pixels[number])
        return Contents(entries, vocabulary, int(archive.header["fresh_for"]))


def _read_pixels(archive: Archive, names: list[str]) -> list[str | Encoded | None]:
    """Each picture's `Entry.pixels`."""
    if archive.header["version"] == 1:
        return [name if os.path.isabs(name) else None for name in names]
    lengths = archive.array("jpeg_lengths", len(names), dtype=np.int64)
    jpegs = archive.array("jpegs", int(lengths.sum()), dtype=np.uint8)
    pixels: list[str | Encoded | None] = []
    for name, file, own in zip(names, archive.header["files"], _slices(lengths), strict=True):
        if jpeg := jpegs[own].tobytes():
            pixels.append(Encoded(name, jpeg))
        else:
            pixels.append(None if file is None else str(file))
    return pixels


def _slices(lengths: np.ndarray) -> list[slice]:
    """Where each part lies, when parts of these lengths follow each other."""
    return [slice(*ends) for ends in pairwise([0, *lengths.cumsum().tolist()])]
