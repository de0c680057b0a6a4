"""From options to the data set, classes and settings that they ask for.

`options.script` holds the variables `class_indices` and `data_path` of main.py. It is None if the
command was `bovw`.
"""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bovw.api.datasets import experiment_dataset, find_caltech101
from bovw.classification.settings import PARAMETERS, parameter_name
from bovw.data.class_choice import ClassChoice
from bovw.data.dataset import FOLD_2, Dataset
from bovw.data.folders import CALTECH_FOLDER
from bovw.support.errors import InputError


def chosen_dataset(options: Namespace) -> Dataset:
    """The data set of --demo or --data-path, or else of main.py's `data_path`, or Caltech101."""
    script = options.script
    if options.demo or options.data_path or not script:
        return experiment_dataset(options.data_path, options.demo)
    if not script.data_path:
        raise InputError("data_path is empty; give a folder with one folder a class.")
    if script.data_path == CALTECH_FOLDER:  # unedited, so Caltech101 may be downloaded
        return experiment_dataset(find_caltech101(script.folder))
    return experiment_dataset(script.folder / Path(script.data_path).expanduser())


def chosen_classes(options: Namespace, dataset: Dataset) -> ClassChoice | None:
    """The classes of --classes, or else main.py's `class_indices`, or None for the usual ones."""
    if options.classes:
        return listed_classes(options.classes)
    if not options.script or options.demo:
        return None
    given = options.script.class_indices
    is_one_item = isinstance(given, str) or not isinstance(given, Iterable)
    indices = [given] if is_one_item else list(given)
    # An unedited main.py asks for Caltech101's classes 11 to 20, which a smaller data set lacks.
    if indices == list(FOLD_2) and len(dataset.classes) < FOLD_2[-1]:
        return None
    return indices


def listed_classes(words: list[str] | None) -> list[str] | None:
    """The classes in an option's words, without the commas that the shell leaves in "1, 2"."""
    if words is None:
        return None
    return [word.strip(",") for word in words if word.strip(",")]


def typed_settings(options: Namespace) -> dict[str, Any]:
    """The values that were given with --set."""
    typed = {}
    for assignment in options.set:
        spelling, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, such as K=400, not {assignment!r}.")
        name = parameter_name(spelling)
        typed[name] = PARAMETERS[name].parse(name, text)
    return typed


def given_files(options: Namespace) -> list[object]:
    """The files that a classifier's options name as inputs."""
    names = "model", "image", "config", "tune", "notes", "folder", "data_path"
    files = [getattr(options, name, None) for name in names]
    if options.script:
        files.append(options.script.folder / Path(options.script.data_path).expanduser())
    return files
