"""Folders of classes, with or without training and test splits above or below them."""

import re
from pathlib import Path

from bovw.data.folders import CALTECH_FOLDER, loose_pictures, subfolders
from bovw.data.names import class_key, folded
from bovw.data.split_names import TRAIN, split_kinds
from bovw.support.errors import InputError

#: Each class's folder, by its name. Class number i is at position i - 1.
Classes = dict[str, Path]

_BACKGROUND = "background_google"
_ANNOTATIONS = re.compile("annotations?|labels", re.IGNORECASE)
_UNLABELLED = re.compile("pred|unlabel|infer|sample|submi", re.IGNORECASE)


def data_root(data_path: str | Path) -> Path:
    """The folder that holds the classes or the splits, below any that only wrap it."""
    root = Path(data_path).expanduser()
    if not root.is_dir():
        problem = "is not a folder" if root.exists() else "does not exist"
        raise InputError(
            f"The data path {root} {problem}; give a folder with one folder a class, or a CSV."
        )
    if (root / CALTECH_FOLDER).is_dir():
        return root / CALTECH_FOLDER
    inside = subfolders(root)
    inside = [path for path in inside if not _ANNOTATIONS.fullmatch(path.name)]
    if len(inside) == 1 and subfolders(inside[0]) and not loose_pictures(inside[0]):
        only_wraps = folded(inside[0].name) in (folded(root.resolve().name), "images")
        if only_wraps or _splits_above(data_root(inside[0])):
            return data_root(inside[0])
    return root


def class_folders(root: Path) -> Classes:
    """The folders in `root`, taken as classes."""
    return {path.name: path for path in subfolders(root) if path.name.lower() != _BACKGROUND}


def class_splits(root: Path) -> dict[str, Classes]:
    """The classes of each split, whether laid out as split/class or as class/split.

    It is empty if there are no splits. A split of unlabelled pictures has no classes.
    """
    if splits := _splits_above(root):
        above = {split.name: class_folders(data_root(split)) for split in splits}
        known = {class_key(name) for own in above.values() if len(own) > 1 for name in own}
        # One folder that is no other split's class, as in test/unknown, holds unlabelled pictures.
        return {
            split: own if not known or known & set(map(class_key, own)) else {}
            for split, own in above.items()
        }
    below: dict[str, Classes] = {}
    for name, folder in class_folders(root).items():
        parts = [part.name for part in subfolders(folder)]
        if not parts or len(split_kinds(parts)) < len(parts) or loose_pictures(folder):
            return {}
        for part in parts:
            below.setdefault(part, {})[name] = folder / part
    return below if len(set(split_kinds(below).values())) > 1 else {}


def _splits_above(root: Path) -> list[Path]:
    """The folders in `root` that are splits. A class of vehicles may be called train too."""
    folders = class_folders(root)
    kinds = split_kinds(folders)
    others = [name for name in folders if name not in kinds and not _UNLABELLED.search(name)]
    with_classes = [name for name in kinds if subfolders(folders[name])]
    if len(set(kinds.values())) > 1:
        are_splits = bool(with_classes) or (TRAIN in kinds.values() and len(others) < 2)
    else:
        are_splits = bool(with_classes) and not others
    if are_splits:
        return [folders[name] for name in kinds]
    # Whatever else their names say, as PublicTest's does, splits hold the same classes.
    hinted = split_kinds(folders, any_words=True)
    held = [set(class_folders(data_root(folders[name]))) for name in hinted]
    shared = set.intersection(*held) if len(set(hinted.values())) > 1 else set()
    if len(shared) - len(split_kinds(shared)) > 1 and len(hinted) > len(folders) / 2:
        return [folders[name] for name in hinted]
    for name in with_classes:
        inside = {class_key(path.name) for path in subfolders(folders[name])}
        if not inside.isdisjoint(map(class_key, others)):
            raise InputError(
                f"{folders[name]} is a split among class folders; give it alone, or move it out "
                f"of {root}."
            )
    return []
