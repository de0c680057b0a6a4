"""Testing a trained model of several classes on labelled pictures."""

from dataclasses import replace

import numpy as np

from bovw.classification.duplicates import find_duplicates
from bovw.classification.metrics import RocCurves
from bovw.classification.model import Model
from bovw.classification.result import TRAINING_PICTURE, Result
from bovw.data.copies import Fingerprints
from bovw.data.dataset import Dataset, Picture
from bovw.support.errors import InputError
from bovw.support.progress import stage, timed
from bovw.support.text import listed


def pictures_to_test(model: Model, dataset: Dataset) -> list[Picture]:
    """Every picture of `dataset`, whose classes must be among the model's."""
    for folder in dataset.classes:
        if not dataset.label_of(folder, model.names):
            raise InputError(
                f"The model has no class {folder}; rename or remove that folder. "
                f"It knows {listed(model.names, 20)}."
            )
    test = []
    # A folder's name may be spelt a little differently, so the pictures get the model's spelling.
    for pictures in dataset.relabelled(model.names).values():
        test += pictures
    if not test:
        raise InputError(f"The class folders of {dataset.title} hold no pictures; add some.")
    return test


def evaluate(model: Model, test: list[Picture], n_jobs: int | None) -> Result:
    """Test the model on these pictures, and find those that repeat its training pictures."""
    sources = [picture.source for picture in test]
    labels = np.array([picture.label for picture in test])
    with timed() as seconds:
        scores = model.scores(sources, n_jobs)
    with stage("Looking for training pictures"):
        fingerprints = Fingerprints.of(sources, n_jobs)
        is_copy, is_near_copy = model.fingerprints.copies_among(fingerprints, labels, n_jobs)
    # First the test pictures that repeat each other, and then those that repeat training pictures.
    duplicates = find_duplicates(test, fingerprints.digests.tolist(), n_train=0)
    for row in np.flatnonzero(is_copy):
        duplicates.append([test[row].name, TRAINING_PICTURE])
    return Result(
        classes=model.names,
        train_counts=model.class_sizes,
        test=test,
        scores=scores,
        settings=model.settings,
        seconds=seconds,
        duplicates=duplicates,
        repeats=is_copy | is_near_copy,
        findings=model.findings,
    )


def with_curves(result: Result, model: Model, name: str) -> Result:
    """The result with the ROC and precision-recall curves of one class against the rest."""
    column = model.names.index(name)
    probabilities = model.calibration.probabilities(result.scores)[:, column]
    curves = RocCurves.of(name, "probability", probabilities, result.truth == column)
    return replace(result, curves=curves)
