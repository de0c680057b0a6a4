"""From options to the data set and classes that they ask for."""

from argparse import Namespace
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from bovw.cli.console import note
from bovw.data.caltech import fetch_caltech101
from bovw.data.class_choice import ClassChoice
from bovw.data.dataset import FOLD_2, Dataset, Picture, demo_digits, from_folders
from bovw.data.folders import CALTECH_FOLDER
from bovw.data.names import matching
from bovw.data.split_names import TEST, TRAIN, choose_split
from bovw.support.errors import InputError, naming
from bovw.support.text import counted, listed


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
    path: Path,
    purpose: str = TRAIN,
    split: str | None = None,
    may_be_one_class: bool = False,
    known: Collection[str] = (),
) -> Dataset:
    """The classes at `path`, with a warning for whatever was left out."""
    dataset = from_folders(path, purpose, split, may_be_one_class, known)
    for remark in dataset.remarks:
        note(f"warning: {remark}")
    if len(dataset.classes) == 1 and (tables := sorted(path.glob("*.csv"))):
        note(f"warning: there is one class; if {tables[0]} has the labels, give that file instead.")
    return dataset


def note_reading(dataset: Dataset, pictures: Iterable[Picture], settings: str = "") -> None:
    """Say in one line which pictures were read, and where the `settings` come from."""
    counts = Counter(picture.label for picture in pictures)
    classes = counted(len(counts), "class")
    if len(counts) < len(dataset.classes):
        classes = f"{len(counts)} of the {len(dataset.classes)} classes"
    line = f"Read {counted(counts.total(), 'picture')} in {classes} ({listed(list(counts), 10)})"
    line += f" from {dataset.origin}."
    note(f"{line} {settings}" if settings else line)


def held_out_split(options: Namespace, dataset: Dataset) -> str | None:
    """The split on which a run is tested, or None if that is the training split itself."""
    if options.split and not dataset.splits:
        raise InputError(f"{dataset.title} has no training and test splits; drop --split.")
    if not (dataset.has_test_split or options.split):
        return None
    with naming(dataset.title):
        tested = choose_split(dataset.splits, TEST, options.split)
    return None if tested == dataset.split else tested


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
