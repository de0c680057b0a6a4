"""Named classes of pictures, from folders, a table of labels or scikit-learn's digits.

A data set may come in *splits*, such as the folders train/ and test/. A split's *kind* says what it
is for: training, validation or tests. `split_names.py` recognises splits by their names.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy from sklearn.datasets import load_digits

from bovw.data.class_checks import check_no_folds, check_no_test_pictures, remarks
from bovw.data.class_choice import ClassChoice, choose_classes
from bovw.data.class_folders import FolderTree, data_root
from bovw.data.folder_splits import classes_by_split, folder_splits
from bovw.data.names import alphabetical, folded, matching
from bovw.data.pictures import Source
from bovw.data.split_names import TRAIN, choose_split
from bovw.support.errors import InputError, naming
from bovw.support.text import counted, listed
lazy from bovw.data.tables.label_table import read_labels

#: Two sets of ten Caltech101 classes, by number. Settings are tuned on one and tested on the other.
FOLD_1 = range(1, 11)
FOLD_2 = range(11, 21)
#: The classes by which Caltech101 is recognised, by number.
_CALTECH_CLASSES = {1: "accordion", 11: "brontosaurus", 20: "chandelier"}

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
    #: Whether the classes are numbered as Caltech101's, so that FOLD_1 and FOLD_2 apply.
    has_folds: bool = False
    #: The name of the split that was read, if the data has splits.
    split: str | None = None
    #: The kind of each split that has classes, by its name.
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
        """The name, among a model's `classes`, of the class in one of this data set's folders.

        The folder Stop_sign holds the model's class "stop sign". It is None if no class matches.
        """
        label = matching(folder, classes)
        # If there are folders a-b and a_b, only the first holds the model's class a-b.
        if label and folded(label) != folded(folder) and folded(label) in map(folded, self.classes):
            return None
        return label

    def relabelled(self, classes: list[str]) -> dict[str, list[Picture]]:
        """The pictures of a model's `classes`, labelled as the model spells those classes."""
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
    """Read a data set from a folder with one subfolder a class, or from a CSV of labels.

    Of several splits one is read: `split`, or else the one for the `purpose`, TRAIN or TEST.
    With `may_be_one_class`, a folder of pictures without subfolders is one class.
    `known` has a trained model's classes. In a table, these names are never refused as typos.
    """
    path = Path(data_path).expanduser()
    if is_label_table(path):
        return _from_table(path, purpose, split, known)
    return _from_folder(path, purpose, split, may_be_one_class)


def _from_folder(path: Path, purpose: str, split: str | None, may_be_one_class: bool) -> Dataset:
    tree = FolderTree.of(data_root(path))
    root = tree.root
    splits = folder_splits(tree)
    by_split = classes_by_split(tree, splits) if splits.kinds else {}
    labelled = {name: kind for name, kind in splits.kinds.items() if by_split[name]}
    unlabelled_remarks = [
        f"the split {name} has no class folders, so it needs a CSV of labels"
        for name in splits.kinds
        if name not in labelled
    ]
    if labelled:
        with naming("; ".join([str(root), *unlabelled_remarks])):
            chosen = choose_split(labelled, purpose, split)
        classes = by_split[chosen]
    elif splits.kinds:
        raise InputError(
            f"The folders {listed(list(splits.kinds))} of {root} are splits, and have no class "
            "folders; put each class's pictures in a folder there, or give a CSV of labels."
        )
    elif split:
        raise InputError(f"{root} has no training and test splits; drop --split.")
    else:
        chosen = ""
        classes = tree.classes_in(root)

    title = root.resolve().name
    if classes:
        check_no_folds(classes)
        check_no_test_pictures(classes)
    elif may_be_one_class and tree.routes:
        classes = {title: [root]}
    else:
        raise InputError(
            f"{root} has no class folders; put each class's pictures in a folder, or give a CSV "
            "of labels."
        )

    def list_class(name: str) -> list[Picture]:
        files = [file for folder in classes[name] for file in tree.pictures(folder)]
        return [Picture(str(file), file, name) for file in files]

    has_folds = _is_numbered_as_caltech(list(classes))
    return Dataset(
        title="Caltech101" if has_folds and len(classes) == 101 else title,
        classes=list(classes),
        list_class=list_class,
        has_folds=has_folds,
        split=chosen or None,
        splits=labelled,
        origin=_origin(root, chosen),
        path=path,
        remarks=unlabelled_remarks + remarks(tree, splits, chosen, classes),
    )


def _is_numbered_as_caltech(names: list[str]) -> bool:
    by_number = dict(enumerate(names, 1))
    return all(by_number.get(number) == name for number, name in _CALTECH_CLASSES.items())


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
        classes=sorted(classes, key=alphabetical),
        list_class=classes.__getitem__,
        split=chosen or None,
        splits=table.splits,
        origin=f"{_origin(path, chosen)} ({table.column_roles})",
        path=path,
        remarks=[f"{left_out}, such as {strays[0]}"] if strays else [],
    )


def demo_digits() -> Dataset:
    """The 8 × 8 handwritten digits (Alpaydin and Kaynak) in scikit-learn, dark on white."""
    digits = load_digits()
    images = np.rint(255 - digits.images * 255 / 16).astype(np.uint8)  # ink runs from 0 to 16

    def list_class(name: str) -> list[Picture]:
        rows = np.flatnonzero(digits.target == _DIGIT_NAMES.index(name))
        return [Picture(f"{name}/digit_{row:04}", images[row], name) for row in rows]

    return Dataset("scikit-learn's handwritten digits (demo)", list(_DIGIT_NAMES), list_class)
