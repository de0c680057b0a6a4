"""Linear SVMs for more samples than a kernel matrix should hold.

Short vectors go to scikit-learn's `LinearSVC`. For long ones it would copy the features to four
times their size, then pass over them once a class. They get LIBLINEAR's method instead, dual
coordinate descent (Hsieh et al. 2008), with the bias as the weight of a constant feature and with a
block of samples updating every class through two matrix products.
"""

import numpy as np
lazy from sklearn.svm import LinearSVC

from bovw.support.jit import kernel
from bovw.support.matrices import take
from bovw.support.parallel import parallel_map, single_threaded_libraries

_SHORT = 500
_BLOCK = 128
_STRIP = 4096
_MAX_PASSES = 100
#: Training stops when a pass adds less than this share to the dual objective.
_TOLERANCE = 1e-3


def train_linear(
    rows: np.ndarray, targets: np.ndarray, costs: np.ndarray, is_squared: bool, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Weights (M, D) and biases (M,) for rows (N, D), targets (N,) in 0..M-1, and each row's C."""
    if rows.shape[1] <= _SHORT and not is_squared:
        return _train_short(rows, targets, costs, n_jobs)
    return _train_long(rows, targets, costs, is_squared, n_jobs)


def _train_short(
    rows: np.ndarray, targets: np.ndarray, costs: np.ndarray, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    # Classes overlap in few dimensions, where only the squared hinge loss converges quickly.
    def train(target: int) -> np.ndarray:
        svm = LinearSVC(C=1, dual=False, random_state=0).fit(rows, targets == target, costs)
        return np.append(svm.coef_, svm.intercept_)

    solved = np.array(list(parallel_map(train, range(targets.max() + 1), n_jobs)))
    return solved[:, :-1], solved[:, -1]


def _train_long(
    rows: np.ndarray, targets: np.ndarray, costs: np.ndarray, is_squared: bool, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    used = np.flatnonzero(costs)
    if is_squared:
        costs = costs / (take(rows, used[:: len(used) // 200 + 1]).var(axis=0).sum() + 1e-9)
    n_classes = targets.max() + 1
    signs = np.where(targets == np.arange(n_classes)[:, None], 1.0, -1.0)
    alphas, biases = np.zeros(signs.shape), np.zeros(n_classes)
    strips = [slice(start, start + _STRIP) for start in range(0, rows.shape[1], _STRIP)]
    weights = [np.zeros((n_classes, rows[0, strip].size), rows.dtype) for strip in strips]

    def improve(block: np.ndarray) -> float:
        def measure(index: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            part = taken[:, strips[index]]
            return part, weights[index] @ part.T, part @ part.T

        def update(index: int) -> None:
            weights[index] += steps @ parts[index]

        taken = take(rows, block)
        parts, scores, grams = zip(*parallel_map(measure, range(len(strips)), n_jobs), strict=True)
        after = alphas.take(block, axis=1)
        total = np.sum(scores, axis=0, dtype=float) + biases[:, None]
        gram = np.sum(grams, axis=0, dtype=float) + 1
        solve = _solve if is_squared else _descend
        gain = solve(gram, total, signs.take(block, axis=1), after, costs[block])
        steps = ((after - alphas[:, block]) * signs[:, block]).astype(rows.dtype)
        alphas[:, block] = after
        biases[:] += steps.sum(axis=1)
        list(parallel_map(update, range(len(strips)), n_jobs))
        return gain

    rng, objective = np.random.default_rng(0), 0.0
    with single_threaded_libraries():
        for _ in range(_MAX_PASSES):
            blocks = np.array_split(rng.permutation(used), -(-len(used) // _BLOCK))
            gained = sum(map(improve, blocks))
            objective += gained
            if gained < _TOLERANCE * objective:
                break
    return np.hstack(weights), biases


def _solve(
    gram: np.ndarray, scores: np.ndarray, signs: np.ndarray, alphas: np.ndarray, costs: np.ndarray
) -> float:
    """`_descend` for the squared loss, whose best step has a closed form."""
    residuals = signs - scores - alphas * signs / costs
    steps = np.linalg.solve(gram + np.diag(1 / costs), residuals.T).T
    alphas += steps * signs
    return float((steps * residuals).sum() / 2)


@kernel
def _descend(
    gram: np.ndarray, scores: np.ndarray, signs: np.ndarray, alphas: np.ndarray, costs: np.ndarray
) -> float:
    """Optimise one block's `alphas` (M, n) in place. Returns the gain in the dual objective."""
    gain = 0.0
    for c in range(len(alphas)):
        for _ in range(10):
            for i in range(len(gram)):
                wanted = alphas[c, i] + (1 - signs[c, i] * scores[c, i]) / gram[i, i]
                allowed = min(max(wanted, 0.0), costs[i])
                step, alphas[c, i] = (allowed - alphas[c, i]) * signs[c, i], allowed
                if step != 0:
                    gain += step * (signs[c, i] - scores[c, i] - step * gram[i, i] / 2)
                    for j in range(len(gram)):
                        scores[c, j] += step * gram[i, j]
    return gain
