"""Training a model on all of a user's labelled pictures."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from bovw.api.arguments import call_in_words, whole_number
from bovw.api.datasets import log_reading, open_dataset, warn_of_duplicates
from bovw.api.results import Estimate
from bovw.api.settings import ChosenSettings, choose_settings
from bovw.classification.estimate import train_and_estimate
from bovw.classification.presets import TRAINING_PRESET
from bovw.classification.training_outcome import TrainingOutcome
from bovw.data.class_choice import ClassChoice
from bovw.data.dataset import Dataset, Picture
from bovw.data.split_names import TRAIN
from bovw.svm.settings import FOLDS, MOST_FOLDS
lazy from bovw.api.classifier import BovwClassifier

log = logging.getLogger(__name__)

_TRY_INDEX = (
    "If each shows a particular thing, such as a cover or a part, `bovw index` recognises it "
    "far better."
)


def train(
    data_path: str | Path,
    class_indices: ClassChoice | None = None,
    *,
    split: str | None = None,
    preset: str | None = None,
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    folds: int = FOLDS,
    n_jobs: int | None = -1,
) -> BovwClassifier:
    """Train on every picture and estimate the accuracy, as `bovw train` does.

    `data_path` is a folder with one folder a class, or a CSV of labels. The preset is `auto` unless
    another is named, and `settings` holds what --set would change. The fitted classifier's
    `estimate_` is None if `folds` is 0, if there is one class, or if there are too few pictures.
    """
    folds = 0 if folds == 0 else whole_number("folds", folds, 2, MOST_FOLDS)
    job = prepare_training(data_path, class_indices, split, preset, config, settings)
    if job.chosen.gave_way:  # a command says so in the line on what it read
        log.warning(job.chosen.in_words)
    outcome = train_and_estimate(job.pictures, job.chosen.settings, folds, n_jobs)
    warn_of_training(outcome, folds)

    classifier = BovwClassifier.from_model(outcome.model, n_jobs=n_jobs)
    if outcome.held_out:
        data = {"class_indices": job.classes, "split": split, "folds": folds}
        model = {"preset": preset, "config": config and str(config), "settings": settings}
        call = call_in_words("bovw.train", data_path, **data, **model)
        classifier.estimate_ = Estimate(outcome, job.dataset.title, call)
    return classifier


class TrainingJob(NamedTuple):
    """The pictures to train on, and the settings to train with."""

    dataset: Dataset
    #: The classes in the order that the user gave. The pictures are in sorted order of class.
    classes: list[str]
    pictures: list[Picture]
    chosen: ChosenSettings


def prepare_training(
    data_path: str | Path,
    class_indices: ClassChoice | None,
    split: str | None,
    preset: str | None,
    config: str | Path | None,
    changes: Mapping[str, Any] | None,
) -> TrainingJob:
    """Choose the settings and list the pictures, without reading any yet."""
    chosen = choose_settings(preset, config, changes, usual_preset=TRAINING_PRESET)
    dataset = open_dataset(data_path, TRAIN, split, may_be_one_class=True)
    if class_indices is None:
        class_indices = range(1, len(dataset.classes) + 1)
    by_class = dataset.select(class_indices, fewest=1)
    pictures = [picture for name in sorted(by_class) for picture in by_class[name]]
    log_reading(dataset, pictures, chosen.in_words)
    if len(by_class) > 1 and len(pictures) == len(by_class):
        log.warning(f"each class has one picture. {_TRY_INDEX}")
    elif len(dataset.classes) == 1:
        log.info(f"These pictures are taken as one class. {_TRY_INDEX}")
    return TrainingJob(dataset, list(by_class), pictures, chosen)


def warn_of_training(outcome: TrainingOutcome, folds: int) -> None:
    """Point out identical pictures in two classes, and an estimate that could not be made."""
    warn_of_duplicates(outcome.duplicates)
    if folds and len(outcome.model.classes) > 1 and not outcome.held_out:
        log.warning(
            "there are too few distinct pictures to estimate the accuracy; add other views."
        )
