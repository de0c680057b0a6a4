"""Errors and warnings about classes that seem to be something else, and pictures left out."""

import re
from collections.abc import Iterable
from pathlib import Path

from bovw.data.class_folders import Classes, FolderTree
from bovw.data.folders import subfolders
from bovw.data.names import words_of
from bovw.data.split_names import TRAIN, SplitRoutes, kind_of_split, may_be_a_class, split_kinds
from bovw.support.errors import InputError
from bovw.support.text import counted, listed

_FOLD = re.compile(r"(cv|k)?[\W_]?(fold|split)[\W_]?\d+", re.IGNORECASE)


def check_no_folds(classes: Iterable[str]) -> None:
    """Refuse the folds of a cross-validation as classes."""
    folds = [name for name in classes if _FOLD.fullmatch(name)]
    if folds:
        raise InputError(
            f"{listed(folds)} are named as folds, and not as classes. Give one fold's folder, or "
            "sort the pictures by their class; if these are classes, rename them."
        )


def check_no_test_pictures(classes: Classes) -> None:
    """Refuse a class that is the test pictures of others, such as normal_test/ beside normal/."""
    known = {tuple(words_of(name)) for name in classes}
    for name in _named_like_held_out(classes):
        folder = classes[name][0]
        other_words = tuple(word for word in words_of(name) if not kind_of_split(word))
        inside = {tuple(words_of(path.name)) for path in subfolders(folder)}
        # Either normal_test/ lies beside normal/, or my_test/ holds a folder normal/.
        if other_words in known or inside & known:
            raise InputError(
                f"{folder} seems to hold test pictures of the classes beside it; move it out, or "
                "rename it if it is a class."
            )


def _named_like_held_out(classes: Classes) -> list[str]:
    """The classes with a word such as test or val in their name."""
    kinds = split_kinds(classes, any_words=True)
    return [name for name, kind in kinds.items() if kind != TRAIN and not may_be_a_class(name)]


def remarks(tree: FolderTree, splits: SplitRoutes, split: str, classes: Classes) -> list[str]:
    """Warnings for the user about the split that was read: what was left out, or is doubtful."""
    phrases = []
    if strays := _pictures_in_no_class(tree, splits, split, classes):
        where = "class folder of a split" if splits.kinds else "class folder"
        phrases.append(f"left out {counted(len(strays), 'picture')} in no {where}: {_some(strays)}")
    if tree.masks:
        phrases.append(f"left out {counted(len(tree.masks), 'mask')}: {_some(sorted(tree.masks))}")
    if names := _named_like_held_out(classes):
        phrases.append(f"took {listed(names)} as a class, though named like a split")
    shared = _folders_in_every_class(tree, classes)
    if len(shared) > 1:
        phrases.append(
            f"every class has the folders {listed(shared)}; if those are the classes, give one "
            "folder that holds them"
        )
    return phrases


def _pictures_in_no_class(
    tree: FolderTree, splits: SplitRoutes, split: str, classes: Classes
) -> list[Path]:
    """The pictures that lie neither in one of these classes nor in another split."""
    class_folders = {folder for folders in classes.values() for folder in folders}
    strays = []
    for route in tree.routes:
        folder = tree.path(route)
        is_in_another_split = splits.of(route) not in ("", split)
        if not is_in_another_split and class_folders.isdisjoint([folder, *folder.parents]):
            strays += tree.loose_pictures(folder)
    return strays


def _folders_in_every_class(tree: FolderTree, classes: Classes) -> list[str]:
    """The names of the subfolders that all classes have, which may be the real classes."""
    if len(classes) < 2:
        return []
    names_in: dict[Path, set[str]] = {}
    for route in tree.routes:
        if route:
            names_in.setdefault(tree.path(route[:-1]), set()).add(route[-1])
    per_class = [names_in.get(folders[0], set()) for folders in classes.values()]
    shared = set.intersection(*per_class)
    # Numbered folders, such as cam1 and cam2, are no classes.
    return sorted(name for name in shared if not re.search(r"\d", name))


def _some(paths: list[Path]) -> str:
    return listed([str(path) for path in paths], 3)
