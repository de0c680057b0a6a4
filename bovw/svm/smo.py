"""The hinge-loss SVM on a kernel matrix, by sequential minimal optimisation.

    minimise  ½ βᵀ K β − yᵀ β   with  Σ β = 0  and each β between 0 and y × cost

It is LIBSVM's method (Fan, Chen and Lin 2005), with its tolerance and without its shrinking.
Importing scikit-learn for it would take longer than the rest of a short run.
"""

import numpy as np

from bovw.support.jit import kernel

_TOLERANCE = 1e-3
_MOST_STEPS = 10_000_000


def solve_hinge(gram: np.ndarray, signs: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, float]:
    """The weights β (N,) and the bias, for labels of 1 and -1."""
    low, high = np.minimum(signs * costs, 0), np.maximum(signs * costs, 0)
    weights, residuals = np.zeros(len(signs)), signs.astype(float)
    bias = _optimise(gram, gram.diagonal().copy(), low, high, weights, residuals)
    is_free = (low < weights) & (weights < high)
    return weights, float(residuals[is_free].mean()) if is_free.any() else bias


@kernel
def _optimise(
    gram: np.ndarray,
    diagonal: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    weights: np.ndarray,
    residuals: np.ndarray,
) -> float:
    """Move weight between the pair that gains most, until none does. residuals = y − Kβ."""
    largest = smallest = 0.0
    for _ in range(_MOST_STEPS):
        up, largest = 0, -np.inf
        for n in range(len(weights)):
            if residuals[n] > largest and weights[n] < high[n]:
                up, largest = n, residuals[n]
        down, smallest, best_gain, step = 0, np.inf, 0.0, 0.0
        for n in range(len(weights)):
            if weights[n] > low[n] and residuals[n] <= largest:
                gap, curve = largest - residuals[n], diagonal[up] + diagonal[n] - 2 * gram[up, n]
                curve = curve if curve > 1e-12 else 1e-12
                smallest = residuals[n] if residuals[n] < smallest else smallest
                if gap * gap > best_gain * curve:
                    down, best_gain, step = n, gap * gap / curve, gap / curve
        if largest - smallest < _TOLERANCE:
            break
        room_up, room_down = high[up] - weights[up], weights[down] - low[down]
        step = min(step, room_up, room_down)
        weights[up] = high[up] if step == room_up else weights[up] + step
        weights[down] = low[down] if step == room_down else weights[down] - step
        for n in range(len(weights)):
            residuals[n] -= step * (gram[up, n] - gram[down, n])
    return (largest + (smallest if smallest < np.inf else largest)) / 2
