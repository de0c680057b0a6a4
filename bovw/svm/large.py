"""Linear SVMs for more samples than a kernel matrix should hold.

Short vectors go to scikit-learn's `LinearSVC`. With long vectors, it would copy the features to
four times their size, and then pass over them once for each class. So long vectors are trained
here, by dual coordinate descent (Hsieh et al. 2008), which is LIBLINEAR's method.

In the dual form of an SVM, each sample x has a coefficient alpha. A class's weights are
Σ alpha y x, where y is 1 for the class's own samples and -1 for the others. Coordinate descent
improves a few alphas at a time, and holds the rest still. Here it takes a block of samples, and
updates every class from that block by two matrix products. The bias is treated as the weight of one
more feature, which is always 1.
"""

from math import ceil

import numpy as np
lazy from sklearn.svm import LinearSVC

from bovw.support import jit
from bovw.support.matrices import take
from bovw.support.parallel import parallel_map, single_threaded_libraries

#: Vectors of up to this length are short.
_MAX_SHORT_LENGTH = 500
#: This many samples are optimised together, in `_SWEEPS_PER_BLOCK` sweeps over them.
_BLOCK = 128
_SWEEPS_PER_BLOCK = 10
#: Workers share a block by strips of this many columns. It is fixed, so that rounding does not
#: depend on the number of workers.
_STRIP = 4096
_MAX_PASSES = 100
#: Training stops when a pass adds less than this share to the dual objective.
_TOLERANCE = 1e-3
#: The features' variance is estimated from at most this many samples.
_VARIANCE_SAMPLE = 200


