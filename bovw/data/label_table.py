"""Labels from a CSV of file and class, with the pictures somewhere beside it."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bovw.data.annotations.picture_index import PictureIndex, bare
from bovw.data.annotations.text_files import read_text
from bovw.data.folders import find_pictures, subfolders
from bovw.data.names import class_key, folded
from bovw.data.split_names import split_kinds
from bovw.support.errors import InputError, naming
from bovw.support.text import listed

_FILE = re.compile(r"(image|img|picture|photo|file)? ?(id|name|path|file ?name|code)?s?")
_CLASS = re.compile(r"(label|class(es)?|category|target|species|breed|diagnosis|dx)s? ?(name|id)?")
_SPLIT = re.compile(r"split|(data|sub)? ?set|usage|partition")
_WHOLE = re.compile(r"(-?\d+)([.,]0+)?([eE]\+00?)?")
_ON, _OFF = {"1", "True", "TRUE", "true"}, {"0", "False", "FALSE", "false", ""}
#: Rows that show which column names the pictures.
_PROBE = 30


class Labelled(NamedTuple):
    """A row of the table. `split` is empty unless a column gives it."""

    path: Path
    label: str
    split: str


class _Column(NamedTuple):
    name: str
    cells: list[str]


def read_labels(path: Path) -> list[Labelled]:
    """Each picture once, in the order that a folder of them would have."""
    lines, rows = _rows(path)
    index, place = _file_column(path, rows)
    first = rows[0][place]
    has_header = not index.holds(first, [path.parent]) and not _is_like_the_rest(rows, place)
    names = rows[0] if has_header else [f"column {n + 1}" for n in range(len(rows[0]))]
    lines, rows = lines[has_header:], rows[has_header:]
    columns = [_Column(name, [row[n] for row in rows]) for n, name in enumerate(names)]
    files = columns.pop(place).cells
    split = next(filter(_is_split, columns), _Column("", [""] * len(rows)))
    with naming(path):
        labels = _labels([column for column in columns if column is not split and _is_used(column)])
    found: dict[Path, Labelled] = {}
    for line, file, own, part in zip(lines, files, labels, split.cells, strict=True):
        with naming(f"{path}, line {line}"):
            if not file:
                raise InputError("it names no picture; fill that in, or remove the row.")
            picture = index.find(file, [path.parent])
            if len(own) != 1:
                fault = f"the classes {listed(own)}" if own else "no class"
                raise InputError(f"{file} has {fault}; give it one, or remove the row.")
            row = Labelled(picture, own[0], part)
            if found.setdefault(picture, row) != row:
                raise InputError(f"{file} has another class or split further up; keep one row.")
    return sorted(found.values(), key=lambda row: [folded(part) for part in row.path.parts])


def _rows(path: Path) -> tuple[list[int], list[list[str]]]:
    """Line numbers and rows of one length, without blank ones or a title above."""
    text = read_text(path)
    top = text.splitlines()[:_PROBE]
    delimiter = max("\t;,|", key=lambda mark: sum(mark in line for line in top))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: dict[int, list[str]] = {}
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            is_title = not rows and sum(map(bool, cells)) < 2 and not _has_ending(cells)
            if any(cells) and not is_title:
                rows[reader.line_num] = cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}; correct it.") from None
    if len(rows) < 2:
        raise InputError(f"{path} lists no labels; give it a row a picture, with file and class.")
    count = len(next(iter(rows.values())))
    for line, row in rows.items():
        if any(row[count:]):
            raise InputError(
                f"{path}, line {line} has more cells than the first row; put quotes around a "
                f"name that holds {delimiter!r}."
            )
    return list(rows), [(row + [""] * count)[:count] for row in rows.values()]


def _has_ending(cells: list[str]) -> bool:
    return any(bare(cell) != folded(cell) for cell in cells)


def _is_like_the_rest(rows: list[list[str]], place: int) -> bool:
    """Whether a first row is that of a missing picture, and no header."""
    first, second = rows[0], rows[1]
    if _FILE.fullmatch(class_key(first[place])):
        return False
    repeats = any(cell and cell == row[n] for row in rows[1:] for n, cell in enumerate(first))
    return _has_ending([first[place]]) or (repeats and len(first) == 2 and first != second)


def _file_column(path: Path, rows: list[list[str]]) -> tuple[PictureIndex, int]:
    """Where the pictures are, and which column names them. Numeric classes may seem to."""
    for index in _indexes(path):
        ranks = []
        for place, name in enumerate(rows[0]):
            cells = [row[place] for row in rows[1 : _PROBE + 1]]
            hits = [cell for cell in set(cells) if cell and index.holds(cell, [path.parent])]
            is_named = bool(name and _FILE.fullmatch(class_key(name)))
            if hits and not _CLASS.fullmatch(class_key(name)):
                ranks.append((_has_ending(hits), is_named, len(hits), -place))
        if ranks:
            return index, -max(ranks)[-1]
    raise InputError(
        f"{path} names no picture in or below its folder (one row is {', '.join(rows[1][:3])}); "
        "put it beside the pictures' folder."
    )


def _indexes(path: Path) -> Iterator[PictureIndex]:
    """The folders of the table's own split come first, as train/ and test/ may both hold 1.png."""
    home = path.parent
    kinds = split_kinds([path.stem, *(folder.name for folder in subfolders(home))], any_words=True)
    own = [home / name for name in kinds if kinds[name] == kinds.get(path.stem)]
    for folders in (own, [home]):
        pictures = (p for folder in folders for p in find_pictures(folder, lambda error: None))
        yield PictureIndex(home, pictures)


def _is_used(column: _Column) -> bool:
    """An empty column of labels counts, or another would be taken for it."""
    return any(column.cells) or bool(_CLASS.fullmatch(class_key(column.name)))


def _is_split(column: _Column) -> bool:
    is_named = bool(_SPLIT.fullmatch(class_key(column.name)))
    return is_named and len(split_kinds(set(column.cells), True)) == len(set(column.cells))


def _labels(columns: list[_Column]) -> list[list[str]]:
    """The classes that each row gives."""
    columns = [_Column(name, list(map(_plain, cells))) for name, cells in columns]
    named = [column for column in columns if _CLASS.fullmatch(class_key(column.name))]
    flags = [column for column in columns if set(column.cells) <= _ON | _OFF]
    if len(flags) > 1 and all(column in flags for column in named):
        marks = zip(*(column.cells for column in flags), strict=True)
        hot = [[c.name for c, on in zip(flags, row, strict=True) if on in _ON] for row in marks]
        if len(named) != 1 or all(len(own) == 1 for own in hot):
            return hot
    repeating = [column for column in columns if len(set(column.cells)) < len(column.cells)]
    rivals = named or repeating or columns
    # A class's number and its name say the same, and the name says it better.
    together = set(zip(*(column.cells for column in rivals), strict=True))
    if not rivals or any(len(set(column.cells)) != len(together) for column in rivals):
        among = f"could be in {listed([c.name for c in rivals])}" if rivals else "are missing"
        raise InputError(f"the classes {among}; give their column, and no other, the header label.")
    chosen = min(rivals, key=lambda column: all(map(_WHOLE.fullmatch, column.cells)))
    return [[cell] if cell else [] for cell in chosen.cells]


def _plain(cell: str) -> str:
    """A table of floats writes the class 3 as 3.0."""
    return number[1] if (number := _WHOLE.fullmatch(cell)) else cell
