"""Finding a data set's splits by their names, in class folders, tables and annotations alike."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import permutations, takewhile
from pathlib import Path

from bovw.data.names import words_of
from bovw.support.errors import InputError
from bovw.support.text import listed

#: The names that lead to some pictures: the folders below a root, or one cell of a table.
type Route = tuple[str, ...]

TRAIN, VALIDATION, TEST = "train", "val", "test"
#: The kinds of split that serve each purpose, best first.
_SERVING = {TRAIN: [TRAIN], TEST: [TEST, VALIDATION]}

_SPLIT_WORD = re.compile(
    r"(?:(?P<train>train(?:ing|val)?|trn)|(?P<val>val(?:id|idation|idate)?|dev)"
    r"|(?P<test>test(?:ing)?|tst|eval(?:uation)?|holdout))(?:set|data|dataset|images|imgs)?"
)
_FILLER = re.compile(
    r"(data)?sets?|data|ima?ge?s?|pictures|photos|files|split|dir|folder|seg|(un)?labell?ed|\w"
    r"|public|private"
)


def _parse(name: str) -> tuple[str | None, tuple[str, ...]]:
    """The kind of split that a name speaks of, and its other words that mean something."""
    words = words_of(re.sub(r"(?i)h[oe]ld[\W_]?out", "holdout", name))
    matches = [_SPLIT_WORD.fullmatch(word) for word in words]
    kinds = [match.lastgroup for match in matches if match]
    others = [w for w, m in zip(words, matches, strict=True) if not m and not _FILLER.fullmatch(w)]
    if not kinds or {TRAIN, TEST} <= set(kinds):  # train_test_split holds both
        return None, tuple(others)
    return kinds[0], tuple(others)


def split_kinds(names: Iterable[str], any_words: bool = False) -> dict[str, str]:
    """Of the names of sibling folders or files, those of splits, each with its kind.

    Without `any_words`, one with other words counts only beside another kind with the same words.

    >>> split_kinds(["seg_train", "test1", "notes", "test_tube"])
    {'seg_train': 'train', 'test1': 'test'}
    >>> split_kinds(["instances_train2017", "instances_val2017"])
    {'instances_train2017': 'train', 'instances_val2017': 'val'}
    """
    names = list(names)
    if any(name.lower() == "invalid" for name in names):
        names = [name for name in names if name.lower() != "valid"]
    parsed = {name: (kind, rest) for name in names for kind, rest in [_parse(name)] if kind}
    kinds_with = Counter(rest for _, rest in set(parsed.values()))
    return {
        name: kind
        for name, (kind, rest) in parsed.items()
        if any_words or not rest or kinds_with[rest] > 1
    }


@dataclass(frozen=True)
class Splits:
    """The splits of a data set, and where they lie."""

    #: TRAIN, VALIDATION or TEST, by the split's name.
    kinds: dict[str, str] = field(default_factory=dict)
    #: The split's name, by each route that ends in it.
    places: dict[Route, str] = field(default_factory=dict)

    def of(self, route: Route) -> str:
        """The name of the split that a route passes through, or "" if there is none."""
        for length in range(1, len(route) + 1):
            if route[:length] in self.places:
                return self.places[route[:length]]
        return ""


def find_splits(routes: Iterable[Route], any_words: bool = False) -> Splits:
    """Find the first name of a split on each route. Names that differ only in case are one split.

    >>> splits = find_splits([("cat", "Train"), ("cat", "test"), ("dog", "train", "old")])
    >>> splits.kinds, splits.of(("dog", "train", "old"))
    ({'Train': 'train', 'test': 'test'}, 'Train')
    """
    tree: dict[Route, set[str]] = {}
    for route in routes:
        for depth, name in enumerate(route):
            tree.setdefault(route[:depth], set()).add(name)
    splits = Splits()
    spellings: dict[str, str] = {}
    for parent in sorted(tree):  # a folder comes before those inside it
        if splits.of(parent):
            continue
        for name, kind in _splits_in(parent, tree, any_words).items():
            spelling = spellings.setdefault(name.casefold(), name)
            splits.kinds[spelling] = kind
            splits.places[*parent, name] = spelling
    return splits


@dataclass(frozen=True)
class SplitFolders:
    """The splits that the folders of some files stand for."""

    #: TRAIN, VALIDATION or TEST, by the split's name.
    kinds: dict[str, str]
    _split_of_folder: dict[Path, str]

    def of(self, file: Path) -> str:
        """The split that holds one of the files, or "" if none does."""
        return self._split_of_folder.get(file.parent, "")

    def kind_of(self, file: Path) -> str | None:
        """The kind of that split."""
        return self.kinds.get(self.of(file))


def split_folders(root: Path, files: Iterable[Path]) -> SplitFolders:
    """Find the splits among the folders of some files below `root`."""
    folders = {file.parent for file in files}
    whole = {folder: Path(os.path.abspath(folder)).parts for folder in folders}
    root_depth = len(Path(os.path.abspath(root)).parts)
    shared_depth = len(shared_start(whole.values()))
    # A folder around everything is a split only if there are none inside it.
    for depth in (max(shared_depth, root_depth), root_depth):
        splits = find_splits(parts[depth:] for parts in whole.values())
        if splits.kinds:
            break
    return SplitFolders(splits.kinds, {f: splits.of(parts[depth:]) for f, parts in whole.items()})


def _splits_in(parent: Route, tree: Mapping[Route, set[str]], any_words: bool) -> dict[str, str]:
    """The splits among the folders in `parent`, each with its kind."""
    inside = {name: tree.get((*parent, name), set()) for name in sorted(tree[parent])}
    kinds = split_kinds(inside, any_words)
    plain_kinds = set(kinds.values())
    for name, kind in _splits_by_contents(inside).items():
        if kind not in plain_kinds:  # train/ comes before train_augmented/
            kinds[name] = kind
    if has_both_purposes(kinds):
        return kinds
    # The vehicles in train/ may have a train/ and a test/ of their own.
    return {name: kind for name, kind in kinds.items() if not _are_splits(inside[name])}


def _splits_by_contents(inside: Mapping[str, set[str]]) -> dict[str, str]:
    """Folders such as train_augmented/, which hold the same folders as a split of another kind."""
    kinds = split_kinds((name for name in inside if len(inside[name]) > 1), any_words=True)
    found = {}
    for name, other in permutations(kinds, 2):
        shared = inside[name] & inside[other]
        if kinds[name] == kinds[other] or len(shared) < 2 or _are_splits(shared):
            continue
        # If car/ holds them too, bullet_train/ and test_tube/ are classes like it.
        if not any(shared <= inside[plain] for plain in inside if plain not in kinds):
            found[name] = kinds[name]
    return found


def _are_splits(names: set[str]) -> bool:
    return has_both_purposes(split_kinds(names))


def shared_start(routes: Iterable[Route]) -> Route:
    """The names with which all the routes begin."""
    levels = takewhile(lambda names: len(set(names)) == 1, zip(*routes, strict=False))
    return tuple(names[0] for names in levels)


def passes_through(route: Route, folder: Route) -> bool:
    """Whether a route leads to a folder, or on below it."""
    return route[: len(folder)] == folder


def has_both_purposes(kinds: Mapping[str, str]) -> bool:
    """Whether there is a training split, and a test or validation split too."""
    return TRAIN in kinds.values() and len(set(kinds.values())) > 1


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
