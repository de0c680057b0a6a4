"""Finding classes and pictures: one folder a class, in the same order on every system."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from numbers import Integral
from pathlib import Path

from bovw.errors import InputError

CALTECH_FOLDER = "101_ObjectCategories"

#: Classes by number (from 1), by name, or as text such as "11-20", "5,6,ant" or "all".
ClassChoice = str | Iterable[int | str]

_BACKGROUND = "background_google"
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


def _folded(name: str) -> str:
    # macOS stores accents decomposed, other systems composed.
    return unicodedata.normalize("NFC", name).casefold()


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            kept = [e for e in entries if e.name[0] != "." and e.name.lower() not in _CLUTTER]
    except OSError as error:
        raise InputError(f"Cannot list {folder}: {error.strerror}; check the path.") from None
    return sorted(kept, key=lambda entry: (_folded(entry.name), entry.name))


def find_pictures(folder: Path, _visited: set[str] | None = None) -> Iterator[Path]:
    """Every picture in and below `folder`, in case-insensitive alphabetical order."""
    visited = set() if _visited is None else _visited
    real = os.path.realpath(folder)
    if real in visited:
        return
    if _visited is None:  # a link back up the tree would pull in the other classes
        visited.update(map(str, Path(real).parents))
    visited.add(real)
    for entry in _entries(folder):
        path = folder / entry.name
        if os.path.isdir(path):
            yield from find_pictures(path, visited)
        elif _is_picture(path):
            yield path


def _is_picture(path: Path) -> bool:
    if not os.path.isfile(path):  # a broken link is reported; a pipe would block its reader
        return not os.path.exists(path) and bool(_PICTURE_SUFFIX.fullmatch(path.suffix))
    if _PICTURE_SUFFIX.fullmatch(path.suffix):
        return True
    try:
        with path.open("rb") as file:
            return bool(_PICTURE_START.match(file.read(32)))
    except OSError:
        return True  # it may be one, and the decoder will name it


def class_folders(data_path: str | Path) -> list[Path]:
    """The class folders of a data set. Class number i is at position i - 1."""
    root = Path(data_path).expanduser()
    if not root.is_dir():
        problem = "is not a folder" if root.exists() else "does not exist"
        raise InputError(f"The data path {root} {problem}; give a folder with one folder a class.")
    if (root / CALTECH_FOLDER).is_dir():
        root /= CALTECH_FOLDER
    above = {Path(os.path.realpath(root)), *Path(os.path.realpath(root)).parents}
    folders = [
        path
        for path in (root / entry.name for entry in _entries(root))
        if os.path.isdir(path) and path.name.lower() != _BACKGROUND and path.resolve() not in above
    ]
    if not folders:
        raise InputError(f"{root} has no class folders; put each class's pictures in a folder.")
    return folders


def choose_classes(names: Sequence[str], choice: ClassChoice) -> list[int]:
    """The positions in `names` of two or more chosen classes, in the order given."""
    items = [choice] if isinstance(choice, str | Integral) else choice
    chosen = [position for item in items for position in _resolve(names, str(item).strip())]
    seen: set[int] = set()
    for position in chosen:
        if position in seen:
            raise InputError(
                f"Class {position + 1} ({names[position]}) is chosen twice; list each class once."
            )
        seen.add(position)
    if len(chosen) < 2:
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
    folded = [_folded(name) for name in names]
    if _folded(text) in folded:
        return [folded.index(_folded(text))]
    parts = text.split(",") if "," in text else text.split()
    if parts != [text]:
        return [
            position for part in parts if part.strip() for position in _resolve(names, part.strip())
        ]
    close = get_close_matches(_folded(text), folded, n=1)
    hint = f"did you mean {names[folded.index(close[0])]}?" if close else "see `bovw classes`."
    raise InputError(f"There is no class named {text!r}; {hint}")
