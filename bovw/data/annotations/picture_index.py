"""Finding the pictures that a COCO file, a gt.txt or a list names."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from bovw.data.annotations.survey import in_picture_folder, without_digits
from bovw.data.names import folded
from bovw.data.split_names import split_kinds
from bovw.support.errors import InputError
from bovw.support.text import listed

_ENDING = re.compile(r"\.(jpe?g|jfif|png|tiff?|webp|bmp|gif|p[bgpn]m|hei[cf]|avif)$", re.IGNORECASE)
#: What Label Studio puts before a local file, and what follows a signed address.
_QUERY = re.compile(r"^.*\?d=|\?.*")


def bare(name: str) -> str:
    """A picture's name without its case and its ending. The ".2" of "img.2" is no ending."""
    return folded(_ENDING.sub("", name))


def has_ending(name: str) -> bool:
    """Whether a name ends as a picture file's does."""
    return bool(_ENDING.search(name))


def _folders(name: str) -> tuple[str, ...]:
    parts = PureWindowsPath(name).parts[:-1]  # reads both kinds of slash
    return tuple(folded(part) for part in parts if part != "..")


class PictureIndex:
    """Finds pictures below `root`, though they were moved or their ending or case has changed.

    `names` are all that will be asked for. A folder that they name is no stand-in for another.
    """

    def __init__(self, root: Path, pictures: Iterable[Path], names: Iterable[str] = ()) -> None:
        self.root = root
        self._pictures = pictures
        self._named_folders = {folder for name in names for folder in _folders(name)}

    @cached_property
    def _by_tail(self) -> dict[tuple[str, ...], list[Path]]:
        """Pictures by their stem, with each number of the folders before it."""
        found: dict[tuple[str, ...], list[Path]] = {}
        for path in self._pictures:
            key = (*self._own_folders(path), folded(path.stem))
            for start in range(len(key)):
                found.setdefault(key[start:], []).append(path)
        return found

    @cached_property
    def _real_folders(self) -> set[str]:
        return {folder for key in self._by_tail for folder in key[:-1]}

    def _own_folders(self, picture: Path) -> tuple[str, ...]:
        return tuple(map(folded, picture.parts[len(self.root.parts) : -1]))

    def find(self, name: str, bases: Sequence[Path] = ()) -> Path:
        """The picture at this path from one of `bases`, or else the one that the name means."""
        found = self._candidates(name, bases)
        if not found:
            place = self.root if self.root.parts else "this folder"
            raise InputError(f"the picture {name} is missing from {place}; add it.")
        if len(found) > 1:
            found = [p for p in found if p.name == PureWindowsPath(name).name] or found
            found = in_picture_folder(found, self.root)
            # "1.jpg" beside "a/1.jpg" means the upper one.
            top = Path(os.path.commonpath([path.parent for path in found]))
            found = [path for path in found if path.parent == top] or found
        if len(found) > 1:
            raise InputError(
                f"the picture {name} could be any of {listed([*map(str, found)], 3)}; name it "
                "with its folder, or keep one."
            )
        return found[0]

    def holds(self, name: str, bases: Sequence[Path] = ()) -> bool:
        """Whether the name means one picture or more."""
        return bool(self._candidates(name, bases))

    def _candidates(self, name: str, bases: Sequence[Path]) -> list[Path]:
        for base in bases:
            if os.path.isfile(path := os.path.normpath(base / name.replace("\\", "/"))):
                return [Path(path)]
        return self._matches(name) or self._matches(unquote(_QUERY.sub("", name)))

    def _matches(self, name: str) -> list[Path]:
        folders, file = _folders(name), PureWindowsPath(name).name
        for start in range(len(folders) + 1):
            tail = folders[start:]
            for stem in (bare(file), folded(file)):
                if found := self._by_tail.get((*tail, stem)):
                    return [path for path in found if self._may_be(path, folders[:start], tail)]
        return []

    def _may_be(self, picture: Path, stated: tuple[str, ...], agreed: tuple[str, ...]) -> bool:
        """Whether the `stated` folders, before the `agreed` ones, may be where `picture` was."""
        own = self._own_folders(picture)
        own = own[: len(own) - len(agreed)]
        if not stated or stated[-1] in own:
            return True
        if stated[-1] in self._real_folders:
            return bool(agreed) and not own
        if not own or own[-1] in stated:
            return True
        was, now = stated[-1], own[-1]
        in_series = without_digits(was) == without_digits(now)
        are_splits = len(split_kinds([was, now])) > 1
        return not (in_series or are_splits or now in self._named_folders)
