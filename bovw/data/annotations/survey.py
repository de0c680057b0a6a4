"""Listing the pictures and the annotation files in a data set's folder."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bovw.data.annotations import formats
from bovw.data.annotations.paths import labels_folder, root_of_list
from bovw.data.folders import find_pictures, folders_above
from bovw.data.split_names import split_kinds


@dataclass(frozen=True)
class Survey:
    """The pictures in and below a folder, and the format of each file that may describe them."""

    root: Path
    pictures: list[Path]
    formats: dict[Path, str]

    def files_in(self, *wanted: str) -> list[Path]:
        """The files that are in any of these formats."""
        return [path for path, format in self.formats.items() if format in wanted]

    @property
    def dataset_files(self) -> list[Path]:
        """The files that belong to the data set, without unrelated text such as a README."""
        stems = {picture.stem for picture in self.pictures}
        texts = [path for path in self.files_in(formats.TEXT) if path.stem not in stems]
        splits = split_kinds(path.stem for path in texts)
        unrelated = set()
        for path in texts:
            is_in_image_sets = root_of_list(path) != path.parent
            if path.stem not in splits and not is_in_image_sets:
                unrelated.add(path)
        return [path for path in self.formats if path not in unrelated]


def survey(folder: Path) -> Survey:
    """List a folder. For one such as images/val, the text files in labels/val are listed too."""
    files = annotation_files(folder)
    if labels := labels_folder(folder):
        files |= annotation_files(labels, ".txt")
    return Survey(folder, list(find_pictures(folder)), files)


def annotation_files(folder: Path, suffix: str = "", nested: bool = True) -> dict[Path, str]:
    """The format of each recognised file in `folder` whose name ends in `suffix`.

    With `nested`, the subfolders are searched too.
    """
    found = {}
    for path in _walk(folder, nested):
        if path.name.lower().endswith(suffix):
            format = formats.format_of(path)
            if format:
                found[path] = format
    return found


def file_about_pictures(found: Survey) -> Path | None:
    """A file of whatever form that names one of the pictures, or is named after one."""
    names = {name for picture in found.pictures for name in (picture.name, picture.stem)}
    for path in _walk(found.root, nested=True):
        with suppress(OSError), path.open(errors="replace") as file:
            words = re.findall(r"[\w.-]+", file.read(formats.START_BYTES))
            file_names = [word for word in words if "." in word]
            if path.stem in names or not names.isdisjoint(file_names):
                return path
    return None


def _walk(folder: Path, nested: bool) -> Iterator[Path]:
    """The files with a suffix that annotations may have, in a fixed order."""
    visited = folders_above(folder)
    for directory, subfolders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(directory)
        if real in visited:
            subfolders.clear()
            continue
        visited.add(real)
        # os.walk goes on into those that are left in this list.
        subfolders[:] = sorted(filter(_is_visible, subfolders)) if nested else []
        for name in sorted(filter(_is_visible, names)):
            if os.path.splitext(name)[1].lower() in formats.SUFFIXES:
                path = Path(directory, name)
                if path.is_file():
                    yield path


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"
