"""What a test found, and the figures that follow from it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from bovw.classification.metrics import Curves, by_class, confusion_counts
from bovw.classification.settings import Settings
from bovw.data.dataset import Picture
from bovw.support.text import counted, listed
from bovw.svm.scores import margins
lazy from bovw.classification.reasons import Reasons

#: Stands in `duplicates` for a picture whose name a model does not know.
TRAINING_PICTURE = "one of the model's training pictures"


@dataclass(frozen=True, kw_only=True)
class Result:
    """The scores (N, M) of the test pictures, with columns in the order of `classes`."""

    classes: list[str]
    train_counts: list[int]
    test: list[Picture]
    scores: np.ndarray
    settings: Settings
    #: The name of the data set.
    title: str = ""
    split_seed: int | None = None
    seconds: dict[str, float] = field(default_factory=dict)
    #: Names of byte-identical pictures that are in two classes, or in both training and test.
    duplicates: list[list[str]] = field(default_factory=list)
    #: Only reports need them.
    reasons: Reasons | None = None
    #: Which test pictures are copies or near copies of training pictures, if that was looked into.
    repeats: np.ndarray | None = None
    #: See `Model.findings`.
    findings: str = ""
    #: One class against the rest, if that was asked for.
    curves: Curves | None = None

    @cached_property
    def truth(self) -> np.ndarray:
        """Each test picture's class, as a position in `classes`."""
        columns = {name: column for column, name in enumerate(self.classes)}
        return np.array([columns[picture.label] for picture in self.test])

    @cached_property
    def predicted(self) -> np.ndarray:
        """Each test picture's best-scoring class; ties go to the first name in sorted order."""
        by_name = np.argsort(self.classes)
        return by_name[self.scores[:, by_name].argmax(axis=1)]

    @cached_property
    def margins(self) -> np.ndarray:
        """Each test picture's own score minus its best other score."""
        return margins(self.scores, self.truth)

    @cached_property
    def confusion(self) -> np.ndarray:
        """Counts with a row a true class and a column a predicted class."""
        return confusion_counts(self.truth, self.predicted, len(self.classes))

    @property
    def n_errors(self) -> int:
        return int((self.truth != self.predicted).sum())

    @property
    def test_error(self) -> float:
        return self.n_errors / len(self.test)

    @property
    def mean_class_accuracy(self) -> float:
        """The mean over the classes that have test pictures."""
        totals = self.confusion.sum(axis=1)
        return float((self.confusion.diagonal()[totals > 0] / totals[totals > 0]).mean())

    @property
    def untested(self) -> list[str]:
        """The classes without test pictures, which no figure covers."""
        return [
            name for name, row in zip(self.classes, self.confusion, strict=True) if not row.any()
        ]

    def outcome_of(self, row: int) -> dict[str, Any]:
        """One test picture's path, true label, predicted class and margin."""
        return {
            "path": self.test[row].name,
            "label": self.test[row].label,
            "predicted": self.classes[self.predicted[row]],
            "margin": float(self.margins[row]),
        }

    def about_repeats(self) -> str:
        """A sentence on the test pictures that repeat training pictures, if any do."""
        if self.repeats is None or not self.repeats.any():
            return ""
        exact = (group[0] for group in self.duplicates if TRAINING_PICTURE in group)
        example = next(exact, self.test[self.repeats.argmax()].name)
        wrong = self.truth != self.predicted
        sentence = (
            f"Copies or near copies of training pictures make up {self.repeats.sum()} of the "
            f"{counted(len(self.test), 'test picture')}, such as {example}"
        )
        if self.repeats.all():
            return f"{sentence}; this is no test of fresh pictures."
        return f"{sentence}; without them the test error is {wrong[~self.repeats].mean():.1%}."


def about_findings(findings: str) -> str:
    """`Model.findings` as a sentence, if there are any."""
    return findings and f"In the training pictures, {findings}."


def leaving_out(classes: list[str]) -> str:
    """The words that follow a figure which does not cover these classes."""
    return f", leaving out {listed(classes)}, which could not be tested" if classes else ""


