"""The result of testing a classifier, with its figures as numbers and as sentences."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from bovw.classification.metrics import RocCurves, by_class, confusion_counts
from bovw.classification.settings import Settings
from bovw.data.dataset import Picture
from bovw.support.text import counted, listed
from bovw.svm.scores import margins
lazy from bovw.classification.reasons import Reasons

#: A model does not keep its training pictures' names, so `duplicates` has this text instead.
TRAINING_PICTURE = "one of the model's training pictures"

#: The figures that are averaged over several splits, and the facts that are also kept for each.
_AVERAGED = ("test_error", "mean_class_accuracy")
_KEPT_BY_SPLIT = ("seed", *_AVERAGED, "duplicates", "near_copies", "findings")
#: If more classes than this have an unusual number of pictures, ranges are given, not names.
_MOST_EXCEPTIONS = 5


@dataclass(frozen=True, kw_only=True)
class Result:
    """The scores that a model gave N test pictures for M classes, and what follows from them."""

    classes: list[str]
    #: How many training pictures each class had.
    train_counts: list[int]
    test: list[Picture]
    #: The scores (N, M), with columns in the order of `classes`.
    scores: np.ndarray
    settings: Settings
    #: The name of the data set.
    title: str = ""
    #: The seed that divided the pictures, unless they were not divided at random.
    split_seed: int | None = None
    #: The time that each stage took.
    seconds: dict[str, float] = field(default_factory=dict)
    #: Names of byte-identical pictures that are in two classes, or in both training and test.
    duplicates: list[list[str]] = field(default_factory=list)
    #: The explanations of the words and the mistakes, if a report needs them.
    reasons: Reasons | None = None
    #: A mask (N,) of the copies and near copies of training pictures, if they were looked for.
    repeats: np.ndarray | None = None
    #: What matters in the pictures, in words, if the channels' weights were learned.
    findings: str = ""
    #: The ROC and precision-recall curves of one class against the rest, if they were asked for.
    curves: RocCurves | None = None

    @cached_property
    def truth(self) -> np.ndarray:
        """Each test picture's class (N,), as a position in `classes`."""
        columns = {name: column for column, name in enumerate(self.classes)}
        return np.array([columns[picture.label] for picture in self.test])

    @cached_property
    def predicted(self) -> np.ndarray:
        """The best-scoring class (N,) of each picture. A tie goes to the name that sorts first."""
        columns_by_name = np.argsort(self.classes)
        first_best = self.scores[:, columns_by_name].argmax(axis=1)
        return columns_by_name[first_best]

    @cached_property
    def margins(self) -> np.ndarray:
        """Each test picture's own score minus its best other score (N,)."""
        return margins(self.scores, self.truth)

    @cached_property
    def confusion(self) -> np.ndarray:
        """The confusion matrix (M, M), whose rows are true classes and columns predicted ones."""
        return confusion_counts(self.truth, self.predicted, len(self.classes))

    @property
    def n_errors(self) -> int:
        """How many test pictures were given a wrong class."""
        return int((self.truth != self.predicted).sum())

    @property
    def test_error(self) -> float:
        """The share of the test pictures that were given a wrong class."""
        return self.n_errors / len(self.test)

    @property
    def mean_class_accuracy(self) -> float:
        """The mean of the classes' accuracies, over those that have test pictures."""
        n_right = self.confusion.diagonal()
        n_tested = self.confusion.sum(axis=1)
        is_tested = n_tested > 0
        return float((n_right[is_tested] / n_tested[is_tested]).mean())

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
        exact_copies = [group[0] for group in self.duplicates if TRAINING_PICTURE in group]
        example = exact_copies[0] if exact_copies else self.test[self.repeats.argmax()].name
        wrong = self.truth != self.predicted
        sentence = (
            f"Copies or near copies of training pictures make up {self.repeats.sum()} of the "
            f"{counted(len(self.test), 'test picture')}, such as {example}"
        )
        if self.repeats.all():
            return f"{sentence}; this is no test of fresh pictures."
        return f"{sentence}; without them the test error is {wrong[~self.repeats].mean():.1%}."


def about_findings(findings: str) -> str:
    """A model's findings as a sentence, or nothing if it has none."""
    return f"In the training pictures, {findings}." if findings else ""


def leaving_out(classes: list[str]) -> str:
    """A phrase to put after an accuracy, which names the classes that could not be tested."""
    return f", leaving out {listed(classes)}, which could not be tested" if classes else ""


def worst_confusions(confusion: np.ndarray, count: int) -> list[tuple[int, int]]:
    """The (true, predicted) pairs of classes with the most errors, worst first."""
    errors = confusion - np.diag(confusion.diagonal())
    pairs = [(true, predicted) for true, predicted in np.argwhere(errors).tolist()]
    return sorted(pairs, key=lambda pair: -errors[pair])[:count]


def summary(results: Sequence[Result]) -> dict[str, Any]:
    """The results of one or more splits as plain data for JSON.

    Over several splits, the error and accuracy are means, and the confusion matrix is the sum.
    """
    first = results[0]
    data: dict[str, Any] = {"data": first.title}
    for rate in _AVERAGED:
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
        data["splits"] = [_split_summary(result) for result in results]
    return data


def _split_summary(result: Result) -> dict[str, Any]:
    data = summary([result])
    return {key: data[key] for key in _KEPT_BY_SPLIT}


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
    """Sentences on which data set was used, how much of it, and how it was divided."""
    first = results[0]
    return (
        f"Data: {first.title}, {len(first.classes)} classes, {sum(first.train_counts)} training "
        f"and {len(first.test)} test pictures. {split_in_words(results)}"
    )


def split_in_words(results: Sequence[Result]) -> str:
    """A sentence on how each class's pictures were divided between training and test."""
    first, last = results[0], results[-1]
    sizes = _class_sizes_in_words(first)
    if first.split_seed is None:
        return f"{sizes}."
    if len(results) == 1:
        return f"{sizes}, drawn at random with seed {first.split_seed}."
    return f"{sizes}, drawn at random with seeds {first.split_seed} to {last.split_seed}."


def _class_sizes_in_words(result: Result) -> str:
    """The usual numbers of pictures and the few classes that differ, or else the ranges."""
    test_counts = result.confusion.sum(axis=1).tolist()
    counts = list(zip(result.train_counts, test_counts, strict=True))
    usual, _ = Counter(counts).most_common(1)[0]
    exceptions = []
    for name, (n_train, n_test) in zip(result.classes, counts, strict=True):
        if (n_train, n_test) != usual:
            exceptions.append(f"{n_train} and {n_test} for {name}")

    if len(exceptions) > _MOST_EXCEPTIONS or len(exceptions) >= len(counts) / 2:
        train_range = _range_in_words(result.train_counts)
        return f"Each class trains on {train_range} and tests on {_range_in_words(test_counts)}"
    n_train, n_test = usual
    text = f"Each class trains on {n_train} and tests on {n_test}"
    if exceptions:
        text += f" ({'; '.join(exceptions)})"
    return text


def _range_in_words(numbers: list[int]) -> str:
    low, high = min(numbers), max(numbers)
    return str(low) if low == high else f"{low} to {high}"
