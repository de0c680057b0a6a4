"""Matching class names, which folders, annotation tools and people all spell in their own way."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from bovw.support.errors import InputError
from bovw.support.text import listed


def folded(name: str) -> str:
    """A name without its letter case, and with the accents that macOS splits off put back."""
    return unicodedata.normalize("NFC", name).casefold()


@lru_cache(maxsize=4096)
def class_key(name: str, apart: frozenset[str] = frozenset()) -> str:
    """Equal for "Stop sign", " stop_sign" and "stop-sign", but not for "1" and "-1".

    The names in `apart` are equal to no other.
    """
    return name if name in apart else re.sub(r"[\s_-]+", " ", folded(name).strip())


def words_of(name: str) -> list[str]:
    """The words of a name in lower case, without its numbers.

    >>> words_of("PublicTest_2b")
    ['public', 'test', 'b']
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+", spaced.lower())


def spelt_alike(classes: Iterable[str]) -> frozenset[str]:
    """Those of some distinct classes that `class_key` must keep apart, such as A and a."""
    names = set(classes)
    counts = Counter(map(class_key, names))
    return frozenset(name for name in names if counts[class_key(name)] > 1)


def matching(name: str, names: Iterable[str]) -> str | None:
    """The one of `names` that `name` means, or None. The closest spelling wins.

    >>> matching("Stop sign", ["stop_sign", "yield"]), matching("A-B", ["a_b", "a-b"])
    ('stop_sign', 'a-b')
    """
    alike = [other for other in dict.fromkeys(names) if class_key(other) == class_key(name)]
    if name in alike:
        return name
    alike = [other for other in alike if folded(other) == folded(name)] or alike
    if len(alike) > 1:
        raise InputError(f"The class {name!r} could be any of {listed(alike)}; spell it as one.")
    return alike[0] if alike else None
