"""Making one-versus-all scores fair to small classes, and turning them into probabilities.

An SVM with few positives scores new members of its class barely above -1, so it loses to the large
classes. Class weights do not help: they act on training errors, and these long vectors leave none.
Instead each score's height above -1 is multiplied by (mean size / class size)^exponent. The
exponent and the softmax's sharpness are those that best predict held-out scores, with every class
counting equally.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
lazy from scipy.optimize import minimize_scalar

from bovw.svm.problem import Problem

#: Folds, and held-out samples that are ample for two numbers.
FOLDS, ENOUGH = 5, 1000
_DEFAULT_SHARPNESS = 4.0


@dataclass(frozen=True)
class Calibration:
    """A gain (M,) on each class's score, and the sharpness of the softmax over the results."""

    gains: np.ndarray
    sharpness: float = _DEFAULT_SHARPNESS

    def adjust(self, scores: np.ndarray) -> np.ndarray:
        """Fair scores (N, M) from the SVMs' own."""
        return scores + (scores + 1) * (self.gains - 1)

    def probabilities(self, adjusted: np.ndarray) -> np.ndarray:
        """Probabilities (N, M) from fair scores, for classes that are equally likely beforehand."""
        return np.exp(_log_softmax(self.sharpness * adjusted))

    @classmethod
    def learn(cls, held_out: np.ndarray, targets: np.ndarray) -> Self:
        """Fit to the training samples' scores (N, M) from `Problem.held_out`."""
        sizes, is_scored = np.bincount(targets), ~np.isnan(held_out[:, 0])
        scores, truth = held_out[is_scored], targets[is_scored]
        if len(set(truth.tolist())) < 2:  # one class alone would only teach it to favour that class
            return cls(np.ones(len(sizes)))
        # Platt's soft targets: a few flawless answers must not yield certainty.
        doubt = 1 / (len(truth) + 2)
        wanted = np.full(scores.shape, doubt / (len(sizes) - 1))
        wanted[np.arange(len(truth)), truth] = 1 - doubt
        wanted /= np.bincount(truth)[truth, None]

        def best_with(exponent: float) -> tuple[float, Self]:
            gains = (sizes.mean() / sizes) ** exponent
            adjusted = cls(gains).adjust(scores)
            fit = minimize_scalar(
                lambda log: -(wanted * _log_softmax(np.exp(log) * adjusted)).sum(), bounds=(-5, 12)
            )
            return fit.fun, cls(gains, float(np.exp(fit.x)))

        exponents = np.linspace(0, 1, 21).tolist() if is_uneven(targets) else [0]
        return min(map(best_with, exponents), key=lambda candidate: candidate[0])[1]


def fair_scores(problem: Problem, held: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """`Problem.scores`, adjusted for unequal classes by what the other samples alone show."""
    scores, targets = problem.scores(held), problem.targets[~held]
    if not is_uneven(targets):
        return scores
    held_out = problem.without(held).held_out(groups, FOLDS, ENOUGH)
    return Calibration.learn(held_out[~held], targets).adjust(scores)


def is_uneven(targets: np.ndarray) -> bool:
    """Whether class sizes differ by enough to bias the scores."""
    sizes = np.bincount(targets)
    return bool(sizes.max() > 1.2 * sizes.min())


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
