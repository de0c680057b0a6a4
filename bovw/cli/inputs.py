"""From options to the data set, classes and settings that they ask for."""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bovw.classification.config import read_config
from bovw.classification.presets import DEMO, PRESETS
from bovw.classification.settings import PARAMETERS, Settings, changed, parameter_name
from bovw.cli.console import note
from bovw.data.caltech import fetch_caltech101
from bovw.data.dataset import FOLD_2, Dataset, demo_digits, from_folders
from bovw.data.folders import CALTECH_FOLDER, ClassChoice, loose_pictures
from bovw.data.names import matching
from bovw.data.split_names import TRAIN
from bovw.support.errors import InputError
from bovw.support.text import listed


def chosen_dataset(options: Namespace) -> Dataset:
    """The demo's pictures, or those under `data_path`; of several splits, the training split."""
    return demo_digits() if options.demo else own_dataset(data_path(options))


def data_path(options: Namespace) -> Path:
    """Only the shipped data path, with nothing there, leads to a download."""
    if options.data_path:
        return options.data_path
    script = options.script
    given = script.data_path if script else CALTECH_FOLDER
    if not given:
        raise InputError("data_path is empty; give a folder with one folder a class.")
    path = (script.folder if script else Path()) / Path(given).expanduser()
    if given == CALTECH_FOLDER and not any(path.glob("[!.]*")):
        return fetch_caltech101()
    return path


def own_dataset(
    path: Path, purpose: str = TRAIN, split: str | None = None, may_be_one_class: bool = False
) -> Dataset:
    """The classes at `path`, with notes on its split and on pictures or labels that are unused."""
    dataset = from_folders(path, purpose, split, may_be_one_class)
    if dataset.split:
        role = "Training" if purpose == TRAIN else "Testing"
        note(f"{role} pictures come from the split {dataset.split} of {path}.")
    loose = [picture.name for picture in loose_pictures(dataset.folder)] if dataset.folder else []
    if loose and not dataset.has_folds:
        note(f"warning: in no class folder, and so left out: {listed(loose)}")
    if len(dataset.classes) == 1 and (tables := sorted(path.glob("*.csv"))):
        note(f"warning: there is one class; if {tables[0]} has the labels, give that file instead.")
    return dataset


def given_files(options: Namespace) -> list[object]:
    """The files that a classifier's options name as inputs."""
    names = "model", "image", "config", "tune", "notes", "folder", "data_path"
    script = options.script
    in_script = script and script.folder / Path(script.data_path).expanduser()
    return [in_script, *(getattr(options, name, None) for name in names)]


def model_class(classes: list[str], typed: str) -> str:
    """The one of a model's classes that --class means."""
    if (name := matching(typed, classes)) is None:
        raise InputError(f"The model has no class {typed}; use {listed(classes, 20)}.")
    return name


def listed_classes(words: list[str] | None) -> list[str]:
    """The shell splits "1, 2" and "1 2" alike into words; the commas at their ends mean nothing."""
    return [word.strip(",") for word in words or [] if word.strip(",")]


def chosen_classes(options: Namespace, dataset: Dataset) -> ClassChoice:
    """--classes, else main.py's `class_indices`, else fold 2 where there is one, else all."""
    if options.classes:
        return listed_classes(options.classes)
    if not options.script:
        return FOLD_2 if dataset.has_folds else "all"
    given = options.script.class_indices
    indices = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    untouched_and_absent = indices == list(FOLD_2) and len(dataset.classes) < FOLD_2[-1]
    return "all" if options.demo or untouched_and_absent else indices


def chosen_settings(options: Namespace, unasked: str = "default") -> Settings:
    """The defaults, changed by --preset, --config and --set in that order.

    With none of the three, the preset is `unasked`.
    """
    preset = options.preset or ("default" if options.config or options.set else unasked)
    is_demo = getattr(options, "demo", False) and preset == "default"
    changes = read_config(options.config) if options.config else {}
    start = Settings(**(DEMO if is_demo else PRESETS[preset]))
    return changed(changed(start, changes), typed_settings(options))


def typed_settings(options: Namespace) -> dict[str, Any]:
    """The values given with --set."""
    typed = {}
    for assignment in options.set:
        spelling, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, such as K=400, not {assignment!r}.")
        name = parameter_name(spelling)
        typed[name] = PARAMETERS[name].parse(name, text)
    return typed
