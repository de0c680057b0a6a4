"""Saving and loading an index. docs/model-files.md describes the format.

The keypoints of all the pictures are stored end to end: their frames (x, y, diameter, angle), their
binary codes and their visual words. "counts" says how many rows belong to each picture.
"""

import os
from itertools import pairwise

import numpy as np

from bovw.data.decode import Encoded
from bovw.encoding.vocabulary import Vocabulary
from bovw.features.keypoints import CODE_BITS, CODE_BYTES, Keypoints
from bovw.search.contents import Contents, Entry
from bovw.support.archive import Archive, reading_archive, write_archive

FORMAT = "bovw index"
VERSION = 2


def save_contents(contents: Contents, path: str | os.PathLike[str]) -> None:
    """Write an index to exactly this path. An earlier file stays until the new one is whole."""
    entries = contents.entries.values()
    keypoints = [entry.keypoints for entry in entries]
    originals = [entry.original for entry in entries]
    files = [original if isinstance(original, str) else None for original in originals]
    jpegs = [original.data if isinstance(original, Encoded) else b"" for original in originals]
    arrays = {
        "counts": np.array([len(each.codes) for each in keypoints], np.int32),
        "sizes": np.array([each.size for each in keypoints], np.int32).reshape(-1, 2),
        "digests": np.array([entry.digest for entry in entries], np.uint64),
        "frames": _concatenate([each.frames for each in keypoints], np.float16, (4,)),
        "codes": _concatenate([each.codes for each in keypoints], np.uint8, (CODE_BYTES,)),
        "words": _concatenate([entry.words for entry in entries], np.uint16, ()),
        "jpeg_lengths": np.array([len(jpeg) for jpeg in jpegs], np.int64),
        "jpegs": np.frombuffer(b"".join(jpegs), np.uint8),
        "vocabulary.words": contents.vocabulary.words,
        "vocabulary.branches": contents.vocabulary.branches,
    }
    header = {"names": list(contents.entries), "files": files, "fresh_for": contents.fresh_for}
    write_archive(path, FORMAT, VERSION, header, arrays)


def _concatenate(parts: list[np.ndarray], dtype: type, row_shape: tuple[int, ...]) -> np.ndarray:
    """Join arrays end to end. An empty index has none, and gets an array with no rows."""
    return np.concatenate([np.empty((0, *row_shape), dtype), *parts])


def load_contents(path: str | os.PathLike[str]) -> Contents:
    """Read an index file of this or an earlier version."""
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
            archive.array("vocabulary.words", -1, CODE_BITS),
            archive.array("vocabulary.branches", -1, CODE_BITS),
        )
        has_unknown_words = words.max(initial=0) >= len(vocabulary.words)
        if has_unknown_words or (counts < 0).any() or (sizes < 1).any():
            raise ValueError("the words, counts or sizes are impossible")
        originals = _read_originals(archive, names)
        entries = {}
        for number, rows in enumerate(_slices(counts)):
            width, height = sizes[number].tolist()
            keypoints = Keypoints(frames[rows], codes[rows], (width, height))
            digest = int(digests[number])
            entries[names[number]] = Entry(keypoints, words[rows], digest, originals[number])
        return Contents(entries, vocabulary, int(archive.header["fresh_for"]))


def _read_originals(archive: Archive, names: list[str]) -> list[str | Encoded | None]:
    """Read each picture's `Entry.original`."""
    if archive.header["version"] == 1:
        return [name if os.path.isabs(name) else None for name in names]
    lengths = archive.array("jpeg_lengths", len(names), dtype=np.int64)
    jpegs = archive.array("jpegs", int(lengths.sum()), dtype=np.uint8)
    originals: list[str | Encoded | None] = []
    for name, file, span in zip(names, archive.header["files"], _slices(lengths), strict=True):
        jpeg = jpegs[span].tobytes()
        if jpeg:
            originals.append(Encoded(name, jpeg))
        elif file is not None:
            originals.append(str(file))
        else:
            originals.append(None)
    return originals


def _slices(lengths: np.ndarray) -> list[slice]:
    """The slices that cut a concatenated array back into parts of these lengths."""
    bounds = [0, *lengths.cumsum().tolist()]
    return [slice(start, stop) for start, stop in pairwise(bounds)]
