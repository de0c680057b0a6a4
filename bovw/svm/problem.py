"""Vectors and their classes, ready for SVMs to be solved on all of them or on any part."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from bovw.data.folds import even_folds, held_out_sets
from bovw.support.matrices import take
from bovw.support.parallel import parallel_map, single_threaded_libraries
from bovw.svm.kernels import Kernel
from bovw.svm.large import train_linear
from bovw.svm.settings import SvmSettings
from bovw.svm.smo import solve_hinge

#: Up to this many samples, linear SVMs are solved on the kernel matrix, as the others are.
MAX_LINEAR_GRAM = {"hinge": 4000, "squared": 6000}
#: Added to a kernel, it stands for a bias that is hardly regularised.
BIAS = 10


@dataclass(frozen=True)
class Problem:
    """`targets` (N,) are in 0..M-1. A sample of weight 0 is never trained on, but can be scored."""

    rows: np.ndarray
    gram: np.ndarray | None
    targets: np.ndarray
    weights: np.ndarray
    settings: SvmSettings
    n_jobs: int | None = None

    @classmethod
    def of(
        cls,
        rows: np.ndarray,
        targets: np.ndarray,
        settings: SvmSettings,
        weights: np.ndarray,
        gram: np.ndarray | None = None,
        n_jobs: int | None = None,
    ) -> Self:
        """With the kernel matrix, unless there are too many samples for one."""
        is_large = settings.kernel == "linear" and len(rows) > MAX_LINEAR_GRAM[settings.loss]
        if gram is None and not is_large:
            gram = Kernel.of(settings).matrix(rows, rows, n_jobs)
        return cls(rows, gram, targets, weights, settings, n_jobs)

    def without(self, held: np.ndarray) -> Self:
        """The problem in which the samples under this mask are not trained on."""
        return replace(self, weights=np.where(held, 0, self.weights))

    def solution(self) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Weights (M, any), biases (M,), and the support vectors unless the kernel is linear."""
        weights, biases = self._solved()
        if self.gram is None:
            return weights, biases, None
        if self.settings.kernel == "linear":
            weights, strips = weights.astype(self.rows.dtype), range(0, self.rows.shape[1], 8192)
            parts = parallel_map(
                lambda at: weights @ self.rows[:, at : at + 8192], strips, self.n_jobs
            )
            return np.hstack(list(parts)), biases, None
        used = weights.any(axis=0)
        return weights[:, used], biases, self.rows[used]

    def scores(self, held: np.ndarray) -> np.ndarray:
        """The scores (held, M) of the samples under this mask, from SVMs trained on the others."""
        weights, biases = self.without(held)._solved()
        inputs, places = self.rows if self.gram is None else self.gram, np.flatnonzero(held)
        with single_threaded_libraries():
            batches = np.array_split(places, len(places) // 256 + 1)
            return np.vstack([take(inputs, batch) @ weights.T for batch in batches]) + biases

    def held_out(self, groups: np.ndarray, n_folds: int, enough: int) -> np.ndarray:
        """Cross-validated scores (N, M), keeping `groups` whole. Unscored rows are NaN."""
        scores = np.full((len(self.targets), self.targets.max() + 1), np.nan)
        used = np.flatnonzero(self.weights)
        folds = even_folds(self.targets[used], groups[used], n_folds)
        for held in held_out_sets(folds, self.targets[used], enough, groups[used]):
            mask = np.isin(np.arange(len(scores)), used[held])
            scores[mask] = self.scores(mask)
        return scores

    def _solved(self) -> tuple[np.ndarray, np.ndarray]:
        """Weights on the samples (M, N), or without a kernel matrix on the features; and biases."""
        costs, is_squared = self.settings.C * self.weights, self.settings.loss == "squared"
        if self.gram is None:
            return train_linear(self.rows, self.targets, costs, is_squared, self.n_jobs)
        used = np.flatnonzero(costs)
        gram = self.gram if len(used) == len(costs) else self.gram[np.ix_(used, used)]
        signs = np.where(self.targets[used] == np.arange(self.targets.max() + 1)[:, None], 1, -1)
        weights = np.zeros((len(signs), len(costs)))
        if is_squared:
            weights[:, used], biases = _least_squares(gram, signs, costs[used])
        else:
            weights[:, used], biases = _hinge(gram, signs, costs[used], self.n_jobs)
        return weights, biases


def spread(gram: np.ndarray) -> float:
    """The samples' mean squared distance from their mean."""
    return float(gram.diagonal().mean() - gram.mean())


def _least_squares(
    gram: np.ndarray, signs: np.ndarray, costs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Suykens and Vandewalle 1999. Costs count relative to the spread, so any scale will do."""
    system = gram + BIAS
    # The floor covers the rounding in a kernel matrix of float32 vectors.
    system[np.diag_indices(len(gram))] += spread(gram) / costs + 1e-4 * gram.diagonal().max() + 1e-9
    with single_threaded_libraries():
        factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
        weights = cho_solve(factor, signs.T.astype(float), check_finite=False).T
    return weights, BIAS * weights.sum(axis=1)


def _hinge(
    gram: np.ndarray, signs: np.ndarray, costs: np.ndarray, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    solve = partial(solve_hinge, np.ascontiguousarray(gram, float), costs=costs)
    weights, biases = zip(*parallel_map(solve, list(signs), n_jobs), strict=True)
    return np.array(weights), np.array(biases)
