"""Finding the column of a table that names the pictures, and whether the table has a header."""

import re
from contextlib import suppress

from bovw.data.annotations.picture_finder import has_picture_suffix
from bovw.data.lists import preferring
from bovw.data.tables.columns import (
    CLASS_HEADER,
    PICTURE_HEADER,
    SPLIT_HEADER,
    TOP_ROWS,
    Column,
    headers_of,
)
from bovw.data.tables.pictures import TablePictures
from bovw.support.errors import InputError

_ID_HEADER = re.compile(r"(id|name|code)s?")
_MASK_HEADER = re.compile(r"(\w+ )?(mask|thumb|thumbnail)s?( \w+)?")


def picture_column(columns: list[Column], pictures: TablePictures) -> Column:
    """The column that names the pictures.

    If the pictures are 0.jpg, 1.jpg and so on, any column of small numbers seems to name them. So
    an *explicit* column, with a header such as image or cells such as 0.jpg, comes before bare ids.
    """
    columns = [column for column in columns if not _has_another_role(column)]
    explicit = [column for column in columns if _is_explicit(column)]

    candidates = _naming_some_picture(explicit, pictures)
    candidates = preferring(candidates, lambda column: column.is_called("image"))
    if not candidates:
        ids = [column for column in columns if not column.is_row_numbers]
        # If an explicit column finds no pictures, numbers that do find some are a coincidence.
        if explicit:
            ids = [column for column in ids if not column.is_numeric]
        candidates = preferring(_naming_some_picture(ids, pictures), _seldom_repeats)
    if not candidates:
        by_header = preferring(columns, lambda column: column.header_matches(_ID_HEADER))
        raise _no_pictures(explicit or by_header)

    # Of the columns cats/1.jpg and 1.jpg, the longer is less likely to fit two files.
    longest = max(candidates, key=lambda column: sum(map(len, column.cells)))
    if not all(_name_the_same_pictures(longest, other, pictures) for other in candidates):
        raise InputError(
            f"the pictures could be named in the columns {headers_of(candidates)}; give the right "
            "one the header image."
        )
    return longest


def _has_another_role(column: Column) -> bool:
    return any(map(column.header_matches, (CLASS_HEADER, SPLIT_HEADER, _MASK_HEADER)))


def _is_explicit(column: Column) -> bool:
    return column.has_file_names or column.header_matches(PICTURE_HEADER)


def _naming_some_picture(columns: list[Column], pictures: TablePictures) -> list[Column]:
    """The columns in whose top rows at least one cell names a picture that exists."""
    return [column for column in columns if any(map(pictures.holds, column.cells[:TOP_ROWS]))]


def _seldom_repeats(column: Column) -> bool:
    cells = [column.header, *column.cells]  # it is not yet known whether there is a header
    return len(set(cells)) > len(cells) / 2 and not column.is_boolean


def _name_the_same_pictures(first: Column, second: Column, pictures: TablePictures) -> bool:
    for one, other in zip(first.cells[:TOP_ROWS], second.cells[:TOP_ROWS], strict=True):
        with suppress(InputError):  # a missing picture is named later, with its line
            if pictures.find(one) != pictures.find(other):
                return False
    return True


def _no_pictures(likeliest: list[Column]) -> InputError:
    if len(likeliest) == 1 and likeliest[0].is_row_numbers:
        return InputError(
            f"it names no picture, since the column {headers_of(likeliest)} is taken for row "
            "numbers; if it holds the pictures' ids, give it the header image."
        )
    example = ""
    if likeliest:
        example = f" (the column {headers_of(likeliest[:1])} has {likeliest[0].cells[0]!r})"
    return InputError(
        f"it names no picture in or below its folder{example}. Put it beside the pictures' "
        "folder, with their paths in a column called image. Ids in train.csv never mean test/."
    )


def has_header(columns: list[Column], files: Column, pictures: TablePictures) -> bool:
    """Whether the table's first row is a header, and not the row of a picture.

    `columns` have that row as their headers, and `files` is the one that names the pictures.
    """
    if files.header_matches(PICTURE_HEADER) or files.header_matches(_ID_HEADER):
        return True
    if files.has_file_names and files.header:
        return not has_picture_suffix(files.header)
    if pictures.holds(files.header):
        return False
    # A class in the first row would come again further down its column, and a header would not.
    return not any(column.header in column.values for column in columns)
