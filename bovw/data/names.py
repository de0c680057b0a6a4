"""Matching class names, which folders, annotation tools and people all spell in their own way."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from bovw.data.lists import preferring
from bovw.support.errors import InputError
from bovw.support.text import listed


def folded(name: str) -> str:
    """A name in lower case, for comparing. An é that macOS stores as e + accent becomes one é."""
    return unicodedata.normalize("NFC", name).casefold()


def alphabetical(name: str) -> tuple[str, str]:
    """A sort key that ignores letter case, and gives the same order on every system."""
    return folded(name), name


@lru_cache(maxsize=4096)
def class_key(name: str) -> str:
    """The form of a class's name that all of its spellings share.

    >>> class_key("Stop sign"), class_key(" stop_sign"), class_key("stop-sign")
    ('stop sign', 'stop sign', 'stop sign')
    >>> class_key("1") == class_key("-1")
    False
    """
    return re.sub(r"[\s_-]+", " ", folded(name).strip())


def words_of(name: str) -> list[str]:
    """The words of a name in lower case, without its numbers.

    >>> words_of("PublicTest_2b")
    ['public', 'test', 'b']
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+", spaced.lower())


def ambiguous_names(classes: Iterable[str]) -> frozenset[str]:
    """The names, among those of distinct classes, that share a `class_key`, as A and a do."""
    names = set(classes)
    counts = Counter(map(class_key, names))
    return frozenset(name for name in names if counts[class_key(name)] > 1)


@dataclass(frozen=True)
class ClassKeys:
    """The keys by which one data set's class names are compared.

    A name's key is its `class_key`, so different spellings count as one class. The `exact` names
    are their own keys, for a data set in which A and a really are two classes.

    >>> keys = ClassKeys(exact=ambiguous_names(["A", "a", "Stop_sign"]))
    >>> keys.of("A"), keys.of("a"), keys.of("Stop_sign")
    ('A', 'a', 'stop sign')
    """

    exact: frozenset[str] = frozenset()

    def of(self, name: str) -> str:
        """The key of one class name."""
        return name if name in self.exact else class_key(name)


def matching(name: str, names: Iterable[str]) -> str | None:
    """The one of `names` that `name` means, or None. The closest spelling wins.

    >>> matching("Stop sign", ["stop_sign", "yield"]), matching("A-B", ["a_b", "a-b"])
    ('stop_sign', 'a-b')
    """
    alike = [other for other in dict.fromkeys(names) if class_key(other) == class_key(name)]
    if name in alike:
        return name
    alike = preferring(alike, lambda other: folded(other) == folded(name))
    if len(alike) > 1:
        raise InputError(f"The class {name!r} could be any of {listed(alike)}; spell it as one.")
    return alike[0] if alike else None
