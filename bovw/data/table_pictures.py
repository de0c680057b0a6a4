"""Finding the picture that a cell of a table names."""

import re
from functools import cached_property
from pathlib import Path

from bovw.data.annotations.picture_index import PictureIndex
from bovw.data.folders import find_pictures, subfolders
from bovw.data.split_names import TEST, TRAIN, split_folders, split_kinds
from bovw.support.errors import InputError
from bovw.support.text import listed

_WHOLE = re.compile(r"(-?\d+)([.,]0+)?([eE]\+00?)?")
_ROUNDED = re.compile(r"\d[.,]?\d*[eE]\+\d+")


def whole_number(cell: str) -> str | None:
    """The digits of a whole number, which a table of floats writes as 3.0."""
    number = _WHOLE.fullmatch(cell)
    return number[1] if number else None


class TablePictures:
    """The pictures in some folders, found by path, file name or id."""

    def __init__(self, home: Path, pictures: list[Path]) -> None:
        self._home = home
        self._pictures = pictures
        self._index = PictureIndex(home, pictures)

    @cached_property
    def _by_number(self) -> dict[str, list[Path]]:
        """Spreadsheets drop the zeros of an id such as 00007."""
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
        return bool(cell) and (self._index.holds(cell, [self._home]) or bool(self._numbered(cell)))

    def find(self, cell: str) -> Path:
        """The one picture that a cell names."""
        if not cell:
            raise InputError("it names no picture; fill that in, or remove the row.")
        numbered = self._numbered(cell)
        if numbered and not self._index.holds(cell, [self._home]):
            if len(numbered) > 1:
                raise InputError(
                    f"the picture {cell} could be any of {listed([*map(str, numbered)], 3)}; "
                    "give its whole name."
                )
            return numbered[0]
        if _ROUNDED.fullmatch(cell) and not self.holds(cell):
            raise InputError(f"a spreadsheet has rounded the id {cell}; save that column as text.")
        return self._index.find(cell, [self._home])


def split_of_table(table: Path) -> str | None:
    """The kind of split that a table's own name speaks of, as train.csv does."""
    return split_kinds([table.stem], any_words=True).get(table.stem)


def pictures_beside(table: Path, cells: list[str]) -> TablePictures:
    """The pictures in and below a table's folder, among which some of `cells` are looked for.

    train/ and test/ may both hold 1.png, so a table that is named as a split keeps to the folders
    of that split if they hold any of the cells, and train.csv never looks in test/.
    """
    home = table.parent
    kind = split_of_table(table)
    kinds = split_kinds([folder.name for folder in subfolders(home)], any_words=True)
    own = [home / name for name in kinds if kinds[name] == kind]
    pictures = TablePictures(home, [path for folder in own for path in _readable(folder)])
    if own and any(map(pictures.holds, cells)):
        return pictures
    everything = _readable(home)
    if kind != TRAIN:
        return TablePictures(home, everything)
    folders = split_folders(home, everything)
    return TablePictures(home, [p for p in everything if folders.kind_of(p) != TEST])


def _readable(folder: Path) -> list[Path]:
    """A folder that cannot be listed matters only if a picture turns out to be missing."""
    return list(find_pictures(folder, on_error=lambda error: None))
