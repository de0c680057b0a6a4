"""Choosing each class's threshold: the lowest score at which a detection is shown.

The threshold with the best F1 on the validation scenes is chosen. F1 is the harmonic mean of
precision and recall, so it is high only with few false alarms and few misses.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bovw.data.annotations import Scene
from bovw.detection.base import BaseDetector
from bovw.detection.evaluation import Evaluation
from bovw.detection.scoring import evaluate
from bovw.detection.validation import FEWEST_OBJECTS


class ValidationResult(NamedTuple):
    """What the validation scenes say of a detector. Without any there are no thresholds."""

    thresholds: list[float]
    n_scenes: int = 0
    mean_ap: float = 0

    def history(self) -> dict[str, Any]:
        """The entries for a detector's `history`."""
        if not self.n_scenes:
            return {"held_out": 0}
        return {"held_out": self.n_scenes, "validation_map": self.mean_ap}


def validate(
    detector: BaseDetector, scenes: Sequence[Scene], n_jobs: int | None
) -> ValidationResult:
    """Test a detector on its validation scenes, and choose its thresholds there."""
    if not scenes:
        return ValidationResult([])
    evaluation = evaluate(detector, scenes, n_jobs=n_jobs)
    thresholds = best_thresholds(evaluation, detector.limits.shown)
    return ValidationResult(thresholds, len(scenes), round(evaluation.ap, 4))


def best_thresholds(evaluation: Evaluation, default: float) -> list[float]:
    """The threshold with the best F1 for each class.

    A class with few objects or no hit takes the one that is best for all classes together.
    """
    shared = _best_threshold(evaluation, default)
    return [
        _best_threshold(one_class, shared) if one_class.n_objects >= FEWEST_OBJECTS else shared
        for one_class in evaluation.by_class.values()
    ]


def _best_threshold(evaluation: Evaluation, default: float) -> float:
    scores, recall, precision = evaluation.curve
    if not recall.any():
        return default
    f1 = 2 * recall * precision / np.maximum(recall + precision, 1e-9)
    ties_with_next = np.flatnonzero(scores[:-1] == scores[1:])
    f1[ties_with_next] = 0  # no threshold separates equal scores
    last = int(f1.argmax())  # the last detection to keep
    # Halfway to the next score leaves room on both sides.
    below = scores[last + 1] if last + 1 < len(scores) else min(default, scores[last])
    halfway = (scores[last] + below) / 2
    # Four decimals, rounded down so that the last detection still reaches the threshold.
    return float(np.floor(halfway * 1e4) / 1e4)
