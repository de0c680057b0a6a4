"""Finding the picture that a name in a COCO file, a gt.txt, a list or a table means.

Such names were often written on another machine, so a name is matched by its end: the file's stem,
and as many of the folders before it as agree. So C:/work/cats/1.png finds data/cats/1.jpg.
"""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from bovw.data.annotations.paths import in_picture_folder, series_key
from bovw.data.folders import PICTURE_SUFFIX
from bovw.data.lists import preferring
from bovw.data.names import folded
from bovw.data.split_names import split_kinds
from bovw.support.errors import InputError
from bovw.support.text import listed

_SUFFIX = re.compile(PICTURE_SUFFIX.pattern + "$", re.IGNORECASE)
#: The parts of a web address around a picture's path: up to "?d=", as the tool Label Studio writes
#: it, or else from "?" on.
_QUERY = re.compile(r"^.*\?d=|\?.*")


def folded_stem(name: str) -> str:
    """A picture's name without its case and its suffix. The ".2" of "img.2" is no suffix."""
    return folded(_SUFFIX.sub("", name))


def has_picture_suffix(name: str) -> bool:
    """Whether a name ends as a picture file's does."""
    return bool(_SUFFIX.search(name))


def _folders_in_name(name: str) -> tuple[str, ...]:
    parts = PureWindowsPath(name).parts[:-1]  # reads both kinds of slash
    return tuple(folded(part) for part in parts if part != "..")


class PictureFinder:
    """Finds pictures below `root` by name, though they were moved or their suffix or case changed.

    `names` are all the names that will be looked up. If they include cats/1.jpg and dogs/1.jpg,
    those are two pictures, so a missing cats/1.jpg is not taken to have moved to dogs/.
    """

    def __init__(self, root: Path, pictures: Iterable[Path], names: Iterable[str] = ()) -> None:
        self.root = root
        self._pictures = pictures
        self._named_folders = {folder for name in names for folder in _folders_in_name(name)}

    def find(self, name: str, bases: Sequence[Path] = ()) -> Path:
        """The picture that a name means. It is first tried as a path from each of the `bases`."""
        found = self._candidates(name, bases)
        if not found:
            place = self.root if self.root.parts else "this folder"
            raise InputError(f"the picture {name} is missing from {place}; add it.")
        if len(found) > 1:
            found = preferring(found, lambda path: path.name == PureWindowsPath(name).name)
            found = in_picture_folder(found, self.root)
            # If both 1.jpg and a/1.jpg exist, the name "1.jpg" means the first.
            top = Path(os.path.commonpath([path.parent for path in found]))
            found = preferring(found, lambda path: path.parent == top)
        if len(found) > 1:
            raise InputError(
                f"the picture {name} could be any of {listed(list(map(str, found)), 3)}; name it "
                "with its folder, or keep one."
            )
        return found[0]

    def holds(self, name: str, bases: Sequence[Path] = ()) -> bool:
        """Whether the name means one picture or more."""
        return bool(self._candidates(name, bases))

    @cached_property
    def _by_tail(self) -> dict[tuple[str, ...], list[Path]]:
        """The pictures by each end of their path: a/b/1.jpg is under (a, b, 1), (b, 1) and (1,)."""
        found: dict[tuple[str, ...], list[Path]] = {}
        for path in self._pictures:
            key = (*self._folders_of(path), folded(path.stem))
            for start in range(len(key)):
                found.setdefault(key[start:], []).append(path)
        return found

    @cached_property
    def _existing_folders(self) -> set[str]:
        return {folder for key in self._by_tail for folder in key[:-1]}

    def _folders_of(self, picture: Path) -> tuple[str, ...]:
        return tuple(map(folded, picture.parts[len(self.root.parts) : -1]))

    def _candidates(self, name: str, bases: Sequence[Path]) -> list[Path]:
        for base in bases:
            path = os.path.normpath(base / name.replace("\\", "/"))
            if os.path.isfile(path):
                return [Path(path)]
        return self._matches(name) or self._matches(unquote(_QUERY.sub("", name)))

    def _matches(self, name: str) -> list[Path]:
        """The pictures that share the longest end with a name, if their other folders allow it."""
        folders = _folders_in_name(name)
        file = PureWindowsPath(name).name
        for start in range(len(folders) + 1):
            differing, shared = folders[:start], folders[start:]
            for stem in (folded_stem(file), folded(file)):
                if found := self._by_tail.get((*shared, stem)):
                    return [path for path in found if self._may_have_moved(path, differing, shared)]
        return []

    def _may_have_moved(
        self, picture: Path, stated: tuple[str, ...], shared: tuple[str, ...]
    ) -> bool:
        """Whether a picture may be the one that was in the folders `stated` + `shared`.

        For the name old/cats/1.jpg and the picture new/cats/1.jpg, `stated` is ("old",), `shared`
        is ("cats",) and `actual` is ("new",). A picture may have moved from old/ to new/, but
        cam1/1.jpg is not cam2/1.jpg, and train/1.jpg is not test/1.jpg.
        """
        actual = self._folders_of(picture)
        actual = actual[: len(actual) - len(shared)]
        if not stated or stated[-1] in actual:
            return True
        if stated[-1] in self._existing_folders:
            # The stated folder exists and lacks the picture. Only a name that is the picture's
            # whole path with more folders in front still fits: data/cats/1.jpg for cats/1.jpg.
            return bool(shared) and not actual
        if not actual or actual[-1] in stated:
            return True
        before, now = stated[-1], actual[-1]
        are_in_series = series_key(before) == series_key(now)
        are_splits = len(split_kinds([before, now])) > 1
        return not (are_in_series or are_splits or now in self._named_folders)
