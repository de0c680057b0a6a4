"""Finding a data set's splits by their names, in class folders, tables and annotations alike.

A *split* is a part of a data set. It has a *name*, such as Training_set, and a *kind*: TRAIN,
VALIDATION or TEST. The last two are *held out* of training. docs/labels.md lists the names.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from bovw.data.names import words_of
from bovw.support.errors import InputError
from bovw.support.text import listed

#: The names of the folders on the way down from a root: ("cat", "train") for root/cat/train.
#: A cell in a table's column of splits is a route of one name.
type Route = tuple[str, ...]

TRAIN = "train"
VALIDATION = "val"
TEST = "test"
#: The kinds of split that serve each purpose, best first.
_KINDS_FOR_PURPOSE = {TRAIN: [TRAIN], TEST: [TEST, VALIDATION]}

#: A word that names a split. The name of the regex group that matches is the split's kind.
_SPLIT_WORD = re.compile(
    r"(?:(?P<train>train(?:ing|val)?|trn)|(?P<val>val(?:id|idation|idate)?|dev)"
    r"|(?P<test>test(?:ing)?|tst|eval(?:uation)?|holdout))(?:set|data|dataset|images|imgs)?"
)
#: Words that change nothing in a split's name, so that training_set counts just as train does.
_FILLER = re.compile(
    r"(data)?sets?|data|ima?ge?s?|pictures|photos|files|split|dir|folder|seg|(un)?labell?ed|\w"
    r"|public|private"
)


def may_be_a_class(name: str) -> bool:
    """Whether a split's name is an everyday word too: a train is a vehicle, a ticket is valid."""
    return name.lower() in ("train", "valid")


def _without_valid_beside_invalid(names: list[str]) -> list[str]:
    """The names that could be splits. Beside "invalid", "valid" is surely a class."""
    if any(name.lower() == "invalid" for name in names):
        return [name for name in names if name.lower() != "valid"]
    return names


class _ParsedName(NamedTuple):
    """A name taken apart: Flowers_train_set has the kind TRAIN and the other word "flowers"."""

    kind: str | None
    other_words: tuple[str, ...]


def _parse(name: str) -> _ParsedName:
    kinds = []
    other_words = []
    name = re.sub(r"(?i)h[oe]ld[\W_]?out", "holdout", name)  # held_out and hold-out are one word
    for word in words_of(name):
        if match := _SPLIT_WORD.fullmatch(word):
            kinds.append(match.lastgroup)
        elif not _FILLER.fullmatch(word):
            other_words.append(word)
    if not kinds or (TRAIN in kinds and TEST in kinds):  # train_test_split holds both
        return _ParsedName(None, tuple(other_words))
    return _ParsedName(kinds[0], tuple(other_words))


def split_kinds(names: Iterable[str], any_words: bool = False) -> dict[str, str]:
    """The kind of each name that is a split's, among the names of sibling folders or files.

    A name with other words, such as test_tube, counts only beside a split of another kind that has
    the same other words. With `any_words` it always counts.

    >>> split_kinds(["seg_train", "test1", "notes", "test_tube"])
    {'seg_train': 'train', 'test1': 'test'}
    >>> split_kinds(["instances_train2017", "instances_val2017"])
    {'instances_train2017': 'train', 'instances_val2017': 'val'}
    """
    parsed = {name: _parse(name) for name in _without_valid_beside_invalid(list(names))}
    # How many kinds of split share the same other words: 2 for cars_train and cars_test.
    kinds_with_words = Counter(words for kind, words in set(parsed.values()) if kind)
    kinds = {}
    for name, (kind, other_words) in parsed.items():
        if kind and (any_words or not other_words or kinds_with_words[other_words] > 1):
            kinds[name] = kind
    return kinds


def kind_of_split(name: str, any_words: bool = False) -> str | None:
    """The kind of split that one name stands for by itself, or None if it is no split's name."""
    return split_kinds([name], any_words).get(name)


@dataclass(frozen=True)
class SplitRoutes:
    """The splits of a data set, and the routes to their folders."""

    #: TRAIN, VALIDATION or TEST, by the split's name.
    kinds: dict[str, str] = field(default_factory=dict)
    #: The split's name, by the route to each of its folders. With CLASS/SPLIT it has several.
    routes: dict[Route, str] = field(default_factory=dict)

    def of(self, route: Route) -> str:
        """The name of the split that a route passes through, or "" if there is none."""
        for length in range(1, len(route) + 1):
            if route[:length] in self.routes:
                return self.routes[route[:length]]
        return ""


