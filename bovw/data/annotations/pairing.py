"""Matching pictures with their own annotation files, in the formats that have one a picture."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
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
        keys = [
            (w, s) for w in (file.parent, places[file.parent]) for s in (folded(name), bare(name))
        ]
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
    sides = [
        {name for folder in side for name in names[folder]} for side in (of_pictures, of_files)
    ]
    kinds = split_kinds(sides[0]) | split_kinds(sides[1])

    series = set(map(without_digits, sides[0])) & set(map(without_digits, sides[1]))
    both_have_splits = not any(map(kinds.keys().isdisjoint, sides))

    def place(names: Iterable[str]) -> Iterable[str]:
        for name in names:
            if without_digits(name) in series:
                yield name
            elif both_have_splits and name in kinds:  # train_images and train_labels
                yield kinds[name]

    return {folder: tuple(place(own)) for folder, own in names.items()}
