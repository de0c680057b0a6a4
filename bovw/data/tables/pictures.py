"""Finding the picture that a cell of a table names."""

import re
from functools import cached_property
from pathlib import Path

from bovw.data.annotations.picture_finder import PictureFinder
from bovw.data.folders import find_pictures, subfolders
from bovw.data.split_names import TEST, TRAIN, kind_of_split, split_folders, split_kinds
from bovw.data.tables.columns import whole_number
from bovw.support.errors import InputError
from bovw.support.text import listed

#: A long number as a spreadsheet shortens it: 1.23457E+11.
_ROUNDED = re.compile(r"\d[.,]?\d*[eE]\+\d+")


class TablePictures:
    """The pictures in some folders, found by path, file name or id."""

    def __init__(self, root: Path, pictures: list[Path]) -> None:
        self._root = root
        self._pictures = pictures
        self._finder = PictureFinder(root, pictures)

    @cached_property
    def _by_number(self) -> dict[str, list[Path]]:
        """The numbered pictures by their id without leading zeros, which spreadsheets drop."""
        found: dict[str, list[Path]] = {}
        for picture in self._pictures:
            if picture.stem.isdecimal():
                found.setdefault(picture.stem.lstrip("0"), []).append(picture)
        return found

    def _numbered(self, cell: str) -> list[Path]:
        digits = whole_number(cell)
        return self._by_number.get(digits.lstrip("0"), []) if digits else []

    def holds(self, cell: str) -> bool:
        """Whether a cell names one picture or more."""
        return bool(cell) and (self._finder.holds(cell, [self._root]) or bool(self._numbered(cell)))

    def find(self, cell: str) -> Path:
        """The one picture that a cell names."""
        if not cell:
            raise InputError("it names no picture; fill that in, or remove the row.")
        numbered = self._numbered(cell)
        if numbered and not self._finder.holds(cell, [self._root]):
            if len(numbered) > 1:
                raise InputError(
                    f"the picture {cell} could be any of {listed(list(map(str, numbered)), 3)}; "
                    "give its whole name."
                )
            return numbered[0]
        if _ROUNDED.fullmatch(cell) and not self.holds(cell):
            raise InputError(f"a spreadsheet has rounded the id {cell}; save that column as text.")
        return self._finder.find(cell, [self._root])


def kind_of_table(table: Path) -> str | None:
    """The kind of split that a table's own name speaks of, as train.csv does."""
    return kind_of_split(table.stem, any_words=True)


def pictures_beside(table: Path, cells: list[str]) -> TablePictures:
    """The pictures, in and below a table's folder, that the table may mean.

    train/ and test/ may both hold 1.png. So test.csv looks only in test/, provided that one of its
    `cells` names a picture there, and likewise for other splits. train.csv never looks in test/.
    """
    root = table.parent
    kind = kind_of_table(table)
    kinds = split_kinds([folder.name for folder in subfolders(root)], any_words=True)
    own = [root / name for name in kinds if kinds[name] == kind]
    pictures = TablePictures(root, [path for folder in own for path in _readable(folder)])
    if own and any(map(pictures.holds, cells)):
        return pictures
    everything = _readable(root)
    if kind != TRAIN:
        return TablePictures(root, everything)
    folders = split_folders(root, everything)
    return TablePictures(root, [path for path in everything if folders.kind_of(path) != TEST])


def _readable(folder: Path) -> list[Path]:
    """The pictures below a folder. A subfolder that cannot be listed is passed over."""
    return list(find_pictures(folder, on_error=lambda error: None))