def train_linear(
    rows: np.ndarray, targets: np.ndarray, costs: np.ndarray, is_squared: bool, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Train a linear SVM for each of M classes. Return the weights (M, D) and biases (M,).

    `rows` are the vectors (N, D), `targets` their classes (N,) in 0..M-1, and `costs` the C of
    each (N,). `is_squared` chooses the squared loss, as in ridge regression, over the hinge loss.
    """
    if rows.shape[1] <= _MAX_SHORT_LENGTH and not is_squared:
        return _train_short(rows, targets, costs, n_jobs)
    return _train_long(rows, targets, costs, is_squared, n_jobs)


def _train_short(
    rows: np.ndarray, targets: np.ndarray, costs: np.ndarray, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Train each class with `LinearSVC`."""

    # With so few dimensions the classes overlap, and then only the squared hinge loss, which is
    # LinearSVC's default, converges quickly.
    def train(target: int) -> LinearSVC:
        svm = LinearSVC(C=1, dual=False, random_state=0)
        return svm.fit(rows, targets == target, sample_weight=costs)

    svms = list(parallel_map(train, range(targets.max() + 1), n_jobs))
    weights = np.concatenate([svm.coef_ for svm in svms])
    biases = np.concatenate([svm.intercept_ for svm in svms])
    return weights, biases


def _train_long(
    rows: np.ndarray, targets: np.ndarray, costs: np.ndarray, is_squared: bool, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Train all classes together by dual coordinate descent, on random blocks of samples."""
    used = np.flatnonzero(costs)  # a sample whose cost is 0 is not trained on
    if is_squared:
        # This loss's C is relative to the features' variance.
        stride = len(used) // _VARIANCE_SAMPLE + 1
        sample = take(rows, used[::stride])
        costs = costs / (sample.var(axis=0).sum() + 1e-9)
    optimise = _optimise_squared if is_squared else _optimise_hinge
    n_classes = targets.max() + 1
    signs = np.where(targets == np.arange(n_classes)[:, None], 1.0, -1.0)  # y (M, N)
    alphas = np.zeros(signs.shape)
    biases = np.zeros(n_classes)
    # The weights (M, D) are kept as a list of strips of columns, one for each strip of the vectors.
    weights = [np.zeros((n_classes, strip.shape[1]), rows.dtype) for strip in _strips(rows)]

    def improve(block: np.ndarray) -> float:
        """Optimise these samples' alphas, update the SVMs, and return the objective's gain."""
        strips = _strips(take(rows, block))
        scores, gram = _scores_and_gram(weights, strips, n_jobs)
        scores += biases[:, None]
        gram += 1  # the constant feature, whose weight is the bias
        block_signs = signs.take(block, axis=1)
        new_alphas = alphas.take(block, axis=1)
        gain = optimise(gram, scores, block_signs, new_alphas, costs[block])
        steps = ((new_alphas - alphas[:, block]) * signs[:, block]).astype(rows.dtype)
        alphas[:, block] = new_alphas
        biases[:] += steps.sum(axis=1)
        _add_to_weights(weights, steps, strips, n_jobs)
        return gain

    rng = np.random.default_rng(0)
    objective = 0.0
    with single_threaded_libraries():
        for _ in range(_MAX_PASSES):
            blocks = np.array_split(rng.permutation(used), ceil(len(used) / _BLOCK))
            gain = sum(improve(block) for block in blocks)
            objective += gain
            if gain < _TOLERANCE * objective:
                break
    return np.hstack(weights), biases


def _strips(matrix: np.ndarray) -> list[np.ndarray]:
    """Views of a matrix's columns, `_STRIP` at a time."""
    return [matrix[:, start : start + _STRIP] for start in range(0, matrix.shape[1], _STRIP)]


def _scores_and_gram(
    weights: list[np.ndarray], strips: list[np.ndarray], n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """The products of a block's n samples with the weights (M, n), and with each other (n, n)."""

    def multiply(index: int) -> tuple[np.ndarray, np.ndarray]:
        strip = strips[index]
        return weights[index] @ strip.T, strip @ strip.T

    scores, grams = zip(*parallel_map(multiply, range(len(strips)), n_jobs), strict=True)
    return np.sum(scores, axis=0, dtype=float), np.sum(grams, axis=0, dtype=float)


def _add_to_weights(
    weights: list[np.ndarray], steps: np.ndarray, strips: list[np.ndarray], n_jobs: int | None
) -> None:
    """Add a block's n samples to each class's weights, in the amounts `steps` (M, n)."""

    def add(index: int) -> None:
        weights[index] += steps @ strips[index]

    list(parallel_map(add, range(len(strips)), n_jobs))  # the map is lazy, and `list` makes it run


@jit.kernel  # compiled by Numba; this "kernel" has nothing to do with an SVM's
def _optimise_hinge(
    gram: np.ndarray, scores: np.ndarray, signs: np.ndarray, alphas: np.ndarray, costs: np.ndarray
) -> float:
    """Optimise one block's `alphas` (M, n) in place, one at a time, for the hinge loss.

    Returns the gain in the dual objective.
    """
    gain = 0.0
    for c in range(len(alphas)):
        for _ in range(_SWEEPS_PER_BLOCK):
            for i in range(len(gram)):
                # This alpha would put sample i on the margin, but an alpha must lie in 0..C.
                wanted = alphas[c, i] + (1 - signs[c, i] * scores[c, i]) / gram[i, i]
                allowed = min(max(wanted, 0.0), costs[i])
                step = (allowed - alphas[c, i]) * signs[c, i]
                alphas[c, i] = allowed
                if step != 0:
                    gain += step * (signs[c, i] - scores[c, i] - step * gram[i, i] / 2)
                    for j in range(len(gram)):
                        scores[c, j] += step * gram[i, j]
    return gain


def _optimise_squared(
    gram: np.ndarray, scores: np.ndarray, signs: np.ndarray, alphas: np.ndarray, costs: np.ndarray
) -> float:
    """Optimise one block's `alphas` (M, n) in place, in closed form, for the squared loss.

    Returns the gain in the dual objective.
    """
    residuals = signs - scores - alphas * signs / costs
    steps = np.linalg.solve(gram + np.diag(1 / costs), residuals.T).T
    alphas += steps * signs
    return float((steps * residuals).sum() / 2)
