"""Learning the channels' weights by gradient descent, from the channels' kernel matrices.

A least-squares SVM's leave-one-out scores have a closed form, and so has their gradient by the
weights. A few steps down their cross-entropy, from the recipe's own weights, find what matters.
Going all the way, or picking channels one by one, would fit the noise in a few pictures.
"""

import numpy as np

from bovw.support.parallel import single_threaded_libraries
from bovw.svm.problem import BIAS, total_variance

_STEPS = 10
_LEARNING_RATE = 1.5
_RIDGE = 0.1
#: Steps are relative to the loss plus this, so that an easy task leaves the weights nearly alone.
_DAMPING = 2.0
#: A channel with a smaller share is dropped.
_NEGLIGIBLE = 0.025
#: A channel that hardly varies is not scaled up beyond this.
_LEAST_VARIANCE = 0.02

# Newton's method fits the softmax's inverse temperature, in these steps and within these limits.
_NEWTON_STEPS = 8
_FIRST_GUESS = 6.0
_LONGEST_STEP = 3
_LIMITS = (1, 25)


def learn_weights(grams: np.ndarray, targets: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Weights (C,) that sum to 1, for the kernel matrices (C, N, N) of unweighted channels.

    `targets` (N,) are the pictures' classes, and `start` (C,) are the weights to start from.
    """
    # With equal variances, a channel's share tells how much it counts.
    variances = np.array([max(total_variance(gram), _LEAST_VARIANCE) for gram in grams])
    grams = grams / variances[:, None, None]
    shares = start / start.sum()

    _, targets, class_sizes = np.unique(targets, return_inverse=True, return_counts=True)
    can_be_left_out = class_sizes > 1
    if can_be_left_out.sum() >= 2:
        one_hot = np.eye(len(class_sizes))[targets]
        # Every class counts equally, except one whose only picture cannot be left out.
        importance = np.where(can_be_left_out, np.median(class_sizes) / class_sizes, 0)[targets]
        with single_threaded_libraries():
            for _ in range(_STEPS):
                shares = _gradient_step(shares, grams, one_hot, importance)
        shares[shares < _NEGLIGIBLE] = 0
    weights = shares / variances
    return weights / weights.sum()


def _gradient_step(
    shares: np.ndarray, grams: np.ndarray, one_hot: np.ndarray, importance: np.ndarray
) -> np.ndarray:
    """One step of exponentiated gradient descent, which keeps the shares positive.

    Let A be the inverse of the regularised kernel matrix, and Y the `one_hot` classes (N, M). The
    SVM's weights are A Y, and picture i's leave-one-out scores are Y[i] - (A Y)[i] / A[i, i].
    """
    gram = np.tensordot(shares, grams, 1)
    inverse = np.linalg.inv(gram + BIAS + _RIDGE * np.eye(len(gram)))
    alphas = inverse @ one_hot
    diagonal = inverse.diagonal()[:, None]
    loss, by_score = _cross_entropy(one_hot - alphas / diagonal, one_hot, importance)

    # The chain rule leads from the scores to the kernel matrix, and from that to the shares.
    by_diagonal = (by_score * alphas / diagonal**2).sum(axis=1)
    by_gram = inverse @ (by_score / diagonal) @ alphas.T - (inverse * by_diagonal) @ inverse
    by_share = np.tensordot(grams, by_gram, 2)

    step = (by_share - by_share @ shares) / (loss + _DAMPING)
    shares = shares * np.exp(-_LEARNING_RATE * step.clip(-1, 1))
    return shares / shares.sum()


def _cross_entropy(
    scores: np.ndarray, one_hot: np.ndarray, importance: np.ndarray
) -> tuple[float, np.ndarray]:
    """The loss of the best-fitting softmax of the scores (N, M), and its gradient by them."""
    scores = scores - scores.max(axis=1, keepdims=True)
    own_scores = (one_hot * scores).sum(axis=1)
    inverse_temperature = _FIRST_GUESS
    for _ in range(_NEWTON_STEPS):
        odds = np.exp(inverse_temperature * scores)
        probabilities = odds / odds.sum(axis=1, keepdims=True)
        mean = (probabilities * scores).sum(axis=1)
        mean_square = (probabilities * scores**2).sum(axis=1)
        slope = importance @ (mean - own_scores)
        curvature = importance @ (mean_square - mean**2)
        step = np.clip(slope / (curvature + 1e-9), -_LONGEST_STEP, _LONGEST_STEP)
        inverse_temperature = np.clip(inverse_temperature - step, *_LIMITS)
    loss = -importance @ np.log((probabilities * one_hot).sum(axis=1) + 1e-300)
    return loss, inverse_temperature * importance[:, None] * (probabilities - one_hot)
