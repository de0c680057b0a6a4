"""Folders of classes, with or without training and test splits above or inside them.

docs/labels.md has the rules as a table.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from bovw.data.folders import (
    CALTECH_FOLDER,
    find_pictures,
    is_picture,
    loose_pictures,
    picture_folders,
    subfolders,
)
from bovw.data.masks import find_masks
from bovw.data.names import class_key, folded, words_of
from bovw.data.split_names import (
    TRAIN,
    Route,
    Splits,
    find_splits,
    has_both_purposes,
    passes_through,
    shared_start,
    split_kinds,
)
from bovw.support.errors import InputError
from bovw.support.text import counted, listed

#: The folders of each class, by its name. Class number i is at position i - 1.
type Classes = dict[str, list[Path]]

_BACKGROUND = "background_google"
_ANNOTATIONS = re.compile("annotations?|labels", re.IGNORECASE)
_FOLD = re.compile(r"(cv|k)?[\W_]?(fold|split)[\W_]?\d+", re.IGNORECASE)


@dataclass(frozen=True)
class FolderTree:
    """The folders below a root that hold pictures, and the masks among their files."""

    root: Path
    #: The route to each folder that has pictures other than masks.
    routes: list[Route]
    masks: set[Path]

    @classmethod
    def of(cls, root: Path) -> FolderTree:
        """Look through `root`."""
        folders = picture_folders(root)
        masks = find_masks(root, folders)
        routes = []
        for folder, names in folders.items():
            files = (folder / name for name in names)
            has_pictures = any(file not in masks and is_picture(file) for file in files)
            route = folder.relative_to(root).parts
            if has_pictures and _BACKGROUND not in map(str.lower, route):
                routes.append(route)
        return cls(root, routes, masks)

    def path(self, route: Route) -> Path:
        """The folder at the end of a route."""
        return self.root.joinpath(*route)

    def pictures(self, folder: Path) -> list[Path]:
        """The pictures in and below a folder, without masks."""
        return [path for path in find_pictures(folder) if path not in self.masks]

    def loose_pictures(self, folder: Path) -> list[Path]:
        """The pictures in a folder itself, without masks."""
        return [path for path in loose_pictures(folder) if path not in self.masks]

    def classes_in(self, folder: Path) -> Classes:
        """The folders in `folder` as classes, without those that hold only masks."""
        mask_folders = {mask.parent for mask in self.masks}
        with_masks = mask_folders.union(*(own.parents for own in mask_folders))
        return {
            name: [path]
            for name, path in class_folders(folder).items()
            if path not in with_masks or self.pictures(path)
        }


def data_root(data_path: str | Path) -> Path:
    """The folder below any that only wrap it: `images`, or one with its parent's name."""
    root = Path(data_path).expanduser()
    if not root.is_dir():
        problem = "is not a folder" if root.exists() else "does not exist"
        raise InputError(
            f"The data path {root} {problem}; give a folder with one folder a class, or a CSV."
        )
    if (root / CALTECH_FOLDER).is_dir():
        return root / CALTECH_FOLDER
    inside = [path for path in subfolders(root) if not _ANNOTATIONS.fullmatch(path.name)]
    if len(inside) == 1 and folded(inside[0].name) in (folded(root.resolve().name), "images"):
        (only,) = inside
        if subfolders(only) and not loose_pictures(only):
            return data_root(only)
    return root


def class_folders(root: Path) -> dict[str, Path]:
    """The folders in `root`, taken as classes."""
    return {path.name: path for path in subfolders(root) if path.name.lower() != _BACKGROUND}


def folder_splits(tree: FolderTree) -> Splits:
    """The splits among the folders, if there are any."""
    splits = _uppermost(find_splits(tree.routes))
    if _are_classes(tree, splits):
        return Splits()
    outside = [route for route in tree.routes if route and not splits.of(route)]
    if outside and not has_both_purposes(splits.kinds):
        raise _unclear(tree.path(min(splits.places, key=len)), tree.path(outside[0]))
    return splits


def _uppermost(splits: Splits) -> Splits:
    """Without those of a sample or a second copy that lies beside the real train/ and test/."""
    top = shared_start(place[:-1] for place in splits.places)
    places = {place: name for place, name in splits.places.items() if place[:-1] == top}
    kinds = {name: splits.kinds[name] for name in places.values()}
    return Splits(kinds, places) if has_both_purposes(kinds) else splits


def _are_classes(tree: FolderTree, splits: Splits) -> bool:
    """Whether the only folder named as a split is such as train/ beside bus/."""
    if len(splits.places) != 1:
        return not splits.places
    (place,) = splits.places
    name = place[-1].lower()
    is_at_the_top = len(place) == 1
    may_be_a_class = name == "train" or (name == "valid" and is_at_the_top)
    return may_be_a_class and not subfolders(tree.path(place))


def classes_by_split(tree: FolderTree, splits: Splits) -> dict[str, Classes]:
    """The classes of each split. A split of unlabelled pictures has none."""
    top = shared_start(place[:-1] for place in splits.places)
    for route in tree.routes:
        is_above = passes_through(top, route)
        if not is_above and not passes_through(route, top):
            raise _unclear(tree.path(next(iter(splits.places))), tree.path(route))
    _check_nothing_is_nested(tree, splits)
    if all(place[:-1] == top for place in splits.places):
        return _classes_inside_splits(tree, splits)
    return _classes_around_splits(tree, splits, top)


