"""A table's columns, and the headers that say what a column holds."""

import re
from dataclasses import dataclass
from functools import cached_property

from bovw.data.annotations.picture_finder import has_picture_suffix
from bovw.data.names import class_key
from bovw.support.text import listed

#: The number of rows that are looked at to find the column of pictures.
TOP_ROWS = 30

# Headers are matched in lower case, with a space in place of each underscore or hyphen.
#: Matches image, file_name, path, img_id and the like.
PICTURE_HEADER = re.compile(
    r"(image|img|picture|photo|file)s? ?(id|name|path|file|file ?name|code|ref|no|number)?s?|path"
)
#: Matches label, class_name, category_id and the like.
CLASS_HEADER = re.compile(
    r"(label|class(es)?|category|target|species|breed|diagnosis|dx)s? ?(name|id)?"
)
#: Matches split, data_partition, split_v2, train/test and the like.
SPLIT_HEADER = re.compile(
    r"(\w+ )*(data)?(split|partition)s?( ?(id|name|type|v?\d+))?|train\W?(val\w*\W?)?(or )?test"
)
#: Matches what pandas and R write above row numbers, which may be nothing.
_INDEX_HEADER = re.compile(r"(unnamed: \d+|index|idx|level 0|row( ?(id|no|number))?|#|\.\.\.1)?")

_WHOLE_NUMBER = re.compile(r"(-?\d+)([.,]0+)?([eE]\+00?)?")
_TRUE = {"1", "true"}
_FALSE = {"0", "false", ""}


@dataclass(frozen=True, eq=False)
class Column:
    """A column's header and its cells."""

    header: str
    cells: list[str]

    @cached_property
    def values(self) -> set[str]:
        """The column's distinct cells, without the empty one."""
        return set(self.cells) - {""}

    @property
    def is_numeric(self) -> bool:
        """Whether the column holds only whole numbers."""
        return all(map(whole_number, self.values))

    @property
    def is_boolean(self) -> bool:
        """Whether the column holds only 0 and 1, or true and false."""
        return all(_plain(value) in _TRUE | _FALSE for value in self.values)

    @property
    def is_row_numbers(self) -> bool:
        """Whether the column holds the row numbers that pandas and R write."""
        return self.header_matches(_INDEX_HEADER) and self.is_numeric

    @property
    def has_file_names(self) -> bool:
        """Whether the column holds the names of picture files, such as 1.jpg."""
        return any(map(has_picture_suffix, self.cells[:TOP_ROWS]))

    def is_called(self, name: str) -> bool:
        """Whether the header is this lower-case name, in any spelling."""
        return class_key(self.header) == name

    def header_matches(self, pattern: re.Pattern[str]) -> bool:
        """Whether the header fits a pattern, whatever its case and the marks between its words."""
        return bool(pattern.fullmatch(class_key(self.header)))


def headers_of(columns: list[Column], most: int = 5) -> str:
    """The headers of some columns, listed for a message."""
    return listed([column.header or "(no header)" for column in columns], most)


def whole_number(cell: str) -> str | None:
    """The digits of a whole number, which a table of floats writes as 3.0, or else None."""
    number = _WHOLE_NUMBER.fullmatch(cell)
    return number[1] if number else None


def is_true(cell: str) -> bool:
    """Whether a cell of a boolean column says yes."""
    return _plain(cell) in _TRUE


def _plain(cell: str) -> str:
    """A cell in its simplest spelling: "1" for "1.0", and "true" for "TRUE"."""
    return whole_number(cell) or cell.lower()
