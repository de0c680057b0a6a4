"""Named classes of pictures, from folders, a table of labels or scikit-learn's digits."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy from sklearn.datasets import load_digits

from bovw.data.class_splits import class_folders, class_splits, data_root
from bovw.data.folders import ClassChoice, choose_classes, find_pictures, loose_pictures
from bovw.data.names import folded, matching
from bovw.data.pictures import Source
from bovw.data.split_names import TRAIN, choose_split, split_kinds
from bovw.support.errors import InputError, naming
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
    #: The folder of the class folders, if there is one.
    folder: Path | None = None
    #: The split that this is, and the kind of each split that has classes.
    split: str | None = None
    splits: dict[str, str] = field(default_factory=dict)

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
) -> Dataset:
    """The data set with one folder a class. Of several splits, `split` or one for the `purpose`.

    A CSV of labels will do too, and if it `may_be_one_class`, a folder of pictures alone.
    """
    if is_label_table(table := Path(data_path).expanduser()):
        return _from_table(table, purpose, split)
    root = data_root(data_path)
    splits = class_splits(root)
    kinds = split_kinds((name for name in splits if splits[name]), any_words=True)
    if split and not splits:
        raise InputError(f"{root} has no training and test splits; drop --split.")
    if splits and not kinds:
        raise InputError(
            f"The folders of {root} are splits, and have no class folders; put each class's "
            "pictures in a folder there, or give a CSV of labels."
        )
    with naming(f"{root} (counting splits with class folders)"):
        chosen = choose_split(kinds, purpose, split) if kinds else None
    folders = splits[chosen] if chosen else class_folders(root)
    if not folders and may_be_one_class and loose_pictures(root):
        name = root.resolve().name
        pictures = [Picture(str(path), path, name) for path in loose_pictures(root)]
        return Dataset(name, [name], lambda _: pictures)
    if not folders:
        raise InputError(
            f"{root} has no class folders; put each class's pictures in a folder, or give a CSV "
            "of labels."
        )
    names = list(folders)
    has_folds = names[:20:10] == ["accordion", "brontosaurus"] and names[19:20] == ["chandelier"]

    def list_class(name: str) -> list[Picture]:
        return [Picture(str(path), path, name) for path in find_pictures(folders[name])]

    title = "Caltech101" if has_folds and len(names) == 101 else root.resolve().name
    return Dataset(title, names, list_class, has_folds, folders[names[0]].parent, chosen, kinds)


def is_label_table(path: Path) -> bool:
    """Whether a data path names a table, and no folder."""
    return path.suffix.lower() in (".csv", ".tsv") and not path.is_dir()


def _from_table(table: Path, purpose: str, split: str | None) -> Dataset:
    rows = read_labels(table)
    kinds = split_kinds(sorted({row.split for row in rows}), any_words=True)
    if split and not kinds:
        raise InputError(f"{table} has no column of splits; drop --split.")
    with naming(table):
        chosen = choose_split(kinds, purpose, split) if split or len(kinds) > 1 else None
    classes: dict[str, list[Picture]] = {}
    for path, label, part in rows:
        if chosen in (None, part):
            classes.setdefault(label, []).append(Picture(str(path), path, label))
    names = sorted(classes, key=lambda name: (folded(name), name))
    return Dataset(
        table.name, names, classes.__getitem__, split=chosen, splits=kinds if chosen else {}
    )


def demo_digits() -> Dataset:
    """The 8 × 8 handwritten digits (Alpaydin and Kaynak) in scikit-learn, dark on white."""
    digits = load_digits()
    images = np.rint(255 - digits.images * 255 / 16).astype(np.uint8)

    def list_class(name: str) -> list[Picture]:
        rows = np.flatnonzero(digits.target == _DIGIT_NAMES.index(name))
        return [Picture(f"{name}/digit_{row:04}", images[row], name) for row in rows]

    return Dataset("scikit-learn's handwritten digits (demo)", list(_DIGIT_NAMES), list_class)