def worst_confusions(confusion: np.ndarray, count: int) -> list[tuple[int, int]]:
    """The (true, predicted) pairs with the most errors, worst first."""
    errors = confusion - np.diag(confusion.diagonal())
    order = np.argsort(-errors, axis=None, kind="stable")[: min(count, np.count_nonzero(errors))]
    return [divmod(int(flat), len(confusion)) for flat in order]


def summary(results: Sequence[Result]) -> dict[str, Any]:
    """Plain data for JSON. Over several splits, rates are means and the matrix is the sum."""
    first = results[0]
    data: dict[str, Any] = {"data": first.title}
    for rate in ("test_error", "mean_class_accuracy"):
        rates = [getattr(result, rate) for result in results]
        data[rate] = float(np.mean(rates))
        if len(results) > 1:
            data[f"{rate}_std"] = float(np.std(rates, ddof=1))
    confusion = np.sum([result.confusion for result in results], axis=0)
    data |= {
        "classes": first.classes,
        "confusion_matrix": confusion.tolist(),
        "by_class": by_class(confusion, first.classes),
        "findings": first.findings,
        "n_train": sum(first.train_counts),
        "n_test": len(first.test),
        "seed": first.split_seed,
        "settings": first.settings.values(),
        "duplicates": first.duplicates,
        "near_copies": None if first.repeats is None else int(first.repeats.sum()),
        "untested_classes": first.untested,
    }
    if first.curves:
        data["against_rest"] = first.curves.summary()
    if len(results) > 1:
        keys = (
            "seed",
            "test_error",
            "mean_class_accuracy",
            "duplicates",
            "near_copies",
            "findings",
        )
        splits = (summary([result]) for result in results)
        data["splits"] = [{key: split[key] for key in keys} for split in splits]
    return data


def error_in_words(results: Sequence[Result]) -> list[str]:
    """A sentence on the test error, and one on the mean per-class accuracy."""
    data = summary(results)
    error = f"The test error is {data['test_error']:.1%}"
    accuracy = f"The mean per-class accuracy is {data['mean_class_accuracy']:.1%}"
    if len(results) == 1:
        error += f": {results[0].n_errors} of {data['n_test']} test pictures were misclassified"
    else:
        error += (
            f" (mean of {len(results)} splits; standard deviation {data['test_error_std']:.1%})"
        )
        accuracy += f" (standard deviation {data['mean_class_accuracy_std']:.1%})"
    return [f"{error}.", f"{accuracy}{leaving_out(data['untested_classes'])}."]


def data_in_words(results: Sequence[Result]) -> str:
    """Which data set was used, how much of it, and how it was divided."""
    first = results[0]
    return (
        f"Data: {first.title}, {len(first.classes)} classes, {sum(first.train_counts)} training "
        f"and {len(first.test)} test pictures. {split_in_words(results)}"
    )


def split_in_words(results: Sequence[Result]) -> str:
    """How the pictures were divided, with the classes that differ from the rest."""
    first, last = results[0], results[-1]
    counts = list(zip(first.train_counts, first.confusion.sum(axis=1).tolist(), strict=True))
    (train, test), _ = Counter(counts).most_common(1)[0]
    others = [(n, c) for n, c in zip(first.classes, counts, strict=True) if c != (train, test)]
    if len(others) <= min(5, (len(counts) - 1) // 2):
        exceptions = "; ".join(f"{a} and {b} for {name}" for name, (a, b) in others)
        sizes = f"{train} and tests on {test}" + (f" ({exceptions})" if others else "")
    else:
        spans = [dict.fromkeys([min(part), max(part)]) for part in zip(*counts, strict=True)]
        sizes = " and tests on ".join(" to ".join(map(str, span)) for span in spans)
    if first.split_seed is None:
        return f"Each class trains on {sizes}."
    seeds = f"seeds {first.split_seed} to" if len(results) > 1 else "seed"
    return f"Each class trains on {sizes}, drawn at random with {seeds} {last.split_seed}."
