"""What `bovw train` finds out: the cross-validated accuracy, and the labels that it doubts.

A picture's margin is its own class's score minus the best other score, from SVMs that were not
trained on the picture. A margin far below 0 suggests that the picture's label is wrong.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bovw.classification.metrics import ByClass, by_class, confusion_counts
from bovw.classification.model import Model
from bovw.classification.result import Result, about_findings, leaving_out
from bovw.data.dataset import Picture
from bovw.support.text import counted

#: How many pictures are ranked by their margin, and how many of those are shown.
_RANKED = 50
_SHOWN = 12


@dataclass(frozen=True)
class HeldOut:
    """The n training pictures that were scored by SVMs which had not seen them."""

    #: Their positions (n,) among the training pictures, their classes (n,) and scores (n, M).
    rows: np.ndarray
    truth: np.ndarray
    scores: np.ndarray
    #: Each picture's weight (n,). A group of k near copies gets 1/k each, so that the many frames
    #: of one video count as one picture.
    weights: np.ndarray

    def accuracy(self) -> float:
        """The weighted share of the pictures whose own class scored highest."""
        is_correct = self.scores.argmax(axis=1) == self.truth
        return float(np.average(is_correct, weights=self.weights))

    def weighted_confusion(self) -> np.ndarray:
        """The confusion matrix (M, M), in which each group of near copies counts once."""
        predicted = self.scores.argmax(axis=1)
        return confusion_counts(self.truth, predicted, self.scores.shape[1], self.weights)


@dataclass(frozen=True)
class TrainingOutcome:
    """A model that was trained on all the pictures, and what was found on the way."""

    model: Model
    pictures: Sequence[Picture]
    #: For each picture (N,), the position of the first of its copies and near copies.
    groups: np.ndarray
    #: The names of identical pictures that lie in two classes.
    duplicates: list[list[str]]
    #: None if no estimate was asked for, or there are too few pictures for one.
    held_out: HeldOut | None

    def as_result(self, title: str = "") -> Result:
        """The held-out pictures and their scores, as if they were a test."""
        assert self.held_out
        return Result(
            title=title,
            classes=self.model.names,
            train_counts=self.model.class_sizes,
            test=[self.pictures[row] for row in self.held_out.rows],
            scores=self.held_out.scores,
            settings=self.model.settings,
        )

    def lowest_margins(self) -> list[dict[str, Any]]:
        """The held-out pictures with the lowest margins, starting at the least believable label."""
        if not self.held_out:
            return []
        result = self.as_result()
        ranked = np.argsort(result.margins, kind="stable")
        return [result.outcome_of(row) for row in ranked[:_RANKED]]

    def doubtful_labels(self) -> list[dict[str, Any]]:
        """The first few held-out pictures that were taken for another class."""
        return [picture for picture in self.lowest_margins()[:_SHOWN] if picture["margin"] < 0]

    def by_class(self) -> ByClass:
        """Each class's held-out rates, with its counts of pictures and of distinct pictures."""
        names = self.model.names
        confusion = np.zeros((len(names), len(names)))
        if self.held_out:
            confusion = self.held_out.weighted_confusion()
        figures = by_class(confusion, names)
        distinct = Counter(self.pictures[first].label for first in np.unique(self.groups))
        for name, size in zip(names, self.model.class_sizes, strict=True):
            figures[name] |= {"pictures": size, "distinct": distinct[name]}
        return figures

    def summary(self) -> dict[str, Any]:
        """The outcome as plain data for JSON."""
        figures = self.by_class()
        untested = [name for name in figures if figures[name]["recall"] is None]
        facts = {
            "classes": self.model.names,
            "n_train": len(self.pictures),
            "n_held_out": 0,
            "near_copies": len(self.pictures) - len(np.unique(self.groups)),
            "accuracy": None,
            "mean_class_accuracy": None,
            "by_class": figures,
            "confusion_matrix": None,
            "findings": self.model.findings,
            "scale": self.model.vectoriser.preprocessing.scale,
            "untested_classes": untested,
            "suspects": self.lowest_margins(),
            "duplicates": self.duplicates,
        }
        if self.held_out:
            recalls = [figures[name]["recall"] for name in figures if name not in untested]
            facts["n_held_out"] = len(self.held_out.rows)
            facts["accuracy"] = self.held_out.accuracy()
            facts["mean_class_accuracy"] = float(np.mean(recalls))
            facts["confusion_matrix"] = self.as_result().confusion.tolist()
        return facts

    def in_words(self) -> list[str]:
        """Paragraphs on the findings, the copies and the accuracy. Some may be empty."""
        facts = self.summary()
        paragraphs = [about_findings(self.model.findings)]
        scale = facts["scale"]
        if scale:
            paragraphs.append(
                f"The pictures' level counts, so those of more than 8 bits share one scale, from "
                f"{scale.low:g} to {scale.high:g}. New ones must be in the same unit."
            )
        usual = self.model.novelty.usual_scale
        if usual:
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
        if self.held_out:
            paragraphs.append(
                f"The cross-validated accuracy is {facts['accuracy']:.1%} on "
                f"{counted(facts['n_held_out'], 'held-out picture')} (mean per class: "
                f"{facts['mean_class_accuracy']:.1%}){leaving_out(facts['untested_classes'])}."
            )
        return paragraphs
