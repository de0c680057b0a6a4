"""Writing CSV that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from bovw.support.files import write_text


def csv_line(cells: Iterable[object]) -> str:
    """Format one row as a line of CSV, with no line ending."""
    line = io.StringIO()
    csv.writer(line).writerow(_escaped(cell) for cell in cells)
    return line.getvalue().removesuffix("\r\n")


def _escaped(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{cell}"
    return cell


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """Replace `path` with these rows, in UTF-8."""
    text = "".join(csv_line(row) + "\n" for row in rows)
    # Excel needs the byte-order mark to read anything beyond ASCII as typed.
    write_text(path, text, "utf-8" if text.isascii() else "utf-8-sig")