def _classes_inside_splits(tree: FolderTree, splits: Splits) -> dict[str, Classes]:
    """The classes of each split, where the folders are laid out as SPLIT/CLASS."""
    found: dict[str, Classes] = {split: {} for split in splits.kinds}
    for place, split in splits.places.items():
        for name, folders in tree.classes_in(data_root(tree.path(place))).items():
            found[split].setdefault(name, []).extend(folders)
    training = [split for split, kind in splits.kinds.items() if kind == TRAIN]
    known = {class_key(name) for split in training for name in found[split]}
    for split, classes in found.items():
        # One folder that is none of the classes, as in test/unknown, holds unlabelled pictures.
        if len(known) > 1 and len(classes) == 1 and known.isdisjoint(map(class_key, classes)):
            found[split] = {}
    return found


def _classes_around_splits(tree: FolderTree, splits: Splits, top: Route) -> dict[str, Classes]:
    """The classes of each split, where the folders below `top` are laid out as CLASS/SPLIT."""
    depth = len(top)
    deepest = max(splits.places, key=len)
    divided = {place[depth] for place in splits.places if len(place) > depth + 1}
    for route in tree.routes:
        if len(route) > depth and route[depth] not in divided:
            raise _unclear(tree.path(deepest), tree.path(route))
    found: dict[str, Classes] = {split: {} for split in splits.kinds}
    for place in sorted(splits.places, key=lambda place: [*map(folded, place)]):
        found[splits.places[place]].setdefault(place[depth], []).append(tree.path(place))
    return found


def _check_nothing_is_nested(tree: FolderTree, splits: Splits) -> None:
    """Test pictures in a folder inside the training split would be trained on."""
    for place, split in splits.places.items():
        if splits.kinds[split] != TRAIN:
            continue
        below = [route[len(place) :] for route in tree.routes if passes_through(route, place)]
        inner = find_splits(below)
        if _are_classes(FolderTree(tree.path(place), below, tree.masks), inner):
            continue
        for route, name in inner.places.items():
            if inner.kinds[name] != TRAIN:
                raise InputError(
                    f"{tree.path(place + route)} is named as a split, and lies in the training "
                    "split; move it out, or rename it."
                )


def _unclear(split: Path, other: Path) -> InputError:
    return InputError(
        f"{split} is named as a split, but the pictures in {other} are in no split beside it. "
        "Give the folder of one split, or sort all pictures into splits; if it is no split, "
        "rename it."
    )


def check_no_folds(classes: Iterable[str]) -> None:
    """Refuse the folds of a cross-validation as classes."""
    if folds := [name for name in classes if _FOLD.fullmatch(name)]:
        raise InputError(
            f"{listed(folds)} are named as folds, and not as classes. Give one fold's folder, or "
            "sort the pictures by their class; if these are classes, rename them."
        )


def check_no_test_pictures(classes: Classes) -> None:
    """Refuse a class that is the test pictures of others, such as normal_test/ beside normal/."""
    known = {" ".join(words_of(name)) for name in classes}
    for name in _held_out_names(classes):
        (folder, *_) = classes[name]
        rest = " ".join(word for word in words_of(name) if not split_kinds([word]))
        inside = {" ".join(words_of(path.name)) for path in subfolders(folder)}
        if rest in known or inside & known:
            raise InputError(
                f"{folder} seems to hold test pictures of the classes beside it; move it out, or "
                "rename it if it is a class."
            )


def _held_out_names(classes: Classes) -> list[str]:
    """The classes with a word such as test in their name."""
    kinds = split_kinds(classes, any_words=True)
    return [name for name in kinds if kinds[name] != TRAIN and name.lower() != "valid"]


def remarks(tree: FolderTree, splits: Splits, split: str, classes: Classes) -> list[str]:
    """What was left out in reading these classes of one split, and what is doubtful."""
    found = []
    own = {folder for folders in classes.values() for folder in folders}
    strays = []
    for route in tree.routes:
        folder = tree.path(route)
        if splits.of(route) in ("", split) and own.isdisjoint([folder, *folder.parents]):
            strays += tree.loose_pictures(folder)
    if strays:
        where = "class folder of a split" if splits.kinds else "class folder"
        found.append(f"left out {counted(len(strays), 'picture')} in no {where}: {_some(strays)}")
    if tree.masks:
        found.append(f"left out {counted(len(tree.masks), 'mask')}: {_some(sorted(tree.masks))}")
    if names := _held_out_names(classes):
        found.append(f"took {listed(names)} as a class, though named like a split")
    if shared := _folders_in_every_class(tree, classes):
        found.append(
            f"every class has the folders {listed(shared)}; if those are the classes, give one "
            "folder that holds them"
        )
    return found


def _folders_in_every_class(tree: FolderTree, classes: Classes) -> list[str]:
    """Their names, if there are several: the classes may lie one level further down."""
    inside: dict[Path, set[str]] = {}
    for route in filter(None, tree.routes):
        inside.setdefault(tree.path(route[:-1]), set()).add(route[-1])
    each = [inside.get(folders[0], set()) for folders in classes.values()]
    shared = set.intersection(*each) if len(each) > 1 else set()
    words = [name for name in shared if not re.search(r"\d", name)]  # cam1 and cam2 are no classes
    return sorted(words) if len(words) > 1 else []


def _some(paths: list[Path]) -> str:
    return listed([str(path) for path in paths], 3)
