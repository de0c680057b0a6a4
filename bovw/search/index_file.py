"""An index's contents, and its file. docs/model-files.md describes the format."""

import os
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bovw.encoding.vocabulary import Vocabulary
from bovw.features.keypoints import CODE_BYTES, Keypoints
from bovw.search.inverted_file import BITS, learn_vocabulary
from bovw.support.archive import reading_archive, write_archive

FORMAT, VERSION = "bovw index", 1


class Entry(NamedTuple):
    """An indexed picture: its keypoints, their words (n,), and a hash of its bytes."""

    keypoints: Keypoints
    words: np.ndarray
    digest: int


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
    arrays = {
        "counts": np.array([len(own.codes) for own in keypoints], np.int32),
        "sizes": np.array([own.size for own in keypoints], np.int32).reshape(-1, 2),
        "digests": np.array([entry.digest for entry in entries], np.uint64),
        "frames": _joined([own.frames for own in keypoints], np.float16, 4),
        "codes": _joined([own.codes for own in keypoints], np.uint8, CODE_BYTES),
        "words": _joined([entry.words for entry in entries], np.uint16),
        "vocabulary.words": contents.vocabulary.words,
        "vocabulary.branches": contents.vocabulary.branches,
    }
    header = {"names": list(contents.entries), "fresh_for": contents.fresh_for}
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
        rows = (slice(*ends) for ends in pairwise([0, *counts.cumsum().tolist()]))
        pictures = zip(names, rows, sizes.tolist(), digests.tolist(), strict=True)
        entries = {
            name: Entry(Keypoints(frames[own], codes[own], (width, height)), words[own], digest)
            for name, own, (width, height), digest in pictures
        }
        return Contents(entries, vocabulary, int(archive.header["fresh_for"]))
