"""Training on all of a user's pictures, estimating how well that does, and testing it later."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bovw.data.dataset import Dataset, Picture
from bovw.data.folders import folded
from bovw.data.pictures import Source, digests, preload
from bovw.encoding.codebook import TooFewDescriptorsError
from bovw.errors import InputError
from bovw.experiment.protocol import find_duplicates
from bovw.experiment.result import Result
from bovw.experiment.words import telling_words
from bovw.model import Model
from bovw.progress import shown_by, stage, timed
from bovw.settings import Settings
from bovw.svm.calibration import stratified_folds
from bovw.text import listed

#: This many held-out pictures put the estimate within about a point; more folds are not run.
ENOUGH_HELD_OUT = 500


@dataclass(frozen=True)
class Estimate:
    """For each held-out picture, its label and whether it was classified correctly."""

    labels: np.ndarray
    correct: np.ndarray

    def by_class(self) -> dict[str, float]:
        """The accuracy of each class that could be held out."""
        names = np.unique(self.labels).tolist()
        return {name: float(self.correct[self.labels == name].mean()) for name in names}


@dataclass(frozen=True)
class Training:
    """A model of all the pictures, and what was found on the way."""

    model: Model
    estimate: Estimate | None
    duplicates: list[list[str]]


def train_on_all(
    pictures: Sequence[Picture], settings: Settings, folds: int, n_jobs: int | None
) -> Training:
    """Train, and cross-validate unless `folds` is 0."""
    labels = np.array([picture.label for picture in pictures])
    images = preload([picture.source for picture in pictures], settings, n_jobs, "Reading images")
    keys = digests([picture.source for picture in pictures], n_jobs)
    model = Model.train(images, labels, settings, n_jobs)
    # A copy of a training picture is no test of anything.
    distinct = list({pair: i for i, pair in enumerate(zip(labels, keys, strict=True))}.values())
    estimate = folds and _estimate(
        [images[i] for i in distinct], labels[distinct], settings, folds, n_jobs
    )
    duplicates = find_duplicates(pictures, keys, len(pictures))
    return Training(replace(model, digests=frozenset(keys)), estimate or None, duplicates)


def _estimate(
    images: list[Source], labels: np.ndarray, settings: Settings, n_folds: int, n_jobs: int | None
) -> Estimate | None:
    folds = stratified_folds(np.unique(labels, return_inverse=True)[1], n_folds)
    held_sets = [folds == fold for fold in np.unique(folds[folds >= 0])]
    if not held_sets:
        return None
    held_sets = held_sets[: -(-ENOUGH_HELD_OUT // held_sets[0].sum())]
    correct = []
    with stage("Cross-validating", len(held_sets)) as advance, shown_by(None):
        for held in held_sets:
            train, test = ([images[i] for i in np.flatnonzero(part)] for part in (~held, held))
            try:
                model = Model.train(train, labels[~held], settings, n_jobs, for_probabilities=False)
            except TooFewDescriptorsError:  # only all the pictures together give K of them
                return None
            correct.append(model.classes[model.scores(test, n_jobs).argmax(axis=1)] == labels[held])
            advance(1)
    return Estimate(np.concatenate([labels[held] for held in held_sets]), np.concatenate(correct))


def evaluate(model: Model, dataset: Dataset, n_jobs: int | None, with_words: bool) -> Result:
    """Test on every picture of `dataset`, whose classes must be among the model's."""
    classes = [str(label) for label in model.classes]
    known = {folded(name): name for name in classes}
    test = []
    for folder in dataset.classes:
        label = folder if folder in classes else known.get(folded(folder))
        if label is None:
            raise InputError(
                f"The model has no class {folder}; rename or remove that folder. "
                f"It knows {listed(classes, 20)}."
            )
        test += [picture._replace(label=label) for picture in dataset.list_class(folder)]
    if not test:
        raise InputError(f"The class folders of {dataset.title} hold no pictures; add some.")
    sources = [picture.source for picture in test]
    with timed() as seconds:
        scores = model.scores(sources, n_jobs)
        words = telling_words(model, test, classes, n_jobs) if with_words else None
    keys = digests(sources, n_jobs)
    duplicates = find_duplicates(test, keys, 0)
    for picture, key in zip(test, keys, strict=True):
        if key in model.digests:
            duplicates.append([picture.name, "one of the model's training pictures"])
    return Result(
        dataset.title,
        classes,
        model.class_sizes,
        test,
        scores,
        model.settings,
        None,
        seconds,
        duplicates,
        words,
    )
