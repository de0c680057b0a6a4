"""Rows of cells as aligned lines of text. Every table that a command prints is made here.

An alignment has one character for each column: "<" for left and ">" for right.
"""

from collections.abc import Sequence

from bovw.support.text import pad, printable, width

#: The width of the terminal that tables and paragraphs fit.
COLUMNS = 80
#: A name that is wider than this loses its middle, unless it ends the line.
WIDEST_NAME = 30

type Row = Sequence[object]


def print_table(rows: Sequence[Row], alignment: str, widest_name: int | None = WIDEST_NAME) -> None:
    """Print the rows, of which the first is usually the headings.

    >>> print_table([["class", "pictures"], ["cat", 12]], "<>")
    class  pictures
    cat          12
    """
    widths = column_widths(rows, alignment, widest_name)
    for row in rows:
        print(table_line(row, widths, alignment))


def column_widths(
    rows: Sequence[Row], alignment: str, widest_name: int | None = WIDEST_NAME
) -> list[int]:
    """The width that each column needs for these rows."""
    widths = []
    for column, side in enumerate(alignment):
        needed = max((width(printable(str(row[column]))) for row in rows), default=0)
        if side == "<" and widest_name is not None:
            needed = min(needed, widest_name)
        widths.append(needed)
    return widths


def table_line(row: Row, widths: Sequence[int], alignment: str, gap: int = 2) -> str:
    """One row, with `gap` spaces between its columns. Call it to print rows as they arrive."""
    cells = []
    for column, cell in enumerate(row):
        text = printable(str(cell))
        if alignment[column] == ">":
            cells.append(" " * (widths[column] - width(text)) + text)
        elif column == len(row) - 1:
            cells.append(text)  # often a path, which must stay whole
        else:
            cells.append(pad(text, widths[column]))
    return (" " * gap).join(cells).rstrip(" ")
