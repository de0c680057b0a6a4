"""Reading a CSV or TSV file into rows of text."""

import csv
import io
import re
import unicodedata
from pathlib import Path

from bovw.data.annotations.picture_finder import has_picture_suffix
from bovw.data.annotations.text_files import read_text
from bovw.support.errors import InputError

_DELIMITERS = "\t;,|"
#: A file's delimiter is the one that occurs in most of this many first lines.
_TOP_LINES = 30
#: bovw's own CSVs put this apostrophe before text that a spreadsheet would run as a formula.
_FORMULA_GUARD = re.compile(r"^'(?=\s*[=+\-@])")


def read_rows(path: Path) -> dict[int, list[str]]:
    """A file's rows by line number, all of one length, without blank rows or a title."""
    text = unicodedata.normalize("NFC", read_text(path))
    top = text.splitlines()[:_TOP_LINES]
    delimiter = max(_DELIMITERS, key=lambda mark: sum(mark in line for line in top))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: dict[int, list[str]] = {}
    try:
        for row in reader:
            cells = [_FORMULA_GUARD.sub("", cell.strip()) for cell in row]
            if not any(cells):
                continue
            if rows or not _is_title(cells):  # a title can only stand above the table
                rows[reader.line_num] = cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}; correct it.") from None
    if len(rows) < 2:
        raise InputError(f"{path} lists no labels; give it a row a picture, with file and class.")
    width = len(next(iter(rows.values())))
    for line, row in rows.items():
        if any(row[width:]):
            raise InputError(
                f"{path}, line {line} has more cells than the first row; put quotes around a "
                f"name that holds {delimiter!r}, or give every column a header."
            )
    padding = [""] * width
    return {line: (row + padding)[:width] for line, row in rows.items()}


def _is_title(cells: list[str]) -> bool:
    """Whether a row is a title: it fills the first cell alone, and is no picture's name."""
    return not any(cells[1:]) and not has_picture_suffix(cells[0])
