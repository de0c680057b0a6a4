"""Finding classes and pictures: one folder a class, in the same order on every system."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import get_close_matches
from numbers import Integral
from pathlib import Path

from bovw.data.names import class_key, folded, matching
from bovw.support.errors import InputError

CALTECH_FOLDER = "101_ObjectCategories"

#: Classes by number (from 1), by name, or as text such as "11-20", "5,6,ant" or "all".
ClassChoice = str | Iterable[int | str]

_CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "@eadir", "$recycle.bin"}
# A file with one of these endings is meant as a picture, so failing to read it is an error.
_PICTURE_SUFFIX = re.compile(
    r"\.(jpe?g|jpe|jfif|pjpe?g|png|tiff?|webp|bmp|dib|gif|p[bgpn]m|hei[cf]|avif|jp2|jxl"
    r"|dng|cr[23]|nef|arw|orf|raf|rw2|psd|exr|dcm)",
    re.IGNORECASE,
)
_PICTURE_START = re.compile(
    rb"\xff\xd8\xff|\x89PNG|II[*+]\0|MM\0[*+]|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0"
    rb"|P[1-6]\s+(#|\d+\s+\d)|....ftyp(hei[cx]|mif1|avif)",
    re.DOTALL,
)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            kept = [e for e in entries if e.name[0] != "." and e.name.lower() not in _CLUTTER]
    except OSError as error:
        raise InputError(f"Cannot list {folder}: {error.strerror}; check the path.") from None
    return sorted(kept, key=lambda entry: (folded(entry.name), entry.name))


def find_pictures(
    folder: Path, on_error: Callable[[InputError], object] | None = None
) -> Iterator[Path]:
    """Every picture in and below `folder`, in case-insensitive alphabetical order.

    A folder that cannot be listed raises an error, unless `on_error` takes it.
    """
    # A link back up the tree would pull in the other classes.
    visited = set(map(str, Path(os.path.realpath(folder)).parents))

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
    return [path for entry in _entries(folder) if is_picture(path := folder / entry.name)]


def is_picture(path: Path) -> bool:
    """Whether a file has a picture's extension or starts as one does."""
    if not os.path.isfile(path):  # a broken link is reported; a pipe would block its reader
        return not os.path.exists(path) and bool(_PICTURE_SUFFIX.fullmatch(path.suffix))
    if _PICTURE_SUFFIX.fullmatch(path.suffix):
        return True
    try:
        with path.open("rb") as file:
            return bool(_PICTURE_START.match(file.read(32)))
    except OSError:
        return True  # it may be one, and the decoder will name it


def subfolders(root: Path) -> list[Path]:
    """The folders in `root`, in the same order, without links that lead back up."""
    above = {Path(os.path.realpath(root)), *Path(os.path.realpath(root)).parents}
    paths = (root / entry.name for entry in _entries(root) if os.path.isdir(entry))
    return [path for path in paths if path.resolve() not in above]


def choose_classes(names: Sequence[str], choice: ClassChoice, fewest: int = 2) -> list[int]:
    """The positions in `names` of the chosen classes, in the order given."""
    items = [choice] if isinstance(choice, str | Integral) else choice
    chosen = [position for item in items for position in _resolve(names, str(item).strip())]
    seen: set[int] = set()
    for position in chosen:
        if position in seen:
            raise InputError(
                f"Class {position + 1} ({names[position]}) is chosen twice; list each class once."
            )
        seen.add(position)
    if len(chosen) < fewest:
        raise InputError(f"Classifying needs two or more classes, not {len(chosen)}; add another.")
    return chosen


def _resolve(names: Sequence[str], text: str) -> list[int]:
    if numbers := re.fullmatch(r"(-?\d{1,9})(?:\s*[-\u2013]\s*(\d{1,9}))?", text):
        first, last = int(numbers[1]), int(numbers[2] or numbers[1])
        for number in (first, last):
            if not 1 <= number <= len(names):
                raise InputError(
                    f"There is no class {number}; choose from 1 to {len(names)} "
                    "(`bovw classes` lists them)."
                )
        if last < first:
            raise InputError(f"The class range {text} runs backwards; write {last}-{first}.")
        return list(range(first - 1, last))
    if text in names:
        return [names.index(text)]
    if text.lower() == "all":
        return list(range(len(names)))
    if name := matching(text, names):
        return [names.index(name)]
    parts = text.split(",") if "," in text else text.split()
    if parts != [text]:
        return [
            position for part in parts if part.strip() for position in _resolve(names, part.strip())
        ]
    keys = [class_key(name) for name in names]
    close = get_close_matches(class_key(text), keys, n=1)
    hint = f"did you mean {names[keys.index(close[0])]}?" if close else "see `bovw classes`."
    raise InputError(f"There is no class named {text!r}; {hint}")
