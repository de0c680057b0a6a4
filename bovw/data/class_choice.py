"""Choosing classes by number or by name, as `--classes` and `class_indices` do."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from numbers import Integral

from bovw.data.names import class_key, matching
from bovw.support.errors import InputError

#: Classes by position (from 1), by name, or as text such as "11-20", "5,6,ant" or "all".
ClassChoice = str | Iterable[int | str]

_NUMBER = re.compile(r"[-+]?\d{1,9}")
_RANGE = re.compile(r"(\d{1,6})\s*[-\u2013]\s*(\d{1,6})")


def choose_classes(names: Sequence[str], choice: ClassChoice, fewest: int = 2) -> list[int]:
    """The positions in `names` (from 0) of the chosen classes, in the order given.

    In `choice`, an integer is a position counted from 1. Numbers in text are positions too, but if
    any of them is the name of a class, as with digits, they are all taken as names.

    >>> choose_classes(["0", "1", "2"], "1,2"), choose_classes(["0", "1", "2"], [1, 2])
    ([1, 2], [0, 1])
    """
    terms = _all_terms(choice, names)

    numbered = {int(name): name for name in names if _NUMBER.fullmatch(name)}
    typed = [int(term) for term in terms if isinstance(term, str) and _NUMBER.fullmatch(term)]
    numbers_are_names = any(number in numbered for number in typed)

    chosen: list[int] = []
    for term in terms:
        if isinstance(term, int):
            position = _by_position(term, names)
        elif term in names or not _NUMBER.fullmatch(term):
            position = _by_name(term, names)
        elif numbers_are_names:
            position = _by_number(int(term), numbered, names)
        else:
            position = _by_position(int(term), names)
        if position in chosen:
            raise InputError(
                f"Class {position + 1} ({names[position]}) is chosen twice; list each class once."
            )
        chosen.append(position)
    if len(chosen) < fewest:
        raise InputError(f"Classifying needs two or more classes, not {len(chosen)}; add another.")
    return chosen


def _all_terms(choice: ClassChoice, names: Sequence[str]) -> list[int | str]:
    """A choice as one term for each class: an integer as it was given, or a piece of text."""
    items = [choice] if isinstance(choice, str | Integral) else list(choice)
    terms: list[int | str] = []
    for item in items:
        if isinstance(item, Integral):
            terms.append(int(item))
        else:
            terms += _terms(str(item).strip(), names)
    return terms


def _terms(text: str, names: Sequence[str]) -> list[str]:
    """The single names and numbers that a list, a range or "all" stands for."""
    if text in names or _NUMBER.fullmatch(text):
        return [text]
    if ends := _RANGE.fullmatch(text):
        first, last = int(ends[1]), int(ends[2])
        if last < first:
            raise InputError(f"The class range {text} runs backwards; write {last}-{first}.")
        return [str(number) for number in range(first, last + 1)]
    if text.lower() == "all":
        return list(names)
    parts = text.split(",") if "," in text else text.split()
    if parts == [text] or matching(text, names):
        return [text]
    terms = []
    for part in parts:
        if part.strip():
            terms += _terms(part.strip(), names)
    return terms


def _by_position(number: int, names: Sequence[str]) -> int:
    if not 1 <= number <= len(names):
        raise InputError(
            f"There is no class {number}; choose from 1 to {len(names)} "
            "(`bovw classes` lists them)."
        )
    return number - 1


def _by_number(number: int, numbered: dict[int, str], names: Sequence[str]) -> int:
    if number not in numbered:
        raise InputError(
            f"There is no class named '{number}'. Another of the numbers is a class's name, so "
            "none is a position; give every class by its name."
        )
    return names.index(numbered[number])


def _by_name(text: str, names: Sequence[str]) -> int:
    if name := matching(text, names):
        return names.index(name)
    keys = [class_key(name) for name in names]
    close = get_close_matches(class_key(text), keys, n=1)
    hint = f"did you mean {names[keys.index(close[0])]}?" if close else "see `bovw classes`."
    raise InputError(f"There is no class named {text!r}; {hint}")
