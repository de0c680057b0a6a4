"""Which column of a table names the pictures, which the splits, and which the classes.

docs/labels.md has the rules as a table. Where they leave two readings, it is an error.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from bovw.data.annotations.picture_index import has_ending
from bovw.data.names import class_key, words_of
from bovw.data.split_names import has_both_purposes, split_kinds
from bovw.data.table_pictures import TablePictures, whole_number
from bovw.support.errors import InputError
from bovw.support.text import listed

#: The rows that show which column names the pictures.
TOP_ROWS = 30

_PICTURE_HEADER = re.compile(
    r"(image|img|picture|photo|file)s? ?(id|name|path|file|file ?name|code|ref|no|number)?s?|path"
)
_ID_HEADER = re.compile(r"(id|name|code)s?")
_INDEX_HEADER = re.compile(r"(unnamed: \d+|index|idx|level 0|row( ?(id|no|number))?|#|\.\.\.1)?")
_CLASS_HEADER = re.compile(
    r"(label|class(es)?|category|target|species|breed|diagnosis|dx)s? ?(name|id)?"
)
_SPLIT_HEADER = re.compile(
    r"(\w+ )*(data)?(split|partition)s?( ?(id|name|type|v?\d+))?|train\W?(val\w*\W?)?(or )?test"
)
#: These never name the pictures, though their cells may seem to.
_OTHER_HEADER = re.compile(
    rf"{_CLASS_HEADER.pattern}|{_SPLIT_HEADER.pattern}|(\w+ )?(mask|thumb|thumbnail)s?( \w+)?"
)
#: These may also be about something else, such as a set of cards.
_SET_HEADER = re.compile(r"(data|sub)? ?set|usage|phase")
#: What a header may say around a split's name, as in is_test and use_in_training.
_FLAG_WORDS = {"is", "in", "for", "use", "used", "flag", "sample", "row"}
#: A column that marks a split has no more values than this, with a slip or two.
_MOST_MARKS = 4
_ON = {"1", "true"}
_OFF = {"0", "false", ""}


@dataclass(frozen=True, eq=False)
class Column:
    """A column's header and its cells."""

    header: str
    cells: list[str]

    @cached_property
    def values(self) -> set[str]:
        """Its different cells, without the empty one."""
        return set(self.cells) - {""}

    @property
    def is_numbers(self) -> bool:
        """Whether it holds only whole numbers."""
        return all(map(whole_number, self.values))

    @property
    def is_flags(self) -> bool:
        """Whether it holds only 0 and 1, or true and false."""
        return all(_flag(value) in _ON | _OFF for value in self.values)

    @property
    def has_endings(self) -> bool:
        """Whether it holds the names of picture files."""
        return any(map(has_ending, self.cells[:TOP_ROWS]))

    def is_headed(self, pattern: re.Pattern[str]) -> bool:
        """Whether its header fits, whatever its case and the marks between its words."""
        return bool(pattern.fullmatch(class_key(self.header)))


def _flag(cell: str) -> str:
    return whole_number(cell) or cell.lower()


def is_on(cell: str) -> bool:
    """Whether a cell of a column of flags says yes."""
    return _flag(cell) in _ON


def _preferring(columns: list[Column], test: Callable[[Column], object]) -> list[Column]:
    """The columns that pass a test, or all of them if none does."""
    return [column for column in columns if test(column)] or columns


def _headers(columns: list[Column]) -> str:
    return listed([column.header or "(no header)" for column in columns])


# The pictures


def picture_column(columns: list[Column], pictures: TablePictures) -> Column:
    """The column that names the pictures. Numbers in others may seem to, beside 0.jpg and 1.jpg."""

    def share_found(column: Column) -> float:
        top = column.cells[:TOP_ROWS]
        return sum(map(pictures.holds, top)) / len(top)

    columns = [column for column in columns if not column.is_headed(_OTHER_HEADER)]
    stated = [c for c in columns if c.has_endings or c.is_headed(_PICTURE_HEADER)]
    rivals = [column for column in stated if share_found(column)]
    rivals = _preferring(rivals, lambda column: class_key(column.header) == "image")
    if not rivals:
        # Beside a column that should name the pictures, numbers may only count the rows.
        ids = [c for c in columns if not _is_index(c) and not (stated and c.is_numbers)]
        rivals = [column for column in ids if share_found(column)]
        rivals = _preferring(rivals, _seldom_repeats)
    if not rivals:
        raise _no_pictures(stated or _preferring(columns, lambda c: c.is_headed(_ID_HEADER)))

    # A path says more than the file name that it ends in.
    longest = max(rivals, key=lambda column: sum(map(len, column.cells)))
    if not all(_name_the_same_pictures(longest, other, pictures) for other in rivals):
        raise InputError(
            f"the pictures could be named in the columns {_headers(rivals)}; give the right one "
            "the header image."
        )
    return longest


def _seldom_repeats(column: Column) -> bool:
    cells = [column.header, *column.cells]  # it is not yet known whether there is a header
    return len(set(cells)) > len(cells) / 2 and not column.is_flags


