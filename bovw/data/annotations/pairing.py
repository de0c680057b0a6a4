"""Matching pictures with their own annotation files, in the formats that have one a picture."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from bovw.data.annotations.paths import absolute, in_picture_folder, is_generic_folder, series_key
from bovw.data.annotations.picture_finder import folded_stem
from bovw.data.lists import preferring
from bovw.data.names import folded
from bovw.data.split_names import split_kinds
from bovw.support.text import listed

#: A folder of pictures matches a folder of annotation files if their keys are equal. Both
#: images/cam1 and xml/cam1 have the key ("cam1",).
type _FolderKey = tuple[str, ...]


@dataclass(frozen=True)
class Pairing:
    """Which annotation file belongs to which picture."""

    #: The annotation file of each picture that has one.
    files: dict[Path, Path] = field(default_factory=dict)
    #: For each annotation file without a picture of its own, what is wrong.
    faults: dict[Path, str] = field(default_factory=dict)

    def error_for(self, file: Path) -> str:
        """The error message for one of the files that have a fault."""
        return f"{file}: {self.faults[file]}"


def pair(
    pictures: list[Path], files: list[Path], stated_name: Callable[[Path], str] = lambda file: ""
) -> Pairing:
    """Give each annotation file, such as 1.xml, to its *namesake*: a picture such as 1.jpg.

    The picture is looked for in the file's own folder, and then in folders with the same key. If
    there is no namesake or several, `stated_name` reads the picture's name from inside the file.
    """
    keys = _folder_keys({path.parent for path in pictures}, {path.parent for path in files})
    # Each picture is listed twice: under its folder and stem, and under its folder's key and stem.
    by_place: dict[tuple[Path | _FolderKey, str], list[Path]] = {}
    for picture in pictures:
        for place in (picture.parent, keys[picture.parent]):
            by_place.setdefault((place, folded(picture.stem)), []).append(picture)

    def pictures_called(name: str, file: Path) -> list[Path]:
        for place in (file.parent, keys[file.parent]):
            for stem in (folded(name), folded_stem(name)):
                if (place, stem) in by_place:
                    return by_place[place, stem]
        return []

    def by_stated_name(file: Path, namesakes: list[Path]) -> list[Path]:
        name = stated_name(file)
        free = [path for path in pictures_called(name, file) if path not in pairing.files]
        found = preferring(namesakes or free, lambda path: path.name in (name, file.stem))
        if len(found) > 1:
            return in_picture_folder(found, Path(os.path.commonpath(found)))
        return found

    pairing = Pairing()
    namesakes = {file: pictures_called(file.stem, file) for file in files}
    # Files that are named after a picture choose first.
    in_order = [file for file in files if namesakes[file]]
    in_order += [file for file in files if not namesakes[file]]
    for file in in_order:
        found = namesakes[file]
        if len(found) != 1:
            found = by_stated_name(file, found)
        if not found:
            pairing.faults[file] = "its picture is missing; add it or remove the file."
        elif len(found) > 1:
            choices = listed(list(map(str, found)), 3)
            pairing.faults[file] = f"it could describe any of {choices}; rename all but one."
        else:
            other = pairing.files.setdefault(found[0], file)
            if other != file:
                fault = f"{other} describes {found[0]} too; keep one, or add its picture."
                pairing.faults[file] = fault
    return pairing


def _folder_keys(of_pictures: set[Path], of_files: set[Path]) -> dict[Path, _FolderKey]:
    """Each folder's key: those names on its path that the pictures and the files both use."""
    paths = {folder: absolute(folder) for folder in of_pictures | of_files}
    if not paths:
        return {}
    depth = len(Path(os.path.commonpath(list(paths.values()))).parts)
    names = {}
    for folder, path in paths.items():
        names[folder] = [folded(name) for name in path.parts[depth:] if not is_generic_folder(name)]
    shared = _shared_names(
        picture_names={name for folder in of_pictures for name in names[folder]},
        file_names={name for folder in of_files for name in names[folder]},
    )
    keys = {}
    for folder in paths:
        keys[folder] = tuple(shared[name] for name in names[folder] if name in shared)
    return keys


def _shared_names(picture_names: set[str], file_names: set[str]) -> dict[str, str]:
    """The folder names that pictures and annotation files have in common, as spelt in a key."""
    shared = {}
    # train_images and train_labels both stand for "train", if pictures and files both have splits.
    kinds = split_kinds(picture_names) | split_kinds(file_names)
    if kinds.keys() & picture_names and kinds.keys() & file_names:
        shared.update(kinds)
    # Other names count if they occur in both sets, ignoring numbers. So images/cam2 keeps its name
    # even if there is only xml/cam1, and the two do not match.
    series = set(map(series_key, picture_names)) & set(map(series_key, file_names))
    for name in picture_names | file_names:
        if series_key(name) in series:
            shared[name] = name
    return shared
