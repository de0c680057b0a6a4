"""Opening a user's labelled pictures, and saying what was read and what was left out."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from bovw.api.arguments import as_path
from bovw.classification.result import TRAINING_PICTURE, Result
from bovw.data.caltech import fetch_caltech101
from bovw.data.dataset import Dataset, Picture, demo_digits, from_folders
from bovw.data.folders import CALTECH_FOLDER
from bovw.data.split_names import TRAIN
from bovw.support.errors import InputError
from bovw.support.text import counted, listed

log = logging.getLogger(__name__)


def open_dataset(
    data_path: str | Path,
    purpose: str = TRAIN,
    split: str | None = None,
    *,
    may_be_one_class: bool = False,
    known: Collection[str] = (),
) -> Dataset:
    """The classes at this path, with a warning for whatever was left out."""
    path = as_path("data_path", data_path)
    if data_path == "":
        raise InputError("data_path is empty; give a folder with one folder a class.")
    dataset = from_folders(path, purpose, split, may_be_one_class, known)
    for remark in dataset.remarks:
        log.warning(remark)
    tables = sorted(path.glob("*.csv")) if len(dataset.classes) == 1 else []
    if tables:
        log.warning(f"there is one class; if {tables[0]} has the labels, give that file instead.")
    return dataset


def experiment_dataset(data_path: str | Path | None, demo: bool = False) -> Dataset:
    """The demo's digits, the pictures at `data_path`, or without either, Caltech101."""
    if demo and data_path is not None:
        raise InputError("The demo has its own pictures; drop data_path or demo.")
    if demo:
        return demo_digits()
    return open_dataset(find_caltech101(Path()) if data_path is None else data_path)


def find_caltech101(folder: Path) -> Path:
    """The copy of Caltech101 in this folder or, if it has none, the one that is downloaded once."""
    path = folder / CALTECH_FOLDER
    has_contents = any(path.glob("[!.]*"))
    return path if has_contents else fetch_caltech101()


def with_classes_listed(dataset: Dataset, classes: list[str]) -> Dataset:
    """The data set of these classes alone, as plain lists, so that it can be pickled."""
    pictures = {name: dataset.list_class(name) for name in classes}
    return replace(dataset, classes=classes, list_class=pictures.__getitem__)


def log_reading(dataset: Dataset, pictures: Iterable[Picture], about_settings: str = "") -> None:
    """Say in one line which pictures were read, and where the settings come from."""
    counts = Counter(picture.label for picture in pictures)
    classes = counted(len(counts), "class")
    if len(counts) < len(dataset.classes):
        classes = f"{len(counts)} of the {len(dataset.classes)} classes"
    line = f"Read {counted(counts.total(), 'picture')} in {classes} ({listed(list(counts), 10)})"
    log.info(f"{line} from {dataset.origin}. {about_settings}".rstrip())


def warn_of_duplicates(groups: Iterable[Sequence[str]]) -> None:
    """Count the identical pictures that can distort a result, and name the first few."""
    named = [" = ".join(sorted(group)[:3]) for group in groups if TRAINING_PICTURE not in group]
    cases = list(dict.fromkeys(named))
    if cases:
        count = counted(len(cases), "case")
        log.warning(f"identical pictures can distort the result, in {count}: {listed(cases, 3)}")


def warn_of_repeats(results: Sequence[Result]) -> None:
    """Point out the pictures that make these tests easier or harder than they should be."""
    warn_of_duplicates(group for result in results for group in result.duplicates)
    for result in results:
        sentence = result.about_repeats()
        if sentence and len(results) > 1:
            log.warning(f"(seed {result.split_seed}) {sentence}")
        elif sentence:
            log.warning(sentence)
