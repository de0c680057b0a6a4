"""Precision and recall: of each class at the best score, and of one class at every threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bovw.support.text import counted

RATES = ("precision", "recall", "f1")
FALSE_ALARM_LIMITS = (0.01, 0.05)
#: By class, its `RATES` and its `support`, which counts its tested pictures.
ByClass = dict[str, dict[str, Any]]


def confusion_counts(
    truth: np.ndarray, predicted: np.ndarray, size: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """A row a true class and a column a predicted class."""
    return np.bincount(truth * size + predicted, weights, size * size).reshape(size, size)


def by_class(confusion: np.ndarray, classes: Sequence[str]) -> ByClass:
    """A class that was not tested has no rates. One that is never predicted has precision 0."""
    figures = {}
    counts = confusion.diagonal(), confusion.sum(axis=0), confusion.sum(axis=1)
    for name, right, called, own in zip(classes, *(c.tolist() for c in counts), strict=True):
        rates = (right / (called or 1), right / own, 2 * right / (called + own)) if own else None
        figures[name] = dict(zip(RATES, rates or [None] * 3, strict=True)) | {"support": round(own)}
    return figures


def percentages(figures: dict[str, Any]) -> list[str]:
    """One class's `RATES` as text."""
    return ["-" if figures[rate] is None else f"{figures[rate]:.1%}" for rate in RATES]


@dataclass(frozen=True)
class Curves:
    """One class against the rest. An alarm is a picture whose `unit` reaches a threshold."""

    name: str
    #: What `bovw predict` calls the number that is compared.
    unit: str
    #: Falling from infinity, with the true and the false alarms at each.
    thresholds: np.ndarray
    hits: np.ndarray
    false: np.ndarray

    @classmethod
    def of(cls, name: str, unit: str, values: np.ndarray, is_own: np.ndarray) -> Self:
        """There must be pictures of both kinds."""
        levels, places = np.unique(-values.astype(float), return_inverse=True)
        hits, false = (np.bincount(places, own).cumsum() for own in (is_own, ~is_own))
        return cls(name, unit, np.r_[np.inf, -levels], np.r_[0, hits], np.r_[0, false])

    @property
    def recall(self) -> np.ndarray:
        return self.hits / self.hits[-1]

    @property
    def false_alarms(self) -> np.ndarray:
        return self.false / self.false[-1]

    @property
    def precision(self) -> np.ndarray:
        return np.r_[1, self.hits[1:] / (self.hits + self.false)[1:]]

    @property
    def roc_auc(self) -> float:
        return float(np.diff(self.false_alarms) @ (self.recall[1:] + self.recall[:-1]) / 2)

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall) @ self.precision[1:])

    def operating_points(self) -> list[dict[str, Any]]:
        """For each limit, the lowest threshold whose false alarms stay within it, if any does."""
        places = np.searchsorted(self.false_alarms, FALSE_ALARM_LIMITS, "right") - 1
        return [
            {
                "limit": limit,
                "threshold": _roundest(*self.thresholds[at : at + 2].tolist()) if at else None,
                "false_alarms": float(self.false_alarms[at]),
                "recall": float(self.recall[at]),
                "precision": float(self.precision[at]),
            }
            for limit, at in zip(FALSE_ALARM_LIMITS, places, strict=True)
        ]

    def summary(self) -> dict[str, Any]:
        """Plain data for JSON."""
        curves = {key: getattr(self, key)[1:].tolist() for key in _CURVE_KEYS}
        return {
            "class": self.name,
            "unit": self.unit,
            "roc_auc": self.roc_auc,
            "average_precision": self.average_precision,
            "operating_points": self.operating_points(),
            "curves": curves,
        }

    def in_words(self) -> list[str]:
        """The areas, then a sentence for each operating point."""
        others = int(self.false[-1])
        sentences = [
            f"Telling {self.name} ({counted(int(self.hits[-1]), 'picture')}) from the rest "
            f"({others}), the area under the ROC curve is {self.roc_auc:.3f} and the average "
            f"precision {self.average_precision:.3f}."
        ]
        for point in self.operating_points():
            limit = f"at most {point['limit']:.0%} false alarms"
            sentences.append(
                f"No threshold gives {limit}."
                if point["threshold"] is None
                else f"For {limit}, flag a {self.unit} of {point['threshold']} or more: recall "
                f"{point['recall']:.1%}, precision {point['precision']:.1%}, false alarms "
                f"{point['false_alarms']:.1%}."
            )
        if others * FALSE_ALARM_LIMITS[0] < 1:
            sentences.append("With under 100 pictures in the rest, these thresholds are rough.")
        return sentences


_CURVE_KEYS = ("thresholds", "false_alarms", "recall", "precision")


def _roundest(high: float, low: float) -> float:
    """A short number that divides two neighbouring values, even if they are rounded a little."""
    middle = (high + low) / 2
    shortened = (round(middle, digits) for digits in range(2, 300))
    return next((number for number in shortened if low < number < high), high)