def find_splits(routes: Iterable[Route], any_words: bool = False) -> SplitRoutes:
    """Find the first name of a split on each route. Names that differ only in case are one split.

    >>> splits = find_splits([("cat", "Train"), ("cat", "test"), ("dog", "train", "old")])
    >>> splits.kinds, splits.of(("dog", "train", "old"))
    ({'Train': 'train', 'test': 'test'}, 'Train')
    """
    tree: dict[Route, set[str]] = {}  # the names of the folders in each folder
    for route in routes:
        for depth, name in enumerate(route):
            tree.setdefault(route[:depth], set()).add(name)
    splits = SplitRoutes()
    spellings: dict[str, str] = {}
    for parent in sorted(tree):  # a folder comes before those inside it
        if splits.of(parent):
            continue
        for name, kind in _splits_in(parent, tree, any_words).items():
            spelling = spellings.setdefault(name.casefold(), name)
            splits.kinds[spelling] = kind
            splits.routes[*parent, name] = spelling
    return splits


@dataclass(frozen=True)
class SplitFolders:
    """The splits that the folders of some files stand for."""

    #: TRAIN, VALIDATION or TEST, by the split's name.
    kinds: dict[str, str]
    _split_of_folder: dict[Path, str]

    def of(self, file: Path) -> str:
        """The name of the split that holds one of the files, or "" if none does."""
        return self._split_of_folder.get(file.parent, "")

    def kind_of(self, file: Path) -> str | None:
        """The kind of the split that holds one of the files, or None if none does."""
        return self.kinds.get(self.of(file))


def split_folders(root: Path, files: Iterable[Path]) -> SplitFolders:
    """Find the splits among the folders of some files below `root`."""
    folders = {file.parent for file in files}
    full_routes = {folder: Path(os.path.abspath(folder)).parts for folder in folders}
    root_depth = len(Path(os.path.abspath(root)).parts)
    shared_depth = len(shared_start(full_routes.values()))
    # Splits are first looked for below the folder that all the files share, and then from the root.
    # So test/train and test/val are two splits, and not parts of one split called test.
    for depth in (max(shared_depth, root_depth), root_depth):
        routes = {folder: route[depth:] for folder, route in full_routes.items()}
        splits = find_splits(routes.values())
        if splits.kinds:
            break
    split_of_folder = {folder: splits.of(route) for folder, route in routes.items()}
    return SplitFolders(splits.kinds, split_of_folder)


def _splits_in(parent: Route, tree: Mapping[Route, set[str]], any_words: bool) -> dict[str, str]:
    """The splits among the folders in `parent`, each with its kind."""
    inside = {name: tree.get((*parent, name), set()) for name in sorted(tree[parent])}
    kinds = split_kinds(inside, any_words)
    plain_kinds = set(kinds.values())
    for name, kind in _splits_by_contents(inside).items():
        if kind not in plain_kinds:  # beside train/, train_augmented/ is not taken as a split
            kinds[name] = kind
    if has_training_and_held_out(kinds):
        return kinds
    # A folder train/ that holds its own train/ and test/ is no split, but a class of vehicles.
    return {name: kind for name, kind in kinds.items() if not _are_splits(inside[name])}


def _splits_by_contents(inside: Mapping[str, set[str]]) -> dict[str, str]:
    """The kind of each folder that its subfolders show to be a split, though its name is unusual.

    train_augmented/ is a split if it holds cat/ and dog/, and test/ holds cat/ and dog/ too.
    `inside` has the names of each folder's subfolders.
    """
    kinds = split_kinds((name for name in inside if len(inside[name]) > 1), any_words=True)
    found = {}
    for name, other in permutations(kinds, 2):
        shared = inside[name] & inside[other]
        if kinds[name] == kinds[other] or len(shared) < 2 or _are_splits(shared):
            continue
        # If car/ has the same subfolders too, then bullet_train/ and test_tube/ are only classes.
        if not any(shared <= inside[plain] for plain in inside if plain not in kinds):
            found[name] = kinds[name]
    return found


def _are_splits(names: set[str]) -> bool:
    return has_training_and_held_out(split_kinds(names))


def shared_start(routes: Iterable[Route]) -> Route:
    """The names with which all the routes begin."""
    shared = []
    for names in zip(*routes, strict=False):
        if len(set(names)) > 1:
            break
        shared.append(names[0])
    return tuple(shared)


def passes_through(route: Route, folder: Route) -> bool:
    """Whether a route leads to a folder, or on below it."""
    return route[: len(folder)] == folder


def has_training_and_held_out(kinds: Mapping[str, str]) -> bool:
    """Whether there is a training split, and a test or validation split too."""
    return TRAIN in kinds.values() and len(set(kinds.values())) > 1


def choose_split(kinds: Mapping[str, str], purpose: str, wanted: str | None = None) -> str:
    """The name of the split that is `wanted`, by name or kind, or else of one for the `purpose`.

    TRAIN takes the training split. TEST takes the test split, or else the validation split.
    """
    if wanted:
        for name in kinds:
            if name.casefold() == wanted.casefold():
                return name
    acceptable = [_parse(wanted).kind] if wanted else _KINDS_FOR_PURPOSE[purpose]
    for kind in acceptable:
        found = [name for name in kinds if kinds[name] == kind]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f"{listed(found)} are all {kind} splits; choose one with --split.")
    raise InputError(
        f"There is no {wanted or purpose} split, only {listed(list(kinds), 20)}; choose one with "
        "--split."
    )
