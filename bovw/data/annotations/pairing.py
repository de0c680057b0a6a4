"""Matching pictures with their own annotation files, in the formats that have one a picture."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from bovw.data.annotations.picture_index import bare
from bovw.data.annotations.survey import absolute, has_role, in_picture_folder, without_digits
from bovw.data.names import folded
from bovw.data.split_names import split_kinds
from bovw.support.text import listed


@dataclass
class Pairs:
    """Each annotated picture's file, and what is wrong with each file that has no picture."""

    files: dict[Path, Path] = field(default_factory=dict)
    faults: dict[Path, str] = field(default_factory=dict)


def pair(
    pictures: list[Path], files: list[Path], stated_name: Callable[[Path], str] = lambda file: ""
) -> Pairs:
    """A file belongs to the picture of its name beside it, or in the folder that matches its own.

    `stated_name` reads the picture's name from a file, where its own name does not decide.
    """
    places = _places({path.parent for path in pictures}, {path.parent for path in files})
    beside: dict[tuple[object, str], list[Path]] = {}
    for picture in pictures:
        for where in (picture.parent, places[picture.parent]):
            beside.setdefault((where, folded(picture.stem)), []).append(picture)

    def named(file: Path, name: str) -> list[Path]:
        keys = product((file.parent, places[file.parent]), (folded(name), bare(name)))
        return next((beside[key] for key in keys if key in beside), [])

    pairs = Pairs()
    by_own_name = {file: named(file, file.stem) for file in files}
    for file in sorted(files, key=lambda file: not by_own_name[file]):
        if len(found := by_own_name[file]) != 1:
            name = stated_name(file)
            found = found or [p for p in named(file, name) if p not in pairs.files]
            found = [path for path in found if path.name in (name, file.stem)] or found
        if len(found) > 1:
            found = in_picture_folder(found, Path(os.path.commonpath(found)))
        if not found:
            pairs.faults[file] = "its picture is missing; add it or remove the file."
        elif len(found) > 1:
            choices = listed([*map(str, found)], 3)
            pairs.faults[file] = f"it could describe any of {choices}; rename all but one."
        elif (other := pairs.files.setdefault(found[0], file)) != file:
            pairs.faults[file] = f"{other} describes {found[0]} too; keep one, or add its picture."
    return pairs


def _places(of_pictures: set[Path], of_files: set[Path]) -> dict[Path, tuple[str, ...]]:
    """Each folder's names that both sides use, so images/cam1 is at the place of xml/cam1."""
    whole = {folder: absolute(folder) for folder in of_pictures | of_files}
    depth = len(Path(os.path.commonpath([*whole.values()])).parts) if whole else 0
    names = {
        folder: [folded(name) for name in path.parts[depth:] if not has_role(name)]
        for folder, path in whole.items()
    }
    picture_side = {name for folder in of_pictures for name in names[folder]}
    file_side = {name for folder in of_files for name in names[folder]}
    # train_images and train_labels meet at "train", if both sides have splits.
    kinds = split_kinds(picture_side) | split_kinds(file_side)
    shared = kinds if kinds.keys() & picture_side and kinds.keys() & file_side else {}
    series = set(map(without_digits, picture_side)) & set(map(without_digits, file_side))
    shared |= {name: name for name in picture_side | file_side if without_digits(name) in series}
    return {folder: tuple(shared[n] for n in own if n in shared) for folder, own in names.items()}
