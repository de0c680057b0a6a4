"""Training on all of a user's pictures, estimating how well that does, and testing it later."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bovw.classification.model import Model, find_copies
from bovw.classification.protocol import find_duplicates
from bovw.classification.recipes import planned
from bovw.classification.result import TRAINING_PICTURE, Result
from bovw.classification.settings import Settings
from bovw.classification.words import telling_words
from bovw.data.copies import Prints
from bovw.data.dataset import Dataset, Picture
from bovw.data.folds import draw_folds, held_out_sets
from bovw.data.pictures import Source, preload
from bovw.encoding.codebook import TooFewDescriptorsError
from bovw.support.errors import InputError
from bovw.support.progress import shown_by, stage, timed
from bovw.support.text import listed

#: This many held-out pictures put the estimate within about a point; more folds are not run.
ENOUGH_HELD_OUT = 500


@dataclass(frozen=True)
class Estimate:
    """For each held-out picture, its label and whether it was classified correctly."""

    labels: np.ndarray
    correct: np.ndarray
    #: Near copies share one vote, or a long video would outvote every other view.
    weights: np.ndarray

    def accuracy(self, which: np.ndarray | slice = slice(None)) -> float:
        """Of all the held-out pictures, or of some."""
        return float(np.average(self.correct[which], weights=self.weights[which]))

    def by_class(self) -> dict[str, float]:
        """The accuracy of each class that could be held out."""
        names = np.unique(self.labels).tolist()
        return {name: self.accuracy(self.labels == name) for name in names}


@dataclass(frozen=True)
class Training:
    """What was found on the way to a model."""

    estimate: Estimate | None
    duplicates: list[list[str]]
    #: For each picture, the first of its copies and near copies.
    groups: np.ndarray


def train_on_all(
    pictures: Sequence[Picture],
    settings: Settings,
    folds: int,
    n_jobs: int | None,
    keep: Callable[[Model], object],
) -> Training:
    """Train, hand the model to `keep`, and only then cross-validate, unless `folds` is 0."""
    labels, sources = np.array([p.label for p in pictures]), [p.source for p in pictures]
    targets = np.unique(labels, return_inverse=True)[1]
    images = preload(sources, planned(settings).framing, n_jobs, "Reading images")
    prints, groups = find_copies(sources, images, targets, n_jobs)
    keep(replace(Model.train(images, labels, settings, n_jobs, groups=groups), prints=prints))
    keys, estimate = prints.digests.tolist(), None
    if folds:
        # A file that is there twice is one test, not two.
        once = sorted({pair: i for i, pair in enumerate(zip(labels, keys, strict=True))}.values())
        distinct = [images[index] for index in once]
        estimate = _estimate(distinct, labels[once], groups[once], settings, folds, n_jobs)
    return Training(estimate, find_duplicates(pictures, keys, len(pictures)), groups)


def _estimate(
    images: list[Source],
    labels: np.ndarray,
    groups: np.ndarray,
    settings: Settings,
    n_folds: int,
    n_jobs: int | None,
) -> Estimate | None:
    targets = np.unique(labels, return_inverse=True)[1]
    folds, weights = draw_folds(targets, groups, n_folds), 1 / np.bincount(groups)[groups]
    held_sets = held_out_sets(folds, targets, ENOUGH_HELD_OUT, groups)
    if not held_sets:
        return None
    correct = []
    with stage("Cross-validating", len(held_sets)) as advance, shown_by(None):
        for held in held_sets:
            train, test = ([images[i] for i in np.flatnonzero(part)] for part in (~held, held))
            try:
                model = Model.train(train, labels[~held], settings, n_jobs, False, groups[~held])
            except TooFewDescriptorsError:  # only all the pictures together give K of them
                return None
            correct.append(model.classes[model.scores(test, n_jobs).argmax(axis=1)] == labels[held])
            advance(1)
    tested = np.concatenate([np.flatnonzero(held) for held in held_sets])
    return Estimate(labels[tested], np.concatenate(correct), weights[tested])


def pictures_to_test(model: Model, dataset: Dataset) -> list[Picture]:
    """Every picture of `dataset`, whose classes must be among the model's."""
    classes = [str(label) for label in model.classes]
    if unknown := [folder for folder in dataset.classes if not dataset.label_of(folder, classes)]:
        raise InputError(
            f"The model has no class {unknown[0]}; rename or remove that folder. "
            f"It knows {listed(classes, 20)}."
        )
    test = [picture for own in dataset.relabelled(classes).values() for picture in own]
    if not test:
        raise InputError(f"The class folders of {dataset.title} hold no pictures; add some.")
    return test


def evaluate(
    model: Model, title: str, test: list[Picture], n_jobs: int | None, with_words: bool
) -> Result:
    """Test on these pictures, and find those that repeat training pictures."""
    classes = [str(label) for label in model.classes]
    sources = [picture.source for picture in test]
    with timed() as seconds:
        scores = model.scores(sources, n_jobs)
        words = telling_words(model, test, classes, n_jobs) if with_words else None
    with stage("Looking for training pictures"):
        prints, labels = Prints.of(sources, n_jobs), np.array([p.label for p in test])
        exact, near = model.prints.copies_among(prints, labels, n_jobs)
    duplicates = find_duplicates(test, prints.digests.tolist(), 0)
    for index in np.flatnonzero(exact):
        duplicates.append([test[index].name, TRAINING_PICTURE])
    return Result(
        title,
        classes,
        model.class_sizes,
        test,
        scores,
        model.settings,
        None,
        seconds,
        duplicates,
        words,
        exact | near,
    )
