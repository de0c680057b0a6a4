"""Finding the column of a table that says which rows are for training and which for tests."""

import re

from bovw.data.lists import preferring
from bovw.data.names import words_of
from bovw.data.split_names import has_training_and_held_out, split_kinds
from bovw.data.tables.columns import SPLIT_HEADER, Column, headers_of
from bovw.support.errors import InputError

#: Headers that may mean the split, or something else, such as a set of cards.
_SET_HEADER = re.compile(r"(data|sub)? ?set|usage|phase")
#: What a header may say around a split's name, as in is_test and use_in_training.
_FLAG_WORDS = {"is", "in", "for", "use", "used", "flag", "sample", "row"}
#: A column that marks a split has no more distinct values than this, with a typo or two.
_MOST_VALUES = 4


def split_column(columns: list[Column]) -> Column | None:
    """The column that gives each row's split, if there is one."""
    candidates = [column for column in columns if _gives_splits(column)]
    candidates = preferring(candidates, lambda column: column.is_called("split"))
    if len(candidates) > 1:
        raise InputError(
            f"the splits could be in the columns {headers_of(candidates)}; give the right one the "
            "header split."
        )
    return candidates[0] if candidates else None


def _gives_splits(column: Column) -> bool:
    """Whether a column gives splits. A clear header decides, and otherwise the cells must."""
    if not column.values or column.is_called("label"):
        return False
    if column.header_matches(SPLIT_HEADER):
        return True
    kinds = split_kinds(column.values, any_words=True)
    if column.header_matches(_SET_HEADER):
        is_numbered_set = column.is_numeric and "set" in column.header.lower()
        return bool(kinds) or is_numbered_set
    is_mostly_splits = len(kinds) > len(column.values) / 2
    # Cells such as bullet_train and test_tube alone are more likely to be classes.
    has_a_plain_name = bool(split_kinds(column.values))
    return is_mostly_splits and has_training_and_held_out(kinds) and has_a_plain_name


def check_no_split_is_ignored(unused: list[Column]) -> None:
    """Refuse an unused column such as is_test, whose test pictures would be trained on."""
    for column in unused:
        subject = " ".join(word for word in words_of(column.header) if word not in _FLAG_WORDS)
        has_few_values = len(column.values) <= _MOST_VALUES
        kinds = split_kinds([subject, *column.values])
        if (has_few_values and kinds) or has_training_and_held_out(kinds):
            raise InputError(
                f"the column {column.header} seems to mark a split; write train, val or test for "
                "each row in a column called split."
            )
