"""Finding folders and pictures, in the same order on every system."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from bovw.data.names import alphabetical
from bovw.support.errors import InputError

CALTECH_FOLDER = "101_ObjectCategories"

#: What operating systems and tools leave among a user's files.
_CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "@eadir", "$recycle.bin"}
# A file with one of these endings is meant as a picture, so failing to read it is an error.
PICTURE_SUFFIX = re.compile(
    r"\.(jpe?g|jpe|jfif|pjpe?g|png|tiff?|webp|bmp|dib|gif|p[bgpn]m|hei[cf]|avif|jp2|jxl"
    r"|dng|cr[23]|nef|arw|orf|raf|rw2|psd|exr|dcm)",
    re.IGNORECASE,
)
# The first bytes of JPEG, PNG, TIFF, GIF, WebP, BMP, PBM, PGM, PPM, HEIC and AVIF.
_PICTURE_START = re.compile(
    rb"\xff\xd8\xff|\x89PNG|II[*+]\0|MM\0[*+]|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0"
    rb"|P[1-6]\s+(#|\d+\s+\d)|....ftyp(hei[cx]|mif1|avif)",
    re.DOTALL,
)
#: How many bytes of a file are compared with `_PICTURE_START`.
_START_BYTES = 32


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    """A folder's files and subfolders in alphabetical order, without hidden ones and clutter."""
    try:
        with os.scandir(folder) as entries:
            kept = [entry for entry in entries if not _is_clutter(entry.name)]
    except OSError as error:
        raise InputError(f"Cannot list {folder}: {error.strerror}; check the path.") from None
    return sorted(kept, key=lambda entry: alphabetical(entry.name))


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _CLUTTER


def folders_above(folder: Path) -> set[str]:
    """The folders that contain this folder, with symbolic links resolved.

    A search must not follow a link up to them. From cat/ it would then find all of dog/ too.
    """
    return {str(parent) for parent in Path(os.path.realpath(folder)).parents}


def find_pictures(
    folder: Path, on_error: Callable[[InputError], object] | None = None
) -> Iterator[Path]:
    """Every picture in and below `folder`, in case-insensitive alphabetical order.

    A folder that cannot be listed raises an error. If `on_error` is given, it is called with that
    error instead, and the search goes on.
    """
    visited = folders_above(folder)

    def walk(directory: Path) -> Iterator[Path]:
        real = os.path.realpath(directory)
        if real in visited:
            return
        visited.add(real)
        try:
            paths = [directory / entry.name for entry in _entries(directory)]
        except InputError as error:
            if not on_error:
                raise
            on_error(error)
            return
        for path in paths:
            if os.path.isdir(path):
                yield from walk(path)
            elif is_picture(path):
                yield path

    return walk(folder)


def pictures_at(paths: Iterable[Path], on_error: Callable[[InputError], object]) -> list[Path]:
    """The files among the paths, and the pictures in and below the folders."""
    pictures = []
    for path in paths:
        found = list(find_pictures(path, on_error)) if path.is_dir() else [path]
        if not found:
            on_error(InputError(f"{path} holds no pictures; check the path."))
        pictures += found
    return pictures


def loose_pictures(folder: Path) -> list[Path]:
    """The pictures that lie in `folder` itself."""
    paths = (folder / entry.name for entry in _entries(folder))
    return [path for path in paths if is_picture(path)]


def is_picture(path: Path) -> bool:
    """Whether a file has a picture's extension, or else the first bytes of a picture format."""
    if not os.path.isfile(path):
        if os.path.exists(path):
            return False  # a folder, or a special file such as a pipe, which could hang a read
        # A link such as cat.jpg whose target is gone counts, so that the decoder reports it.
        return bool(PICTURE_SUFFIX.fullmatch(path.suffix))
    if PICTURE_SUFFIX.fullmatch(path.suffix):
        return True
    try:
        with path.open("rb") as file:
            return bool(_PICTURE_START.match(file.read(_START_BYTES)))
    except OSError:
        return True  # the file may be a picture, so the decoder should report that it is unreadable


def subfolders(root: Path) -> list[Path]:
    """The folders in `root` in alphabetical order, without links that lead back up."""
    above = folders_above(root) | {os.path.realpath(root)}
    paths = (root / entry.name for entry in _entries(root) if _is_folder(entry))
    return [path for path in paths if os.path.realpath(path) not in above]


def picture_folders(root: Path) -> dict[Path, list[str]]:
    """Each folder in and below `root` that holds pictures, with the names of all its files.

    It is much quicker than `find_pictures`, as it stops at each folder's first picture.
    """
    found = {}
    visited = folders_above(root)
    waiting = deque([root])
    while waiting:
        folder = waiting.popleft()
        real = os.path.realpath(folder)
        # A link to a folder that was already seen could lead round in a circle.
        if real in visited and folder.is_symlink():
            continue
        is_readable = os.access(folder, os.R_OK)
        if not is_readable:
            continue
        visited.add(real)
        names = []
        for entry in _entries(folder):
            if _is_folder(entry):
                waiting.append(folder / entry.name)
            else:
                names.append(entry.name)
        if any(is_picture(folder / name) for name in names):
            found[folder] = names
    return found


def _is_folder(entry: os.DirEntry[str]) -> bool:
    # `entry.is_dir` is the quicker test, but it raises an error for a link that points to itself.
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
