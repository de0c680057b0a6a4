"""Finding the class names that go with a folder of YOLO labels, which hold only numbers."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bovw.data.annotations import formats
from bovw.data.annotations.paths import absolute, is_generic_folder, labels_folder
from bovw.data.annotations.survey import annotation_files
from bovw.data.annotations.yolo_config import ClassNames, read_config, read_names
from bovw.data.split_names import kind_of_split
from bovw.support.errors import InputError

#: Darknet keeps pictures and labels in folders such as obj and obj_train_data.
_DARKNET_FOLDER = re.compile(r"obj(_.+_data)?")
#: How many folders above the data set are searched for a yaml that points into it.
_LEVELS_ABOVE = 2


def names_of_labels(labels: Path, given: Path, stated: ClassNames | None) -> ClassNames:
    """The class names for a folder of labels, in the data set that the user has `given`.

    `stated` comes from the data set's yaml or .data file, and is used if it has real names. If it
    only counts the classes, the nearest file of names is used, provided that it has as many.
    """
    if not stated:
        return _nearest_names(labels, given)
    if stated.are_words:
        return stated
    nearest = _nearest_names(labels, given)
    if stated.by_id and len(nearest.by_id) != len(stated.by_id):
        return stated
    return replace(nearest, has_keypoints=nearest.has_keypoints or stated.has_keypoints)


def _nearest_names(labels: Path, given: Path) -> ClassNames:
    """The nearest names at or above a folder of labels. Real names come before bare numbers."""
    labels = absolute(labels)
    given = absolute(given)
    root = _root_around(given)
    only_numbers = []
    for folder in (labels, *labels.parents):
        if folder.is_relative_to(root):
            found = _names_in(folder)
        elif folder in root.parents[:_LEVELS_ABOVE]:
            # A file above the data set may belong to another, so it must name this one.
            found = _names_pointing_at(given, folder)
        else:
            break
        worded = [names for names in found if names.are_words]
        if worded:
            _check_they_agree(worded)
            return worded[0]
        only_numbers += [names for names in found if names.by_id]
    return only_numbers[0] if only_numbers else ClassNames()


def _root_around(given: Path) -> Path:
    """The folder of the whole data set, where one such as images/train was given."""
    labels = labels_folder(given)
    root = Path(os.path.commonpath([given, labels])) if labels else given
    while (
        is_generic_folder(root.name)
        or kind_of_split(root.name)
        or _DARKNET_FOLDER.fullmatch(root.name)
    ):
        root = root.parent
    return root


def _check_they_agree(found: list[ClassNames]) -> None:
    first, *others = found
    for other in others:
        if other != first:
            raise InputError(
                f"{first.file} and {other.file} name the classes differently; give the yaml "
                "that is meant, or remove one of the two."
            )


def _names_in(folder: Path) -> list[ClassNames]:
    """The names in each of a folder's configurations, and then in each of its lists of names."""
    files = annotation_files(folder, nested=False)
    configs = [read_config(file) for file in files if files[file] == formats.YOLO_CONFIG]
    lists = [read_names(file) for file in files if files[file] == formats.NAMES]
    return [config.names for config in configs] + lists


def _names_pointing_at(given: Path, folder: Path) -> list[ClassNames]:
    """The class names in each yaml of `folder` whose splits lie in or around the `given` folder."""
    found = []
    for file in sorted(folder.glob("[!.]*.y*ml")):
        with suppress(InputError):
            config = read_config(file)
            paths = config.existing_paths
            if any(path.is_relative_to(given) or given.is_relative_to(path) for path in paths):
                found.append(config.names)
    return found
