"""Finding the column of a table that gives the classes, or the one-hot columns that do.

One-hot columns have a class's name as their header, and 1 in the rows of that class.
"""

from bovw.data.lists import preferring
from bovw.data.tables.columns import CLASS_HEADER, Column, headers_of, is_true
from bovw.support.errors import InputError


def class_columns(columns: list[Column]) -> list[Column]:
    """The one column that names the classes, or several one-hot columns."""
    columns = [column for column in columns if not (column.values and column.is_row_numbers)]
    booleans = [column for column in columns if column.values and column.is_boolean]

    # A header such as label or class decides. But among one-hot columns, a header such as "target"
    # is only the name of one class.
    by_header = [column for column in columns if column.header_matches(CLASS_HEADER)]
    is_one_hot_class = set(by_header) <= set(booleans) and _are_one_hot(booleans)
    if by_header and not is_one_hot_class:
        if not _are_equivalent(by_header):
            by_header = preferring(by_header, lambda column: column.is_called("label"))
        return [_only_one(by_header)]

    # Otherwise the cells decide: a column of classes has the same value in many rows.
    repeating = [column for column in columns if column not in booleans and _repeats(column)]
    if len(booleans) > 1 and not repeating:
        return booleans
    if repeating or booleans:
        return [_only_one(repeating + booleans)]
    return [_only_one([column for column in columns if column.values])]


def _are_one_hot(booleans: list[Column]) -> bool:
    """Whether there are several boolean columns, and exactly one is true in each row."""
    rows = zip(*(column.cells for column in booleans), strict=True)
    return len(booleans) > 1 and all(sum(map(is_true, row)) == 1 for row in rows)


def _repeats(column: Column) -> bool:
    """Whether a column's cells repeat. One constant number, such as a width, does not count."""
    is_constant = len(column.values) <= 1 and column.is_numeric
    return len(set(column.cells)) < len(column.cells) and not is_constant


def _are_equivalent(columns: list[Column]) -> bool:
    """Whether some columns divide the rows alike, as a class's number and its name do."""
    combinations = set(zip(*(column.cells for column in columns), strict=True))
    return all(len(set(column.cells)) == len(combinations) for column in columns)


def _only_one(candidates: list[Column]) -> Column:
    """Choose among columns that must all give the same classes. Names are preferred to numbers."""
    if not candidates or not _are_equivalent(candidates):
        among = f"could be in {headers_of(candidates)}" if candidates else "are missing"
        raise InputError(f"the classes {among}; give their column, and no other, the header label.")
    return preferring(candidates, lambda column: not column.is_numeric)[0]
