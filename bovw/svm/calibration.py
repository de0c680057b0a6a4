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

from bovw.data.folds import draw_folds, held_out_sets
from bovw.svm.one_versus_all import train_on_gram

_FOLDS = 5
_SAMPLE = 2000
#: Held-out samples, ample for two numbers.
_ENOUGH = 1000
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
    def learn(
        cls,
        gram: np.ndarray,
        targets: np.ndarray,
        groups: np.ndarray,
        C: float,
        n_jobs: int | None = None,
    ) -> Self:
        """Cross-validate SVMs on the kernel matrix of the training set, keeping `groups` whole."""
        from scipy.optimize import minimize_scalar

        sizes = np.bincount(targets)
        scores, truth = _held_out_scores(gram, targets, groups, C, n_jobs)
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


def is_uneven(targets: np.ndarray) -> bool:
    """Whether class sizes differ by enough to bias the scores."""
    sizes = np.bincount(targets)
    return bool(sizes.max() > 1.2 * sizes.min())


def calibration_sample(targets: np.ndarray) -> np.ndarray:
    """About 2,000 of many samples, in the classes' proportions but with some of each."""
    quotas = np.maximum(np.bincount(targets) * _SAMPLE / len(targets), _FOLDS)
    order = np.lexsort((np.random.default_rng(0).random(len(targets)), targets))
    ranks = np.argsort(order) - np.searchsorted(targets[order], targets)
    return np.flatnonzero(ranks < quotas[targets])


def _held_out_scores(
    gram: np.ndarray, targets: np.ndarray, groups: np.ndarray, C: float, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    scores, done = np.empty((len(targets), targets.max() + 1)), np.zeros(len(targets), bool)
    for held in held_out_sets(draw_folds(targets, groups, _FOLDS), targets, _ENOUGH, groups):
        weights, biases = train_on_gram(gram[np.ix_(~held, ~held)], targets[~held], C, n_jobs)
        scores[held] = np.einsum("ij,kj->ik", gram[np.ix_(held, ~held)], weights) + biases
        done |= held
    return scores[done], targets[done]


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
