"""Finding the training and test splits among class folders, and the classes of each split.

Two layouts are read:

    SPLIT/CLASS     train/cat, train/dog, test/cat, test/dog
    CLASS/SPLIT     cat/train, cat/test, dog/train, dog/test

Anything between the two is an error, since a wrong guess would train on test pictures.
docs/labels.md has the rules as a table.

A *route* is a folder's path below the root as a tuple, such as ("train", "cat"). A *held-out* split
is a test or validation split. `split_names.py` decides which names are those of splits.
"""

from pathlib import Path

from bovw.data.class_folders import Classes, FolderTree, data_root
from bovw.data.folders import subfolders
from bovw.data.names import class_key, folded
from bovw.data.split_names import (
    TRAIN,
    Route,
    SplitRoutes,
    find_splits,
    has_training_and_held_out,
    may_be_a_class,
    passes_through,
    shared_start,
)
from bovw.support.errors import InputError


def folder_splits(tree: FolderTree) -> SplitRoutes:
    """The splits among a tree's folders. The result is empty if the folders are only classes."""
    splits = _uppermost(find_splits(tree.routes))
    if not splits.routes or _is_really_a_class(tree.root, splits):
        return SplitRoutes()
    # Beside both train/ and test/, a folder such as extra/ can safely be left out. Beside test/
    # alone, extra/ might hold the training pictures, so the user must say what it is.
    outside = [route for route in tree.routes if route and not splits.of(route)]
    if outside and not has_training_and_held_out(splits.kinds):
        raise _unclear(tree.path(min(splits.routes, key=len)), tree.path(outside[0]))
    return splits


def _shared_parent(splits: SplitRoutes) -> Route:
    """The route to the deepest folder that holds every split."""
    return shared_start(route[:-1] for route in splits.routes)


def _uppermost(splits: SplitRoutes) -> SplitRoutes:
    """Only the splits nearest the root, if they include both a training and a held-out split.

    So sample/train is ignored beside the real train/ and test/.
    """
    top = _shared_parent(splits)
    routes = {route: name for route, name in splits.routes.items() if route[:-1] == top}
    kinds = {name: splits.kinds[name] for name in routes.values()}
    return SplitRoutes(kinds, routes) if has_training_and_held_out(kinds) else splits


def _is_really_a_class(root: Path, splits: SplitRoutes) -> bool:
    """Whether the only folder that is named as a split is a class, as train/ is beside bus/."""
    if len(splits.routes) != 1:
        return False
    ((route, name),) = splits.routes.items()
    # cat/valid must stay a split, or its pictures would be trained on as a part of the class cat.
    if len(route) > 1 and splits.kinds[name] != TRAIN:
        return False
    return may_be_a_class(name) and not subfolders(root.joinpath(*route))


def classes_by_split(tree: FolderTree, splits: SplitRoutes) -> dict[str, Classes]:
    """The classes of each split. A split of unlabelled pictures has none."""
    top = _shared_parent(splits)
    for route in tree.routes:
        is_above_top = passes_through(top, route)
        is_below_top = passes_through(route, top)
        if not is_above_top and not is_below_top:
            first_split = next(iter(splits.routes))
            raise _unclear(tree.path(first_split), tree.path(route))
    for route, name in splits.routes.items():
        if splits.kinds[name] == TRAIN:
            _check_no_held_out_split_inside(tree, route)
    if all(route[:-1] == top for route in splits.routes):
        return _classes_inside_splits(tree, splits)
    return _classes_around_splits(tree, splits, class_depth=len(top))


def _classes_inside_splits(tree: FolderTree, splits: SplitRoutes) -> dict[str, Classes]:
    """The classes of each split, where the folders are laid out as SPLIT/CLASS."""
    by_split: dict[str, Classes] = {split: {} for split in splits.kinds}
    for route, split in splits.routes.items():
        for name, folders in tree.classes_in(data_root(tree.path(route))).items():
            by_split[split].setdefault(name, []).extend(folders)

    trained: set[str] = set()
    for split, kind in splits.kinds.items():
        if kind == TRAIN:
            trained.update(map(class_key, by_split[split]))
    for split, classes in by_split.items():
        # If a split's only folder is no training class, as in test/unknown, it has no labels.
        has_no_trained_class = trained.isdisjoint(map(class_key, classes))
        if len(trained) > 1 and len(classes) == 1 and has_no_trained_class:
            by_split[split] = {}
    return by_split


def _classes_around_splits(
    tree: FolderTree, splits: SplitRoutes, class_depth: int
) -> dict[str, Classes]:
    """The classes of each split, where the folders are laid out as CLASS/SPLIT.

    `class_depth` is the position of the class's name in a route.
    """
    # Every class must have a split's folder inside it.
    with_splits = {route[class_depth] for route in splits.routes if len(route) > class_depth + 1}
    for route in tree.routes:
        if len(route) > class_depth and route[class_depth] not in with_splits:
            raise _unclear(tree.path(max(splits.routes, key=len)), tree.path(route))

    by_split: dict[str, Classes] = {split: {} for split in splits.kinds}
    for route in sorted(splits.routes, key=lambda route: [folded(name) for name in route]):
        classes = by_split[splits.routes[route]]
        classes.setdefault(route[class_depth], []).append(tree.path(route))
    return by_split


def _check_no_held_out_split_inside(tree: FolderTree, training: Route) -> None:
    """Refuse test pictures inside a training split's folder, where they would be trained on."""
    below = [route[len(training) :] for route in tree.routes if passes_through(route, training)]
    inner = find_splits(below)
    if _is_really_a_class(tree.path(training), inner):
        return
    for route, name in inner.routes.items():
        if inner.kinds[name] != TRAIN:
            raise InputError(
                f"{tree.path(training + route)} is named as a split, and lies in the training "
                "split; move it out, or rename it."
            )


def _unclear(split: Path, other: Path) -> InputError:
    return InputError(
        f"{split} is named as a split, but the pictures in {other} are in no split beside it. "
        "Give the folder of one split, or sort all pictures into splits; if it is no split, "
        "rename it."
    )
