"""A training problem: vectors and their classes, on all or some of which SVMs can be trained.

An SVM needs only the kernel matrix, also called the Gram matrix, which holds the similarity of
every two samples. One matrix serves all the classes, and every fold of a cross-validation.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from bovw.support.matrices import take
from bovw.support.parallel import parallel_map, single_threaded_libraries
from bovw.svm.kernels import Kernel
from bovw.svm.large import train_linear
from bovw.svm.settings import SvmSettings
from bovw.svm.smo import solve_hinge

#: For each loss, the most samples for which linear SVMs use a kernel matrix. More go to large.py.
MAX_LINEAR_GRAM = {"hinge": 4000, "squared": 6000}
#: Adding this to a kernel matrix is like giving every vector one more, constant feature, whose
#: weight serves as the bias. The constant is large, so that regularisation hardly shrinks the bias.
BIAS = 10
#: The vectors may lie in a file, so they are read this many rows or columns at a time.
_ROWS_AT_ONCE = 256
_COLUMNS_AT_ONCE = 8192


def kernel_matrix(
    vectors: np.ndarray, settings: SvmSettings, n_jobs: int | None = None
) -> np.ndarray | None:
    """The kernel matrix (N, N) of vectors (N, D), or None if linear SVMs do better without one."""
    if settings.kernel == "linear" and len(vectors) > MAX_LINEAR_GRAM[settings.loss]:
        return None
    return Kernel.of(settings).matrix(vectors, vectors, n_jobs)


@dataclass(frozen=True, kw_only=True)
class Problem:
    """N training samples of M classes, as vectors (N, D), as a kernel matrix (N, N), or as both."""

    vectors: np.ndarray | None = None
    gram: np.ndarray | None = None
    #: Each sample's class (N,), from 0 to M - 1.
    targets: np.ndarray
    #: How much each sample's error counts (N,). One of weight 0 is not trained on.
    weights: np.ndarray
    settings: SvmSettings
    n_jobs: int | None = None

    @property
    def score_shape(self) -> tuple[int, int]:
        """The shape (N, M) of all the samples' scores."""
        return len(self.targets), self.targets.max() + 1

    def without(self, held: np.ndarray) -> Self:
        """The problem in which the samples under this mask (N,) are not trained on."""
        return replace(self, weights=np.where(held, 0, self.weights))

    def solve(self) -> tuple[np.ndarray, np.ndarray]:
        """Train one SVM a class, and return their weights and their biases (M,).

        With a kernel matrix the weights (M, N) are on the samples, and without one they are on the
        vectors' entries (M, D).
        """
        costs = self.settings.C * self.weights
        is_squared = self.settings.loss == "squared"
        if self.gram is None:
            assert self.vectors is not None
            return train_linear(self.vectors, self.targets, costs, is_squared, self.n_jobs)

        n_samples, n_classes = self.score_shape
        used = np.flatnonzero(costs)
        gram = self.gram if len(used) == n_samples else self.gram[np.ix_(used, used)]
        # One versus all: in row c, the samples of class c are +1 and all the others are -1.
        signs = np.where(self.targets[used] == np.arange(n_classes)[:, None], 1, -1)
        weights = np.zeros((n_classes, n_samples))
        if is_squared:
            weights[:, used], biases = _least_squares(gram, signs, costs[used])
        else:
            weights[:, used], biases = _hinge(gram, signs, costs[used], self.n_jobs)
        return weights, biases

    def scores(self, held: np.ndarray) -> np.ndarray:
        """The scores (held, M) of the samples under this mask, from SVMs trained on the others."""
        weights, biases = self.without(held).solve()
        inputs = self.vectors if self.gram is None else self.gram
        assert inputs is not None
        rows = np.flatnonzero(held)
        batches = np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)
        with single_threaded_libraries():
            return np.vstack([take(inputs, batch) @ weights.T for batch in batches]) + biases


def weighted_sums(weights: np.ndarray, vectors: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """The product (M, D) of weights (M, N) and vectors (N, D), shared among the workers."""
    weights = weights.astype(vectors.dtype)

    def multiply(start: int) -> np.ndarray:
        return weights @ vectors[:, start : start + _COLUMNS_AT_ONCE]

    starts = range(0, vectors.shape[1], _COLUMNS_AT_ONCE)
    return np.hstack(list(parallel_map(multiply, starts, n_jobs)))


def total_variance(gram: np.ndarray) -> float:
    """The samples' mean squared distance from their mean, from their kernel matrix."""
    return float(gram.diagonal().mean() - gram.mean())


def _hinge(
    gram: np.ndarray, signs: np.ndarray, costs: np.ndarray, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """The usual SVM, solved for one class after another."""
    gram = np.ascontiguousarray(gram, float)

    def solve_one_class(own_signs: np.ndarray) -> tuple[np.ndarray, float]:
        return solve_hinge(gram, own_signs, costs)

    solutions = list(parallel_map(solve_one_class, list(signs), n_jobs))
    weights = np.array([own_weights for own_weights, _ in solutions])
    biases = np.array([bias for _, bias in solutions])
    return weights, biases


def _least_squares(
    gram: np.ndarray, signs: np.ndarray, costs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The least-squares SVM (Suykens and Vandewalle 1999): one linear system for all classes.

    It is ridge regression on the labels 1 and -1: (gram + BIAS + diag(ridge)) weights = signs.
    The ridge is the samples' variance divided by the cost, so vectors of any scale will do.
    """
    system = gram + BIAS
    ridge = total_variance(gram) / costs
    # A little more on the diagonal keeps the system solvable despite the rounding of float32.
    system[np.diag_indices(len(gram))] += ridge + 1e-4 * gram.diagonal().max() + 1e-9
    with single_threaded_libraries():
        # Cholesky's method. The system is symmetric, and passing its transpose saves SciPy a copy.
        factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
        weights = cho_solve(factor, signs.T.astype(float), check_finite=False).T
    return weights, BIAS * weights.sum(axis=1)
