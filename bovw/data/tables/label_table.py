"""Reading a CSV of pictures and their classes, with the pictures somewhere beside it.

A table may also put each picture in a *split*, whose *kind* is training, validation or test.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from bovw.data.names import folded
from bovw.data.split_names import (
    TEST,
    TRAIN,
    SplitRoutes,
    find_splits,
    has_training_and_held_out,
    split_folders,
)
from bovw.data.tables.class_columns import class_columns
from bovw.data.tables.class_names import check_class_names
from bovw.data.tables.columns import TOP_ROWS, Column, headers_of, is_true, whole_number
from bovw.data.tables.csv_file import read_rows
from bovw.data.tables.picture_column import has_header, picture_column
from bovw.data.tables.pictures import kind_of_table, pictures_beside
from bovw.data.tables.split_column import check_no_split_is_ignored, split_column
from bovw.support.errors import InputError, naming
from bovw.support.text import listed


class LabelRow(NamedTuple):
    """A picture, its class and the name of its split, which is empty if it is in none."""

    path: Path
    label: str
    split: str


@dataclass(frozen=True)
class LabelTable:
    """A table's pictures, each once, in the order that a folder of them would have."""

    rows: list[LabelRow]
    #: The kind of each split, by its name.
    splits: dict[str, str]
    #: What each column was read as, in words.
    column_roles: str


class _ColumnRoles(NamedTuple):
    """The columns of a table, by what they are read as."""

    files: Column
    #: One column of class names, or several one-hot columns.
    classes: list[Column]
    splits: Column | None
    unused: list[Column]


def read_labels(path: Path, known: Collection[str] = ()) -> LabelTable:
    """Read a table by the rules of docs/labels.md.

    `known` has a trained model's classes. These names are never changed, or refused as typos.
    """
    rows_by_line = read_rows(path)
    lines = list(rows_by_line)
    # The first row is taken as the header, until `has_header` has decided below.
    columns = [Column(header, cells) for header, *cells in zip(*rows_by_line.values(), strict=True)]
    top_cells = [cell for column in columns for cell in column.cells[:TOP_ROWS]]
    pictures = pictures_beside(path, top_cells)

    with naming(path):
        files = picture_column(columns, pictures)
        position = columns.index(files)
        if has_header(columns, files, pictures):
            lines = lines[1:]
        else:
            columns = _with_numbers_as_headers(columns)
        roles = _assign_roles(columns, files=columns[position])

    splits = SplitRoutes()
    if roles.splits:
        splits = find_splits([(cell,) for cell in roles.splits.values], any_words=True)
    rows: dict[Path, LabelRow] = {}
    labels = []
    for index, line in enumerate(lines):
        with naming(f"{path}, line {line}"):
            file = roles.files.cells[index]
            picture = pictures.find(file)
            split = _split_of_row(roles.splits, index, splits) if roles.splits else ""
            row = LabelRow(picture, _label_of_row(roles, index, known), split)
            first_row = rows.setdefault(picture, row)
            if first_row != row:
                raise InputError(f"{file} has another class or split further up; keep one row.")
        labels.append(row.label)
    check_class_names(path, lines, labels, known)

    ordered = sorted(rows.values(), key=lambda row: [folded(part) for part in row.path.parts])
    table = LabelTable(ordered, splits.kinds, _in_words(roles))
    return table if roles.splits else _split_by_folders(table, path)


def _with_numbers_as_headers(columns: list[Column]) -> list[Column]:
    """The columns of a table without a header, with their first row put back among the cells."""
    return [
        Column(str(number), [column.header, *column.cells])
        for number, column in enumerate(columns, 1)
    ]


def _assign_roles(columns: list[Column], files: Column) -> _ColumnRoles:
    """Find the splits and then the classes among the columns other than `files`."""
    others = [column for column in columns if column is not files]
    splits = split_column(others)
    others = [column for column in others if column is not splits]
    classes = class_columns(others)
    unused = [column for column in others if column.values and column not in classes]
    if not splits:
        check_no_split_is_ignored(unused)
    return _ColumnRoles(files, classes, splits, unused)


def _split_of_row(column: Column, index: int, splits: SplitRoutes) -> str:
    cell = column.cells[index]
    split = splits.of((cell,))
    if not split:
        shown = repr(cell) if cell else "nothing"
        raise InputError(
            f"the column {column.header} gives the splits, and has {shown} here; write train, val "
            "or test in each of its cells, or remove it."
        )
    return split


def _label_of_row(roles: _ColumnRoles, index: int, known: Collection[str]) -> str:
    if len(roles.classes) == 1:
        cell = roles.classes[0].cells[index]
        labels = [_class_name(cell, known)] if cell else []
    else:
        labels = [column.header for column in roles.classes if is_true(column.cells[index])]
    if len(labels) != 1:
        fault = f"the classes {listed(labels)}" if labels else "no class"
        raise InputError(f"{roles.files.cells[index]} has {fault}; give it one, or remove the row.")
    return labels[0]


def _class_name(cell: str, known: Collection[str]) -> str:
    """The class that a cell names. A table of floats writes the class 3 as 3.0."""
    if cell in known:
        return cell
    return whole_number(cell) or cell


def _split_by_folders(table: LabelTable, path: Path) -> LabelTable:
    """The table with the splits of its pictures' folders, if they lie in train/ and test/."""
    table_kind = kind_of_table(path)
    if table_kind not in (None, TRAIN):  # all of test.csv is for tests
        return table
    pictures = [row.path for row in table.rows]
    folders = split_folders(path.parent, pictures)
    tests = [picture for picture in pictures if folders.kind_of(picture) == TEST]
    if table_kind == TRAIN and not tests:  # train.csv may take pictures from val/ on purpose
        return table
    if has_training_and_held_out(folders.kinds):
        rows = [row._replace(split=folders.of(row.path)) for row in table.rows]
        return replace(table, rows=rows, splits=folders.kinds)
    if 0 < len(tests) < len(pictures):
        raise InputError(
            f"{path} lists test pictures, such as {tests[0]}, among others; write train, val or "
            "test for each row in a column called split."
        )
    return table


def _in_words(roles: _ColumnRoles) -> str:
    files = roles.files.header or "without a header"
    classes = roles.classes[0].header if len(roles.classes) == 1 else "one-hot columns"
    words = f"pictures in the column {files}, classes in {classes}"
    if roles.splits:
        words += f", splits in {roles.splits.header}"
    if roles.unused:
        words += f"; not used: {headers_of(roles.unused, most=8)}"
    return words
