"""Checking the arguments of a public function, and spelling its call out for a report."""

import os
from pathlib import Path

from bovw.support.errors import InputError
from bovw.support.parameters import Parameter

_LARGEST = 2**31

# The command line's options have these limits too.
MOST_SPLITS = 1000
THRESHOLD = Parameter(0.0, "a probability", low=0, high=1)


def whole_number(name: str, value: object, low: int, high: int = _LARGEST) -> int:
    """The value as an int, or an InputError unless it is a whole number in this range."""
    return Parameter(low, name, low, high).check(name, value)


def whole_or_none(name: str, value: object, low: int) -> int | None:
    """The value as an int of at least `low`, unless it is None."""
    return None if value is None else whole_number(name, value, low)


def as_path(name: str, value: object) -> Path:
    """The value as a path, in which ~ is the home folder."""
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} must be a path, not a {type(value).__name__}.")
    return Path(value).expanduser()


def call_in_words(function: str, first: object, **keywords: object) -> str:
    """A call as it would be typed, without the keywords that are None or False."""
    arguments = [] if first is None else [repr(str(first))]
    for name, value in keywords.items():
        if value is not None and value is not False:
            arguments.append(f"{name}={value!r}")
    return f"{function}({', '.join(arguments)})"
