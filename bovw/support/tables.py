"""CSV that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from bovw.support.files import write_text


def csv_line(cells: Iterable[object]) -> str:
    """One row. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    line = io.StringIO()
    csv.writer(line).writerow(f"'{cell}" if _is_formula(cell) else cell for cell in cells)
    return line.getvalue().removesuffix("\r\n")


def _is_formula(cell: object) -> bool:
    return isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """Replace `path` with these rows, in UTF-8."""
    text = "".join(csv_line(row) + "\n" for row in rows)
    # Excel needs the byte-order mark to read anything beyond ASCII as typed.
    write_text(path, text, "utf-8" if text.isascii() else "utf-8-sig")
