"""Named classes of pictures, from folders or from scikit-learn's digits."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bovw.data.folders import ClassChoice, choose_classes, class_folders, find_pictures
from bovw.data.pictures import Source
from bovw.errors import InputError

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

    def select(self, choice: ClassChoice) -> dict[str, list[Picture]]:
        """The pictures of each chosen class, in the order given."""
        names = [self.classes[position] for position in choose_classes(self.classes, choice)]
        selection = {name: self.list_class(name) for name in names}
        for name, pictures in selection.items():
            if not pictures:
                raise InputError(f"Class {name} has no pictures; add some or leave the class out.")
        return selection


def from_folders(data_path: str | Path) -> Dataset:
    """The data set with one folder a class under `data_path`."""
    folders = class_folders(data_path)
    root, names = folders[0].parent, [folder.name for folder in folders]
    has_folds = names[:20:10] == ["accordion", "brontosaurus"] and names[19:20] == ["chandelier"]

    def list_class(name: str) -> list[Picture]:
        return [Picture(str(path), path, name) for path in find_pictures(root / name)]

    title = "Caltech101" if has_folds and len(names) == 101 else root.resolve().name
    return Dataset(title, names, list_class, has_folds)


def demo_digits() -> Dataset:
    """The 8 × 8 handwritten digits (Alpaydin and Kaynak) in scikit-learn, dark on white."""
    from sklearn.datasets import load_digits

    digits = load_digits()
    images = np.rint(255 - digits.images * 255 / 16).astype(np.uint8)

    def list_class(name: str) -> list[Picture]:
        rows = np.flatnonzero(digits.target == _DIGIT_NAMES.index(name))
        return [Picture(f"{name}/digit_{row:04}", images[row], name) for row in rows]

    return Dataset("scikit-learn's handwritten digits (demo)", list(_DIGIT_NAMES), list_class)
