"""Checking the arguments of a public function, and spelling its call out for a report."""

from bovw.support.parameters import Parameter

_LARGEST = 2**31


def check_whole(name: str, value: object, low: int, high: int = _LARGEST) -> None:
    """Raise InputError unless the value is None or a whole number in this range."""
    if value is not None:
        Parameter(low, name, low, high).check(name, value)


def call_in_words(function: str, first: object, **keywords: object) -> str:
    """A call as it would be typed, without the keywords that are None or False."""
    arguments = [] if first is None else [repr(str(first))]
    for name, value in keywords.items():
        if value is not None and value is not False:
            arguments.append(f"{name}={value!r}")
    return f"{function}({', '.join(arguments)})"
