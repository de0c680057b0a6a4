"""Training on all of a user's pictures, estimating how well that does, and testing it later."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bovw.classification.model import Model
from bovw.classification.protocol import find_duplicates
from bovw.classification.result import TRAINING_PICTURE, Result
from bovw.classification.settings import Settings
from bovw.classification.training import Trainer
from bovw.classification.training_set import TrainingSet
from bovw.classification.words import telling_words
from bovw.data.copies import Prints
from bovw.data.dataset import Dataset, Picture
from bovw.data.folds import draw_folds, held_out_sets
from bovw.encoding.codebook import TooFewDescriptorsError
from bovw.support.errors import InputError
from bovw.support.progress import shown_by, stage, timed
from bovw.support.text import listed
from bovw.svm.calibration import FOLDS, fair_scores

#: This many held-out pictures put the estimate within about a point; more folds are not run.
ENOUGH_HELD_OUT = 500


@dataclass(frozen=True)
class Estimate:
    """The held-out pictures' positions among the training pictures, classes and scores (n, M)."""

    places: np.ndarray
    truth: np.ndarray
    scores: np.ndarray
    #: Near copies share one vote, or a long video would outvote every other view.
    weights: np.ndarray

    @property
    def correct(self) -> np.ndarray:
        return self.scores.argmax(axis=1) == self.truth

    def accuracy(self, which: np.ndarray | slice = slice(None)) -> float:
        """Of all the held-out pictures, or of some."""
        return float(np.average(self.correct[which], weights=self.weights[which]))

    def by_class(self) -> dict[int, float]:
        """The accuracy of each class that could be held out, by its score column."""
        return {c: self.accuracy(self.truth == c) for c in np.unique(self.truth).tolist()}


@dataclass(frozen=True)
class Training:
    """A model, and what was found on the way."""

    model: Model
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
    labels, sources = [p.label for p in pictures], [p.source for p in pictures]
    data = TrainingSet.read(sources, labels, settings, n_jobs)
    trainer = Trainer(data, settings, n_jobs)
    model, keys, estimate = trainer.model(), data.prints.digests.tolist(), None
    keep(model)
    if folds and len(data.classes) > 1:
        if trainer.audition:
            scores = _scores_from_vectors(trainer, model, folds)
        else:
            del trainer  # its vectors are of no use to a fold that learns its own vocabulary
            scores = _scores_from_pictures(data, settings, folds, n_jobs)
        # A file that is there twice is one test, not two.
        once = np.array(
            sorted({pair: n for n, pair in enumerate(zip(labels, keys, strict=True))}.values())
        )
        if len(places := once[~np.isnan(scores[once, 0])]):
            groups = data.groups[places]
            weights = 1 / np.bincount(groups)[groups]
            estimate = Estimate(places, data.targets[places], scores[places], weights)
    return Training(model, estimate, find_duplicates(pictures, keys, len(pictures)), data.groups)


def _cross_validated(
    data: TrainingSet, n_folds: int, score: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Each picture's scores (N, M) from `score(held)`, or NaN if it was never held out."""
    folds = draw_folds(data.targets, data.groups, n_folds)
    held_sets = held_out_sets(folds, data.targets, ENOUGH_HELD_OUT, data.groups)
    scores = np.full((len(folds), len(data.classes)), np.nan)
    with stage("Cross-validating", len(held_sets)) as advance, shown_by(None):
        for held in held_sets:
            scores[held] = score(held)
            advance(1)
    return scores


def _scores_from_pictures(
    data: TrainingSet, settings: Settings, n_folds: int, n_jobs: int | None
) -> np.ndarray:
    def score(held: np.ndarray) -> np.ndarray:
        try:
            trainer = Trainer(data.part(np.flatnonzero(~held)), settings, n_jobs)
        except TooFewDescriptorsError:  # only all the pictures together give K of them
            return np.full(len(data.classes), np.nan)
        images = [data.images[index] for index in np.flatnonzero(held).tolist()]
        return trainer.model(for_scores_alone=True).scores(images, n_jobs)

    return _cross_validated(data, n_folds, score)


def _scores_from_vectors(trainer: Trainer, model: Model, n_folds: int) -> np.ndarray:
    """The vocabularies, which see no label, are shared. A small set's folds learn new weights.

    In a large set a dozen weights and the calibration's two numbers cannot flatter the result.
    """
    data, audition, origins = trainer.data, trainer.audition, trainer.origins
    if not (audition and audition.is_whole):
        if n_folds == FOLDS:
            return model.calibration.adjust(trainer.held_out)
        scores = trainer.problem.held_out(data.groups[origins], n_folds, ENOUGH_HELD_OUT)
        return model.calibration.adjust(scores[: len(data.targets)])

    def score(held: np.ndarray) -> np.ndarray:
        scores = fair_scores(audition.problem(held), held[origins], data.groups[origins])
        return scores[: held.sum()]

    return _cross_validated(data, n_folds, score)


def pictures_to_test(model: Model, dataset: Dataset) -> list[Picture]:
    """Every picture of `dataset`, whose classes must be among the model's."""
    classes = model.names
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
    classes = model.names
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
        model.findings,
    )
