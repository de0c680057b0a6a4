"""Finding the indexed pictures that cannot or should not be compared, and saying why."""

import os
from collections.abc import Mapping
from pathlib import Path

from bovw.search.contents import Entry
from bovw.search.originals import NO_ORIGINAL, is_unchanged
from bovw.support.parallel import parallel_map

#: Each reason for leaving a picture out, and what a warning says about it.
REASONS = {
    "link": "the same file as another, through a link",
    "missing": "missing or moved (`bovw index --remove` drops a path)",
    "changed": "changed or unreadable since indexing (`bovw index --add` it, or `--remove` it)",
    "no pixels": NO_ORIGINAL,
}


def find_left_out(entries: Mapping[str, Entry], n_jobs: int | None) -> dict[str, str]:
    """The names of the pictures to leave out, in order, each with a key of `REASONS`."""
    reasons = {}
    files = {}
    unchanged = parallel_map(is_unchanged, list(entries.values()), n_jobs, "Checking files")
    for (name, entry), is_current in zip(entries.items(), unchanged, strict=True):
        if entry.original is None:
            reasons[name] = "no pixels"
        elif isinstance(entry.original, str):
            if is_current:
                files[name] = entry.original
            elif os.path.exists(entry.original):
                reasons[name] = "changed"
            else:
                reasons[name] = "missing"
    for name in _links(files):
        reasons[name] = "link"
    return dict(sorted(reasons.items()))


def _links(files: dict[str, str]) -> list[str]:
    """The names to leave out because their paths lead to the same file as another path does.

    Of the paths to one file, the one that goes through the fewest symbolic links is kept.
    """
    links = []
    seen = set()
    for name in sorted(files, key=lambda name: (_indirectness(files[name]), name)):
        identity = _file_identity(files[name])
        if identity in seen:
            links.append(name)
        seen.add(identity)
    return links


def _indirectness(path: str) -> tuple[bool, int]:
    """A sort key: whether the path is a link itself, and then how many of its folders are."""
    linked_folders = [folder for folder in Path(path).parents if os.path.islink(folder)]
    return os.path.islink(path), len(linked_folders)


def _file_identity(path: str) -> tuple[int, int] | str:
    """A value that is the same for all the paths to one file."""
    status = os.stat(path)
    # The inode numbers the files of one device, but some network drives give 0 for every file.
    if status.st_ino == 0:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