def _is_index(column: Column) -> bool:
    """Whether it holds the row numbers that pandas and R write."""
    return column.is_headed(_INDEX_HEADER) and column.is_numbers


def _name_the_same_pictures(first: Column, second: Column, pictures: TablePictures) -> bool:
    for one, other in zip(first.cells[:TOP_ROWS], second.cells[:TOP_ROWS], strict=True):
        with suppress(InputError):  # a missing picture is named later, with its line
            if pictures.find(one) != pictures.find(other):
                return False
    return True


def _no_pictures(likeliest: list[Column]) -> InputError:
    if len(likeliest) == 1 and _is_index(likeliest[0]):
        return InputError(
            f"it names no picture, since the column {_headers(likeliest)} is taken for row "
            "numbers; if it holds the pictures' ids, give it the header image."
        )
    example = ""
    if likeliest:
        example = f" (the column {_headers(likeliest[:1])} has {likeliest[0].cells[0]!r})"
    return InputError(
        f"it names no picture in or below its folder{example}. Put it beside the pictures' "
        "folder, with their paths in a column called image. Ids in train.csv never mean test/."
    )


def has_header(columns: list[Column], files: Column, pictures: TablePictures) -> bool:
    """Whether the first row, which the columns have as their headers, is indeed no picture's."""
    if files.is_headed(_PICTURE_HEADER) or files.is_headed(_ID_HEADER):
        return True
    if files.has_endings:
        return not has_ending(files.header) and bool(files.header or not _first_row_recurs(columns))
    return not pictures.holds(files.header) and not _first_row_recurs(columns)


def _first_row_recurs(columns: list[Column]) -> bool:
    """A class comes again further down, and a header does not."""
    return any(column.header in column.values for column in columns)


# The splits


def split_column(columns: list[Column]) -> Column | None:
    """The column that says which rows are for training and which for tests, if there is one."""
    rivals = [column for column in columns if _gives_splits(column)]
    rivals = _preferring(rivals, lambda column: class_key(column.header) == "split")
    if len(rivals) > 1:
        raise InputError(
            f"the splits could be in the columns {_headers(rivals)}; give the right one the "
            "header split."
        )
    return rivals[0] if rivals else None


def _gives_splits(column: Column) -> bool:
    if not column.values or class_key(column.header) == "label":
        return False
    if column.is_headed(_SPLIT_HEADER):
        return True
    hinted = split_kinds(column.values, any_words=True)
    if column.is_headed(_SET_HEADER):
        return bool(hinted) or (column.is_numbers and "set" in column.header.lower())
    is_mostly_splits = len(hinted) > len(column.values) / 2
    return is_mostly_splits and has_both_purposes(hinted) and bool(split_kinds(column.values))


def check_no_split_is_ignored(unused: list[Column]) -> None:
    """Refuse a column such as is_test, or one of train and unseen: its tests would be learned."""
    for column in unused:
        subject = " ".join(word for word in words_of(column.header) if word not in _FLAG_WORDS)
        is_few = len(column.values) <= _MOST_MARKS
        kinds = split_kinds([subject, *column.values])
        if (is_few and kinds) or has_both_purposes(kinds):
            raise InputError(
                f"the column {column.header} seems to mark a split; write train, val or test for "
                "each row in a column called split."
            )


# The classes


def class_columns(columns: list[Column]) -> list[Column]:
    """The one column that names the classes, or several one-hot columns."""
    columns = [column for column in columns if not (column.values and _is_index(column))]
    named = [column for column in columns if column.is_headed(_CLASS_HEADER)]
    flags = [column for column in columns if column.values and column.is_flags]
    if named and not (set(named) <= set(flags) and _are_one_hot(flags)):  # a class called target
        labels = _preferring(named, lambda column: class_key(column.header) == "label")
        return [_only_reading(named if _say_the_same(named) else labels)]

    others = [column for column in columns if column not in flags and _may_be_classes(column)]
    if len(flags) > 1 and not others:
        return flags
    return [_only_reading(others + flags or [column for column in columns if column.values])]


def _are_one_hot(flags: list[Column]) -> bool:
    rows = zip(*(column.cells for column in flags), strict=True)
    return len(flags) > 1 and all(sum(map(is_on, row)) == 1 for row in rows)


def _may_be_classes(column: Column) -> bool:
    """Whether its cells repeat, and are more than one number, such as every picture's width."""
    is_constant = len(column.values) <= 1 and column.is_numbers
    return len(set(column.cells)) < len(column.cells) and not is_constant


def _say_the_same(columns: list[Column]) -> bool:
    """Whether they divide the rows alike, as a class's number and its name do."""
    together = set(zip(*(column.cells for column in columns), strict=True))
    return all(len(set(column.cells)) == len(together) for column in columns)


def _only_reading(rivals: list[Column]) -> Column:
    if not rivals or not _say_the_same(rivals):
        among = f"could be in {_headers(rivals)}" if rivals else "are missing"
        raise InputError(f"the classes {among}; give their column, and no other, the header label.")
    return _preferring(rivals, lambda column: not column.is_numbers)[0]
