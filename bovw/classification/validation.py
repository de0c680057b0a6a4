"""Training on all of a user's pictures, estimating how well that does, and testing it later."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bovw.classification.metrics import by_class, confusion_counts
from bovw.classification.model import Model
from bovw.classification.protocol import find_duplicates
from bovw.classification.reasons import Reasons, find_reasons
from bovw.classification.result import TRAINING_PICTURE, Result, about_findings, leaving_out
from bovw.classification.settings import Settings
from bovw.classification.training import Trainer
from bovw.classification.training_set import TrainingSet
from bovw.data.copies import Fingerprints
from bovw.data.dataset import Dataset, Picture
from bovw.data.folds import even_folds, held_out_sets
from bovw.encoding.codebook import TooFewDescriptorsError
from bovw.support.errors import InputError
from bovw.support.progress import shown_by, stage, timed
from bovw.support.text import counted, listed
from bovw.svm.calibration import FOLDS, fair_scores

#: This many held-out pictures put the estimate within about a point; more folds are not run.
ENOUGH_HELD_OUT = 500
#: Doubtful labels that are shown, and that are ranked in JSON.
_SHOWN, _RANKED = 12, 50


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

    def accuracy(self) -> float:
        """Of the held-out pictures."""
        return float(np.average(self.correct, weights=self.weights))

    def confusion(self) -> np.ndarray:
        """The confusion matrix of the votes."""
        predicted = self.scores.argmax(axis=1)
        return confusion_counts(self.truth, predicted, self.scores.shape[1], self.weights)


@dataclass(frozen=True)
class Training:
    """A model, and what was found on the way."""

    model: Model
    estimate: Estimate | None
    duplicates: list[list[str]]
    #: For each picture, the first of its copies and near copies.
    groups: np.ndarray
    pictures: Sequence[Picture]

    def held_out(self, title: str = "") -> Result:
        """The `estimate`, which there must be, as a test."""
        assert self.estimate
        model, test = self.model, [self.pictures[place] for place in self.estimate.places]
        scores = self.estimate.scores
        return Result(title, model.names, model.class_sizes, test, scores, model.settings)

    def ranking(self) -> list[dict[str, Any]]:
        """The held-out pictures with the lowest margins, from the least believable label on."""
        if not self.estimate:
            return []
        result = self.held_out()
        return [
            {
                "path": result.test[row].name,
                "label": result.test[row].label,
                "predicted": result.classes[result.predicted[row]],
                "margin": float(result.margins[row]),
            }
            for row in np.argsort(result.margins, kind="stable")[:_RANKED]
        ]

    def suspects(self) -> list[dict[str, Any]]:
        """The first few of the `ranking`, as far as they were taken for another class."""
        return [picture for picture in self.ranking()[:_SHOWN] if picture["margin"] < 0]

    def summary(self) -> dict[str, Any]:
        """Plain data for JSON."""
        estimate, names = self.estimate, self.model.names
        distinct = Counter(self.pictures[first].label for first in np.unique(self.groups))
        figures = by_class(estimate.confusion() if estimate else np.zeros([len(names)] * 2), names)
        for name, size in zip(names, self.model.class_sizes, strict=True):
            figures[name] |= {"pictures": size, "distinct": distinct[name]}
        recalls = [own["recall"] for own in figures.values() if own["recall"] is not None]
        return {
            "classes": names,
            "n_train": len(self.pictures),
            "n_held_out": len(estimate.places) if estimate else 0,
            "near_copies": len(self.pictures) - distinct.total(),
            "accuracy": estimate and estimate.accuracy(),
            "mean_class_accuracy": estimate and float(np.mean(recalls)),
            "by_class": figures,
            "confusion_matrix": estimate and self.held_out().confusion.tolist(),
            "findings": self.model.findings,
            "scale": self.model.vectoriser.preprocessing.scale,
            "untested_classes": [name for name in names if figures[name]["recall"] is None],
            "suspects": self.ranking(),
            "duplicates": self.duplicates,
        }

    def in_words(self) -> list[str]:
        """Paragraphs on the findings, the copies and the accuracy. Some may be empty."""
        facts, paragraphs = self.summary(), [about_findings(self.model.findings)]
        if scale := facts["scale"]:
            paragraphs.append(
                f"The pictures' level counts, so those of more than 8 bits share one scale, from "
                f"{scale.low:g} to {scale.high:g}. New ones must be in the same unit."
            )
        if usual := self.model.novelty.usual_scale:
            paragraphs.append(
                f"A picture of more than 8 bits will be unknown if its level is far outside "
                f"{usual.low:g} to {usual.high:g}."
            )
        if facts["near_copies"]:
            paragraphs.append(
                f"Copies and near copies of other pictures make up {facts['near_copies']} of the "
                f"{facts['n_train']}. All are trained on, but none is tested against its own "
                "copies, and each group counts once in the rates."
            )
        if self.estimate:
            paragraphs.append(
                f"The cross-validated accuracy is {facts['accuracy']:.1%} on "
                f"{counted(facts['n_held_out'], 'held-out picture')} (mean per class: "
                f"{facts['mean_class_accuracy']:.1%}){leaving_out(facts['untested_classes'])}."
            )
        return paragraphs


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
    model, keys, estimate = trainer.model(), data.fingerprints.digests.tolist(), None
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
    duplicates = find_duplicates(pictures, keys, len(pictures))
    return Training(model, estimate, duplicates, data.groups, pictures)


def _cross_validated(
    data: TrainingSet, n_folds: int, score: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Each picture's scores (N, M) from `score(held)`, or NaN if it was never held out."""
    folds = even_folds(data.targets, data.groups, n_folds)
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
    model: Model, title: str, test: list[Picture], n_jobs: int | None, with_reasons: bool
) -> Result:
    """Test on these pictures, and find those that repeat training pictures."""
    classes = model.names
    sources = [picture.source for picture in test]
    with timed() as seconds:
        scores = model.scores(sources, n_jobs)
        result = Result(title, classes, model.class_sizes, test, scores, model.settings)
        reasons = Reasons.of(find_reasons(model, result, n_jobs)) if with_reasons else None
    with stage("Looking for training pictures"):
        fingerprints, labels = Fingerprints.of(sources, n_jobs), np.array([p.label for p in test])
        exact, near = model.fingerprints.copies_among(fingerprints, labels, n_jobs)
    duplicates = find_duplicates(test, fingerprints.digests.tolist(), 0)
    for index in np.flatnonzero(exact):
        duplicates.append([test[index].name, TRAINING_PICTURE])
    return replace(
        result,
        seconds=seconds,
        duplicates=duplicates,
        reasons=reasons,
        repeats=exact | near,
        findings=model.findings,
    )
