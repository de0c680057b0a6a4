"""Making one-versus-all scores fair to small classes, and turning them into probabilities.

Each of M classes has an SVM, which is trained to score that class +1 and the others -1. The SVM of
a small class scores new members barely above -1, so that class loses to the large ones. Class
weights do not help: they act on training errors, and vectors as long as ours leave none. Instead
each score's height above -1 is multiplied by a gain, (mean class size / class size)^exponent.

The probabilities are a softmax of the results, exp(b × score) / Σ exp(b × score), where b is called
the inverse temperature. The exponent and b are chosen to predict the true classes best, with every
class counting equally. They are fitted to held-out scores, which are those of samples that the SVMs
were not trained on; see cross_validation.py.
"""

from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import minimize_scalar

#: Classes count as unequal if the largest is more than this many times the smallest.
_UNEVEN_RATIO = 1.2
#: The exponents that are tried: 0, 0.05, ..., 1.
_EXPONENTS = np.linspace(0, 1, 21).tolist()
#: The range in which log(b) is sought.
_LOG_B_RANGE = (-5, 12)


@dataclass(frozen=True)
class Calibration:
    """A gain (M,) on each class's score, and the inverse temperature of the softmax."""

    gains: np.ndarray
    inverse_temperature: float = 4.0

    def adjust(self, scores: np.ndarray) -> np.ndarray:
        """The calibrated scores (N, M), from the SVMs' own."""
        # This is -1 + gain × (score + 1), written so that a gain of 1 changes nothing at all.
        return scores + (scores + 1) * (self.gains - 1)

    def probabilities(self, adjusted: np.ndarray) -> np.ndarray:
        """Probabilities (N, M) from calibrated scores, for classes that are equally common."""
        return np.exp(_log_softmax(self.inverse_temperature * adjusted))


def no_calibration(n_classes: int) -> Calibration:
    """The calibration that leaves scores as they are."""
    return Calibration(np.ones(n_classes))


def learn_calibration(held_out: np.ndarray, targets: np.ndarray) -> Calibration:
    """Fit a calibration to cross-validated scores (N, M), in which unscored rows are NaN.

    `targets` (N,) has each sample's true class, from 0 to M - 1.
    """
    class_sizes = np.bincount(targets)
    is_scored = ~np.isnan(held_out[:, 0])
    scores = held_out[is_scored]
    truth = targets[is_scored]
    if len(np.unique(truth)) < 2:  # one class alone would only teach it to favour that class
        return no_calibration(len(class_sizes))
    wanted = _soft_targets(truth, len(class_sizes))

    candidates = []
    losses = []
    exponents = _EXPONENTS if is_uneven(targets) else [0]
    for exponent in exponents:
        gains = (class_sizes.mean() / class_sizes) ** exponent
        inverse_temperature, loss = _fit_softmax(Calibration(gains).adjust(scores), wanted)
        candidates.append(Calibration(gains, inverse_temperature))
        losses.append(loss)
    return candidates[np.argmin(losses)]


def is_uneven(targets: np.ndarray) -> bool:
    """Whether class sizes differ by enough to bias the scores."""
    class_sizes = np.bincount(targets)
    return bool(class_sizes.max() > _UNEVEN_RATIO * class_sizes.min())


def _soft_targets(truth: np.ndarray, n_classes: int) -> np.ndarray:
    """The probabilities (n, M) that the softmax should give, divided by the true class's size.

    As in Platt scaling, the true class gets a little less than 1. Otherwise a few samples, all
    classified correctly, would teach the softmax to be certain.
    """
    doubt = 1 / (len(truth) + 2)
    wanted = np.full((len(truth), n_classes), doubt / (n_classes - 1))
    wanted[np.arange(len(truth)), truth] = 1 - doubt
    size_of_own_class = np.bincount(truth)[truth]
    return wanted / size_of_own_class[:, None]  # so that every class counts equally


def _fit_softmax(scores: np.ndarray, wanted: np.ndarray) -> tuple[float, float]:
    """The inverse temperature with the least cross-entropy, and that cross-entropy."""

    def cross_entropy(log_inverse_temperature: float) -> float:
        return -(wanted * _log_softmax(np.exp(log_inverse_temperature) * scores)).sum()

    best = minimize_scalar(cross_entropy, bounds=_LOG_B_RANGE)
    return float(np.exp(best.x)), best.fun


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
