"""Labels from a CSV of pictures and their classes, with the pictures somewhere beside it."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from bovw.data.names import class_key, folded
from bovw.data.split_names import TEST, TRAIN, find_splits, has_both_purposes, split_folders
from bovw.data.table_columns import (
    TOP_ROWS,
    Column,
    check_no_split_is_ignored,
    class_columns,
    has_header,
    is_on,
    picture_column,
    split_column,
)
from bovw.data.table_file import read_rows
from bovw.data.table_pictures import pictures_beside, split_of_table, whole_number
from bovw.support.errors import InputError, naming
from bovw.support.text import listed, printable

#: What R, pandas, databases and spreadsheets write for a missing value.
_MISSING = re.compile(r"NA|na|<NA>|(?i:#?n/a|nan|null)|\\N|#[A-Z/0]+[!?]")


class Labelled(NamedTuple):
    """A row of the table. `split` is empty if the row is in none."""

    path: Path
    label: str
    split: str


@dataclass(frozen=True)
class LabelTable:
    """Each picture once, in the order that a folder of them would have."""

    rows: list[Labelled]
    #: The kind of each split, by its name.
    splits: dict[str, str]
    #: What each column was read as, in words.
    reading: str


def read_labels(path: Path, known: Collection[str] = ()) -> LabelTable:
    """Read a table by the rules of docs/labels.md. `known` classes are taken as they stand."""
    by_line = read_rows(path)
    lines = list(by_line)
    first_row, *rows = by_line.values()
    columns = [Column(header, [row[n] for row in rows]) for n, header in enumerate(first_row)]
    ids = [cell for column in columns for cell in column.cells[:TOP_ROWS]]
    pictures = pictures_beside(path, ids)

    with naming(path):
        files = picture_column(columns, pictures)
        if has_header(columns, files, pictures):
            lines = lines[1:]
        else:
            place = columns.index(files)
            columns = [Column(str(n), [c.header, *c.cells]) for n, c in enumerate(columns, 1)]
            files = columns[place]
        splits = split_column([column for column in columns if column is not files])
        classes = class_columns([column for column in columns if column not in (files, splits)])
        unused = [c for c in columns if c.values and c not in (files, splits, *classes)]
        if not splits:
            check_no_split_is_ignored(unused)

    stated = find_splits([(cell,) for cell in splits.values] if splits else [], any_words=True)
    labels = _labels(classes, known)
    found: dict[Path, Labelled] = {}
    for n, line in enumerate(lines):
        with naming(f"{path}, line {line}"):
            file = files.cells[n]
            picture = pictures.find(file)
            split = ""
            if splits:
                split = stated.of((splits.cells[n],))
                if not split:
                    raise _no_split(splits, n)
            row = Labelled(picture, _only_label(file, labels[n]), split)
            if found.setdefault(picture, row) != row:
                raise InputError(f"{file} has another class or split further up; keep one row.")
    _check_class_names(path, lines, [own[0] for own in labels], known)

    ordered = sorted(found.values(), key=lambda row: [folded(part) for part in row.path.parts])
    table = LabelTable(ordered, stated.kinds, _in_words(files, classes, splits, unused))
    return table if splits else _split_by_folders(table, path)


def _no_split(column: Column, row: int) -> InputError:
    cell = repr(column.cells[row]) if column.cells[row] else "nothing"
    return InputError(
        f"the column {column.header} gives the splits, and has {cell} here; write train, val or "
        "test in each of its cells, or remove it."
    )


def _split_by_folders(table: LabelTable, path: Path) -> LabelTable:
    """The table with the splits of its pictures' folders, if they lie in train/ and test/."""
    own_kind = split_of_table(path)
    if own_kind not in (None, TRAIN):  # all of test.csv is for tests
        return table
    pictures = [row.path for row in table.rows]
    folders = split_folders(path.parent, pictures)
    tests = [picture for picture in pictures if folders.kind_of(picture) == TEST]
    if own_kind == TRAIN and not tests:  # train.csv may take pictures from val/ on purpose
        return table
    if has_both_purposes(folders.kinds):
        rows = [row._replace(split=folders.of(row.path)) for row in table.rows]
        return replace(table, rows=rows, splits=folders.kinds)
    if 0 < len(tests) < len(pictures):
        raise InputError(
            f"{path} lists test pictures, such as {tests[0]}, among others; write train, val or "
            "test for each row in a column called split."
        )
    return table


def _labels(columns: list[Column], known: Collection[str]) -> list[list[str]]:
    """The classes that each row gives."""
    if len(columns) == 1:
        (column,) = columns
        return [[_class_name(cell, known)] if cell else [] for cell in column.cells]
    rows = range(len(columns[0].cells))
    return [[column.header for column in columns if is_on(column.cells[n])] for n in rows]


def _class_name(cell: str, known: Collection[str]) -> str:
    """A table of floats writes the class 3 as 3.0, unless a model knows it so."""
    if cell in known:
        return cell
    return whole_number(cell) or cell


def _only_label(file: str, labels: list[str]) -> str:
    if len(labels) != 1:
        fault = f"the classes {listed(labels)}" if labels else "no class"
        raise InputError(f"{file} has {fault}; give it one, or remove the row.")
    return labels[0]


def _check_class_names(
    path: Path, lines: list[int], labels: list[str], known: Collection[str]
) -> None:
    """Refuse a label that stands for none, for several, or for another in a different spelling."""
    counts = Counter(labels)
    commonest = {class_key(label): label for label, _ in reversed(counts.most_common())}
    are_characters = any(
        len(label) == 1 and not label.isdigit() for label in counts.keys() - {"?", "-"}
    )
    for label in counts:
        if label in known:
            continue
        usual = commonest[class_key(label)]
        parts = _listed_classes(label, commonest)
        if _MISSING.fullmatch(label) or (label in ("?", "-") and not are_characters):
            fault = "stands for a missing class; give the class (renamed, if it is called so)"
        elif printable(label) != label:
            fault = "holds a line break or another control character; remove that"
        elif usual != label and len(label) > 1:  # the letters A and a are two classes
            fault = f"is spelt {usual!r} elsewhere; spell them alike, or name them apart"
        elif parts:
            fault = f"lists the classes {listed(parts)}; keep one, or write {'_'.join(parts)}"
        else:
            continue
        raise InputError(f"{path}, line {lines[labels.index(label)]}: {label!r} {fault}.")


def _listed_classes(label: str, classes: dict[str, str]) -> list[str]:
    """The parts of a label that only lists other classes, which `classes` has by `class_key`."""
    parts = [part.strip() for part in re.split("[;|]", label)]
    if len(parts) > 1 and any(class_key(part) in classes for part in parts):  # marks of a list
        return parts
    for separator in (r"[,;|/+&]", r"[\s,;|/+&]+"):  # a class's own name may hold spaces
        parts = [part.strip(" '\"[]()") for part in re.split(separator, label)]
        if len(parts) > 1 and all(part and class_key(part) in classes for part in parts):
            return parts
    return []


def _in_words(
    files: Column, classes: list[Column], splits: Column | None, unused: list[Column]
) -> str:
    source = classes[0].header if len(classes) == 1 else "one-hot columns"
    words = f"pictures in the column {files.header or 'without a header'}, classes in {source}"
    if splits:
        words += f", splits in {splits.header}"
    if unused:
        words += f"; not used: {listed([c.header or '(no header)' for c in unused], 8)}"
    return words
