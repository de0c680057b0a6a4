"""The hinge-loss SVM on a kernel matrix, by sequential minimal optimisation.

    minimise  ½ βᵀ K β − yᵀ β   with  Σ β = 0  and each β between 0 and y × cost

K is the kernel matrix, y has the labels as 1 and -1, and β has a weight for each sample. Each step
raises one weight and lowers another by as much, which keeps Σ β at 0.

This is LIBSVM's method (Fan, Chen and Lin 2005), with the same tolerance. It leaves out LIBSVM's
shrinking, which sets aside the samples that seem settled. Importing scikit-learn to get LIBSVM
would take longer than the rest of a short run.
"""

import numpy as np

from bovw.support import jit

_TOLERANCE = 1e-3
_MAX_STEPS = 10_000_000
#: A step divides by the objective's curvature, which is 0 if the step's two samples are equal.
_MIN_CURVATURE = 1e-12


def solve_hinge(gram: np.ndarray, signs: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, float]:
    """Train one binary SVM, and return its weights β (N,) and its bias.

    `gram` is the kernel matrix (N, N). Each sample has a label in `signs` and a C in `costs`.
    """
    low = np.minimum(signs * costs, 0)
    high = np.maximum(signs * costs, 0)
    weights = np.zeros(len(signs))
    residuals = signs.astype(float)  # y − Kβ, and β starts at 0
    bias = _optimise(gram, gram.diagonal().copy(), low, high, weights, residuals)
    # A sample whose weight is at neither bound lies on the margin, so its residual is the bias.
    is_free = (low < weights) & (weights < high)
    if is_free.any():
        bias = float(residuals[is_free].mean())
    return weights, bias


@jit.kernel  # compiled by Numba; this "kernel" has nothing to do with an SVM's
def _optimise(
    gram: np.ndarray,
    diagonal: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    weights: np.ndarray,
    residuals: np.ndarray,
) -> float:
    """Move weight between the two samples that gain most by it, until no two do.

    `weights` and `residuals`, which are y − Kβ, change in place. Returns an estimate of the bias.
    """
    largest = 0.0
    smallest = 0.0
    for _ in range(_MAX_STEPS):
        # Of the weights that can rise, choose the one with the largest residual.
        up = 0
        largest = -np.inf
        for n in range(len(weights)):
            if residuals[n] > largest and weights[n] < high[n]:
                up = n
                largest = residuals[n]

        # Of those that can fall, choose the one that improves the objective most with it.
        down = 0
        smallest = np.inf
        best_gain = 0.0
        step = 0.0
        for n in range(len(weights)):
            if weights[n] > low[n] and residuals[n] <= largest:
                gap = largest - residuals[n]
                curvature = diagonal[up] + diagonal[n] - 2 * gram[up, n]
                curvature = curvature if curvature > _MIN_CURVATURE else _MIN_CURVATURE
                if residuals[n] < smallest:
                    smallest = residuals[n]
                if gap * gap > best_gain * curvature:
                    down = n
                    best_gain = gap * gap / curvature
                    step = gap / curvature
        if largest - smallest < _TOLERANCE:
            break

        # Take the step. A weight that reaches its bound is set to it exactly.
        room_up = high[up] - weights[up]
        room_down = weights[down] - low[down]
        step = min(step, room_up, room_down)
        weights[up] = high[up] if step == room_up else weights[up] + step
        weights[down] = low[down] if step == room_down else weights[down] - step
        for n in range(len(weights)):
            residuals[n] -= step * (gram[up, n] - gram[down, n])
    if smallest == np.inf:  # no weight could fall
        return largest
    return (largest + smallest) / 2
