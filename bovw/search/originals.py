"""Where an indexed picture's pixels are, and whether they are still those that were indexed."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from bovw.data.decode import Encoded
from bovw.data.pictures import Source, digests
from bovw.data.pixels import encoded
from bovw.search.agreement import working_picture
from bovw.search.index_file import Entry
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map

#: Why a picture is not compared with the others, and what a warning says about it.
REASONS = {
    "link": "the same file as another, through a link",
    "missing": "missing or moved (`bovw index --remove` drops a path)",
    "changed": "changed or unreadable since indexing (`bovw index --add` it, or `--remove` it)",
    "no pixels": "added by name to an older index, which kept no pixels (add again)",
}


def kept(name: str, source: Source) -> str | Encoded:
    """What an index keeps so as to see the picture again: a file's path, or else a JPEG."""
    if isinstance(source, np.ndarray | Encoded):
        return Encoded(name, encoded(working_picture(source)))
    return os.path.abspath(source)


def is_kept(source: Source, pixels: str | Encoded | None) -> bool:
    """Whether `pixels` is what `kept` gives for a source with the same bytes."""
    if isinstance(source, np.ndarray | Encoded):
        return isinstance(pixels, Encoded)
    return pixels == os.path.abspath(source)


def pixels_of(entry: Entry) -> str | Encoded:
    """The entry's file or JPEG."""
    if entry.pixels is None:
        raise InputError(f"This picture was {REASONS['no pixels']}.")
    return entry.pixels


def is_unchanged(entry: Entry) -> bool:
    """Whether the pixels that were indexed can still be read."""
    if isinstance(entry.pixels, str):
        return os.path.isfile(entry.pixels) and digests([entry.pixels], 1) == [entry.digest]
    return entry.pixels is not None


def left_out(entries: Mapping[str, Entry], n_jobs: int | None) -> dict[str, str]:
    """The pictures that are no file of their own any more, each with a key of `REASONS`."""
    reasons, files = {}, {}
    verdicts = parallel_map(is_unchanged, list(entries.values()), n_jobs, "Checking files")
    for (name, entry), is_current in zip(entries.items(), verdicts, strict=True):
        if entry.pixels is None:
            reasons[name] = "no pixels"
        elif isinstance(entry.pixels, str):
            if is_current:
                files[name] = entry.pixels
            else:
                reasons[name] = "changed" if os.path.exists(entry.pixels) else "missing"
    # Of the paths to one file, one that passes through no link stands for it.
    seen = set()
    for name in sorted(files, key=lambda name: (_link_rank(files[name]), name)):
        identity = _identity(files[name])
        if identity in seen:
            reasons[name] = "link"
        seen.add(identity)
    return dict(sorted(reasons.items()))


def _link_rank(path: str) -> tuple[bool, int]:
    """Lowest for a file that is no link itself, and then for the fewest linked folders above it."""
    return os.path.islink(path), sum(map(os.path.islink, Path(path).parents))


def _identity(path: str) -> tuple[int, int] | str:
    """The same for all paths to one file. Some network drives give every file the number 0."""
    status = os.stat(path)
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
