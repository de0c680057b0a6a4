"""Named classes of pictures, from folders, a table of labels or scikit-learn's digits."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy from sklearn.datasets import load_digits

from bovw.data.class_choice import ClassChoice, choose_classes
from bovw.data.class_folders import (
    FolderTree,
    check_no_folds,
    check_no_test_pictures,
    classes_by_split,
    data_root,
    folder_splits,
    remarks,
)
from bovw.data.names import folded, matching
from bovw.data.pictures import Source
from bovw.data.split_names import TRAIN, choose_split
from bovw.support.errors import InputError, naming
from bovw.support.text import counted, listed
lazy from bovw.data.label_table import read_labels

FOLD_1 = range(1, 11)
FOLD_2 = range(11, 21)

_DIGIT_NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


class Picture(NamedTuple):
    """A picture, what it is called in output, and its class."""

    name: str
    source: Source
    label: str


@dataclass(frozen=True)
class Dataset:
    """Class names in their numbered order. A class's pictures are listed only when asked for."""

    title: str
    classes: list[str]
    list_class: Callable[[str], list[Picture]]
    has_folds: bool = False
    #: The split that this is, and the kind of each split that has classes.
    split: str | None = None
    splits: dict[str, str] = field(default_factory=dict)
    #: The folder or table that was read, with its split and columns, in words.
    origin: str = "the demo"
    #: What was left out, and what is doubtful, as phrases.
    remarks: list[str] = field(default_factory=list)
    #: The folder or table that the user named, from which another split can be read.
    path: Path | None = None

    @property
    def has_test_split(self) -> bool:
        """Whether a test or validation split lies beside this one."""
        return any(kind != TRAIN for kind in self.splits.values())

    def label_of(self, folder: str, classes: list[str]) -> str | None:
        """Which of a model's `classes` one of the class folders holds, if any."""
        label = matching(folder, classes)
        # Beside a folder a-b, the folder a_b is another class, even if the model lacks it.
        if label and folded(label) != folded(folder):
            return None if folded(label) in map(folded, self.classes) else label
        return label

    def relabelled(self, classes: list[str]) -> dict[str, list[Picture]]:
        """The pictures of each folder that is one of `classes`, under that spelling."""
        found: dict[str, list[Picture]] = {}
        for folder in self.classes:
            if label := self.label_of(folder, classes):
                own = [picture._replace(label=label) for picture in self.list_class(folder)]
                found.setdefault(label, []).extend(own)
        return found

    def select(self, choice: ClassChoice, fewest: int = 2) -> dict[str, list[Picture]]:
        """The pictures of each chosen class, in the order given."""
        names = [self.classes[place] for place in choose_classes(self.classes, choice, fewest)]
        selection = {name: self.list_class(name) for name in names}
        for name, pictures in selection.items():
            if not pictures:
                raise InputError(f"Class {name} has no pictures; add some or leave the class out.")
        return selection


def from_folders(
    data_path: str | Path,
    purpose: str = TRAIN,
    split: str | None = None,
    may_be_one_class: bool = False,
    known: Collection[str] = (),
) -> Dataset:
    """The data set with one folder a class. Of several splits, `split` or one for the `purpose`.

    A CSV of labels will do too, and if it `may_be_one_class`, a folder of pictures alone.
    The `known` classes of a model are taken from a table as they stand.
    """
    if is_label_table(table := Path(data_path).expanduser()):
        return _from_table(table, purpose, split, known)
    tree = FolderTree.of(data_root(data_path))
    root = tree.root
    splits = folder_splits(tree)
    if splits.kinds:
        by_split = classes_by_split(tree, splits)
        kinds = {name: kind for name, kind in splits.kinds.items() if by_split[name]}
        if not kinds:
            raise InputError(
                f"The folders {listed(list(splits.kinds))} of {root} are splits, and have no class "
                "folders; put each class's pictures in a folder there, or give a CSV of labels."
            )
        unlabelled = [
            f"the split {name} has no class folders, so it needs a CSV of labels"
            for name in splits.kinds
            if name not in kinds
        ]
        with naming("; ".join([str(root), *unlabelled])):
            chosen = choose_split(kinds, purpose, split)
        classes = by_split[chosen]
    elif split:
        raise InputError(f"{root} has no training and test splits; drop --split.")
    else:
        kinds, chosen, unlabelled = {}, "", []
        classes = tree.classes_in(root)

    title = root.resolve().name
    if not classes and may_be_one_class and tree.routes:
        classes = {title: [root]}
    elif not classes:
        raise InputError(
            f"{root} has no class folders; put each class's pictures in a folder, or give a CSV "
            "of labels."
        )
    else:
        check_no_folds(classes)
        check_no_test_pictures(classes)

    def list_class(name: str) -> list[Picture]:
        paths = [path for folder in classes[name] for path in tree.pictures(folder)]
        return [Picture(str(path), path, name) for path in paths]

    names = list(classes)
    has_folds = names[:20:10] == ["accordion", "brontosaurus"] and names[19:20] == ["chandelier"]
    return Dataset(
        title="Caltech101" if has_folds and len(names) == 101 else title,
        classes=names,
        list_class=list_class,
        has_folds=has_folds,
        split=chosen or None,
        splits=kinds,
        origin=_origin(root, chosen),
        path=Path(data_path).expanduser(),
        remarks=unlabelled + remarks(tree, splits, chosen, classes),
    )


def _origin(path: Path, split: str) -> str:
    return f"the split {split} of {path}" if split else str(path)


def is_label_table(path: Path) -> bool:
    """Whether a data path names a table, and no folder."""
    return path.suffix.lower() in (".csv", ".tsv") and not path.is_dir()


def _from_table(path: Path, purpose: str, split: str | None, known: Collection[str]) -> Dataset:
    table = read_labels(path, known)
    if split and not table.splits:
        raise InputError(f"{path} has no column of splits; drop --split.")
    with naming(path):
        chosen = choose_split(table.splits, purpose, split) if table.splits else ""
    classes: dict[str, list[Picture]] = {}
    for row in table.rows:
        if row.split == chosen:
            classes.setdefault(row.label, []).append(Picture(str(row.path), row.path, row.label))
    with naming(path):
        check_no_folds(name for name in classes if name not in known)
    strays = [row.path for row in table.rows if table.splits and not row.split]
    left_out = f"left out {counted(len(strays), 'picture')} in no split's folder"
    return Dataset(
        title=path.name,
        classes=sorted(classes, key=lambda name: (folded(name), name)),
        list_class=classes.__getitem__,
        split=chosen or None,
        splits=table.splits,
        origin=f"{_origin(path, chosen)} ({table.reading})",
        path=path,
        remarks=[f"{left_out}, such as {strays[0]}"] if strays else [],
    )


def demo_digits() -> Dataset:
    """The 8 × 8 handwritten digits (Alpaydin and Kaynak) in scikit-learn, dark on white."""
    digits = load_digits()
    images = np.rint(255 - digits.images * 255 / 16).astype(np.uint8)

    def list_class(name: str) -> list[Picture]:
        rows = np.flatnonzero(digits.target == _DIGIT_NAMES.index(name))
        return [Picture(f"{name}/digit_{row:04}", images[row], name) for row in rows]

    return Dataset("scikit-learn's handwritten digits (demo)", list(_DIGIT_NAMES), list_class)
