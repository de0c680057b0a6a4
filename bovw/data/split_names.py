"""Telling a data set's splits by their names, for class folders and annotated scenes alike."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from bovw.support.errors import InputError
from bovw.support.text import listed

TRAIN, VALIDATION, TEST = "train", "val", "test"
#: The kinds of split that serve each purpose, best first.
_SERVING = {TRAIN: [TRAIN], TEST: [TEST, VALIDATION]}

_SPLIT_WORD = re.compile(
    r"(?:(?P<train>train(?:ing|val)?)|(?P<val>val(?:id|idation|idate)?|dev)"
    r"|(?P<test>test(?:ing)?|eval(?:uation)?|holdout))(?:set|data|dataset|images|imgs)?"
)
_FILLER = re.compile(
    r"(data)?sets?|data|ima?ge?s?|pictures|photos|files|split|dir|folder|seg|(un)?labell?ed|\w"
)


def _parse(name: str) -> tuple[str | None, tuple[str, ...]]:
    """The kind of split that a name speaks of, and its other words that mean something."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    matches = [_SPLIT_WORD.fullmatch(word) for word in words]
    kinds = [match.lastgroup for match in matches if match]
    others = [w for w, m in zip(words, matches, strict=True) if not m and not _FILLER.fullmatch(w)]
    return (kinds[0] if kinds else None), tuple(others)


def split_kinds(names: Iterable[str], any_words: bool = False) -> dict[str, str]:
    """Of the names of sibling folders or files, those of splits, each with its kind.

    Without `any_words`, one with other words counts only beside another kind with the same words.

    >>> split_kinds(["seg_train", "test1", "notes", "test_tube"])
    {'seg_train': 'train', 'test1': 'test'}
    >>> split_kinds(["instances_train2017", "instances_val2017"])
    {'instances_train2017': 'train', 'instances_val2017': 'val'}
    """
    parsed = {name: (kind, rest) for name in names for kind, rest in [_parse(name)] if kind}
    kinds_with = Counter(rest for _, rest in set(parsed.values()))
    return {
        name: kind
        for name, (kind, rest) in parsed.items()
        if any_words or not rest or kinds_with[rest] > 1
    }


def choose_split(kinds: Mapping[str, str], purpose: str, wanted: str | None = None) -> str:
    """The name of the split that is `wanted`, by name or kind, or else of one for the `purpose`.

    TRAIN takes the training split. TEST takes the test split, or else the validation split.
    """
    if named := [name for name in kinds if wanted and name.casefold() == wanted.casefold()]:
        return named[0]
    for kind in [_parse(wanted)[0]] if wanted else _SERVING[purpose]:
        found = [name for name in kinds if kinds[name] == kind]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f"{listed(found)} are all {kind} splits; choose one with --split.")
    raise InputError(
        f"There is no {wanted or purpose} split, only {listed(list(kinds), 20)}; choose one with "
        "--split."
    )
