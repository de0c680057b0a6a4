"""Precision and recall, for a classifier's predictions and for a threshold on one class's score.

Precision is the share of the pictures given a class that belong to it. Recall is the share of the
class's own pictures that were given it. F1 is their harmonic mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bovw.support.text import counted

RATES = ("precision", "recall", "f1")
#: A threshold is suggested for each of these false-alarm rates.
FALSE_ALARM_LIMITS = (0.01, 0.05)
#: For each class's name: its `RATES`, and its `support`, which counts its tested pictures.
ByClass = dict[str, dict[str, Any]]

#: A float has no digits beyond about this many decimal places.
_MOST_DECIMALS = 300


def confusion_counts(
    truth: np.ndarray, predicted: np.ndarray, size: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """The confusion matrix (size, size), whose rows are true classes and columns predicted ones.

    `truth` (N,) and `predicted` (N,) are class numbers. A picture counts by its weight, or as 1.
    """
    flat_positions = truth * size + predicted
    return np.bincount(flat_positions, weights, minlength=size * size).reshape(size, size)


def by_class(confusion: np.ndarray, classes: Sequence[str]) -> ByClass:
    """Each class's precision, recall, F1 and support, from the confusion matrix (M, M).

    A class that was not tested has None for its rates. One never predicted has precision 0.
    """
    figures = {}
    for number, name in enumerate(classes):
        n_right = confusion[number, number].item()
        n_predicted = confusion[:, number].sum().item()
        n_tested = confusion[number].sum().item()
        rates: dict[str, float | None] = dict.fromkeys(RATES)
        if n_tested:
            rates["precision"] = n_right / n_predicted if n_predicted else 0.0
            rates["recall"] = n_right / n_tested
            rates["f1"] = 2 * n_right / (n_predicted + n_tested)
        figures[name] = rates | {"support": round(n_tested)}
    return figures


def percentages(figures: dict[str, Any]) -> list[str]:
    """One class's precision, recall and F1 as text, with a dash where there is none."""
    return ["-" if figures[rate] is None else f"{figures[rate]:.1%}" for rate in RATES]


@dataclass(frozen=True)
class RocCurves:
    """The ROC and precision-recall curves of one class against the rest.

    A picture is flagged if its value reaches a threshold. That is a hit if the picture belongs to
    the class, and otherwise a false alarm. Each array (T,) has an entry for each threshold.
    """

    name: str
    #: What `bovw predict` calls the value, such as "probability".
    unit: str
    #: The thresholds fall from infinity, which flags nothing, to one that flags every picture.
    thresholds: np.ndarray
    n_hits: np.ndarray
    n_false_alarms: np.ndarray

    @classmethod
    def of(cls, name: str, unit: str, values: np.ndarray, is_own: np.ndarray) -> Self:
        """The curves for pictures with these values (N,).

        The mask `is_own` (N,) marks the class's own pictures, which must be some but not all.
        """
        # Each distinct value is a threshold. np.unique sorts upwards, so the values are negated to
        # give the highest one rank 0.
        negated_thresholds, ranks = np.unique(-values.astype(float), return_inverse=True)
        own_by_rank = np.bincount(ranks, weights=is_own)
        others_by_rank = np.bincount(ranks, weights=~is_own)
        # A threshold flags the pictures of its own rank and of all the ranks before it.
        return cls(
            name,
            unit,
            thresholds=np.append(np.inf, -negated_thresholds),
            n_hits=np.append(0, own_by_rank.cumsum()),
            n_false_alarms=np.append(0, others_by_rank.cumsum()),
        )

    @property
    def recall(self) -> np.ndarray:
        """The share (T,) of the class's own pictures that are flagged."""
        return self.n_hits / self.n_hits[-1]

    @property
    def false_alarms(self) -> np.ndarray:
        """The share (T,) of the other pictures that are flagged."""
        return self.n_false_alarms / self.n_false_alarms[-1]

    @property
    def precision(self) -> np.ndarray:
        """The share (T,) of the flagged pictures that are hits, or 1 where none is flagged."""
        n_flagged = self.n_hits + self.n_false_alarms
        return np.append(1, self.n_hits[1:] / n_flagged[1:])

    @property
    def roc_auc(self) -> float:
        """The area under the curve of recall against false alarms, by the trapezium rule."""
        return float(np.diff(self.false_alarms) @ (self.recall[1:] + self.recall[:-1]) / 2)

    @property
    def average_precision(self) -> float:
        """The area under the steps of precision against recall."""
        return float(np.diff(self.recall) @ self.precision[1:])

    def operating_points(self) -> list[dict[str, Any]]:
        """For each false-alarm limit, the lowest threshold that keeps within it, with its rates.

        The threshold is None if the limit can be kept only by flagging nothing.
        """
        points = []
        for limit in FALSE_ALARM_LIMITS:
            last = np.searchsorted(self.false_alarms, limit, "right") - 1
            threshold = None
            if last > 0:
                high, low = self.thresholds[last : last + 2].tolist()
                threshold = _short_number_between(low, high)
            points.append(
                {
                    "limit": limit,
                    "threshold": threshold,
                    "false_alarms": float(self.false_alarms[last]),
                    "recall": float(self.recall[last]),
                    "precision": float(self.precision[last]),
                }
            )
        return points

    def summary(self) -> dict[str, Any]:
        """The curves as plain data for JSON, which cannot hold the infinite first threshold."""
        return {
            "class": self.name,
            "unit": self.unit,
            "roc_auc": self.roc_auc,
            "average_precision": self.average_precision,
            "operating_points": self.operating_points(),
            "curves": {
                "thresholds": self.thresholds[1:].tolist(),
                "false_alarms": self.false_alarms[1:].tolist(),
                "recall": self.recall[1:].tolist(),
                "precision": self.precision[1:].tolist(),
            },
        }

    def in_words(self) -> list[str]:
        """A sentence on the areas under the curves, and one for each operating point."""
        n_own = int(self.n_hits[-1])
        n_others = int(self.n_false_alarms[-1])
        sentences = [
            f"Telling {self.name} ({counted(n_own, 'picture')}) from the rest ({n_others}), the "
            f"area under the ROC curve is {self.roc_auc:.3f} and the average precision "
            f"{self.average_precision:.3f}."
        ]
        for point in self.operating_points():
            limit = f"at most {point['limit']:.0%} false alarms"
            if point["threshold"] is None:
                sentences.append(f"No threshold gives {limit}.")
            else:
                sentences.append(
                    f"For {limit}, flag a {self.unit} of {point['threshold']} or more: recall "
                    f"{point['recall']:.1%}, precision {point['precision']:.1%}, false alarms "
                    f"{point['false_alarms']:.1%}."
                )
        enough = round(1 / min(FALSE_ALARM_LIMITS))
        if n_others < enough:
            sentences.append(
                f"With under {enough} pictures in the rest, these thresholds are rough."
            )
        return sentences


def _short_number_between(low: float, high: float) -> float:
    """A number with few digits that lies about midway, such as 0.45 for 0.4312 and 0.4721.

    Any threshold between two neighbouring values flags the same pictures. One in the middle still
    does so when the values have been rounded for printing.
    """
    middle = (high + low) / 2
    for decimals in range(2, _MOST_DECIMALS):
        number = round(middle, decimals)
        if low < number < high:
            return number
    return high
