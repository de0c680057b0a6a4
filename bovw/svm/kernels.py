"""Kernel matrices.

linear        x·y
rbf           exp(-gamma |x - y|²)
poly          (x·y + 1)^degree
chi2          Σ 2 x y / (x + y)
intersection  Σ min(x, y)
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from bovw.support import jit
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map
from bovw.svm.settings import ADDITIVE, SvmSettings

# Blocks have a fixed size, so that rounding does not depend on the number of workers.
_BLOCK = 512


@dataclass(frozen=True)
class Kernel:
    """A kernel function with its parameters."""

    name: str
    gamma: float = 1.0
    degree: int = 3

    @property
    def base(self) -> str:
        """Kernels with the same base share one `base_matrix`."""
        return self.name if self.name in ADDITIVE else "linear"

    @classmethod
    def of(cls, settings: SvmSettings) -> Self:
        """The kernel that these settings ask for."""
        return cls(settings.kernel, settings.gamma, settings.degree)

    def matrix(self, a: np.ndarray, b: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        """The kernel between each row of `a` and each row of `b`."""
        base = base_matrix(self.base, a, b, n_jobs)
        if self.name != "rbf":
            return self.from_base(base)
        return self.from_base(base, [np.einsum("ij,ij->i", rows, rows) for rows in (a, b)])

    def from_base(self, base: np.ndarray, squares: Sequence[np.ndarray] = ()) -> np.ndarray:
        """Finish the kernel matrix from `base_matrix`, which is the slow part.

        rbf needs the squared lengths of both sides' rows, unless `base` has them on its diagonal.
        """
        if self.name == "poly":
            return (base + 1) ** self.degree
        if self.name == "rbf":
            of_a, of_b = squares or [base.diagonal()] * 2
            return np.exp(-self.gamma * np.maximum(of_a[:, None] - 2 * base + of_b, 0))
        return base


def base_matrix(base: str, a: np.ndarray, b: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
    """The linear, chi2 or intersection kernel, as float64 (len(a), len(b))."""
    if base in ADDITIVE and min(a.min(initial=0), b.min(initial=0)) < 0:
        raise InputError(f"The {base} kernel needs features of at least 0; use linear or rbf.")
    matrix = np.empty((len(a), len(b)))

    def fill(corner: tuple[int, int]) -> None:
        rows, columns = (slice(start, start + _BLOCK) for start in corner)
        if base == "linear":
            matrix[rows, columns] = a[rows] @ b[columns].T
        else:
            matrix[rows, columns] = _additive(a[rows], b[columns], base == "chi2")
        if a is b and rows != columns:
            matrix[columns, rows] = matrix[rows, columns].T

    corners = product(range(0, len(a), _BLOCK), range(0, len(b), _BLOCK))
    list(parallel_map(fill, [(i, j) for i, j in corners if a is not b or i <= j], n_jobs))
    return matrix


@jit.kernel
def _additive(a: np.ndarray, b: np.ndarray, is_chi2: bool) -> np.ndarray:
    sums = np.zeros((len(a), len(b)))
    # A strip of columns at a time stays in the processor's cache.
    for start in range(0, a.shape[1], 1024):
        for i in range(len(a)):
            x = a[i, start : start + 1024]
            for j in range(len(b)):
                y = b[j, start : start + 1024]
                total = np.float32(0)
                if is_chi2:
                    for k in range(len(x)):
                        total += np.float32(2) * x[k] * y[k] / max(x[k] + y[k], np.float32(1e-30))
                else:
                    for k in range(len(x)):
                        total += min(x[k], y[k])
                sums[i, j] += total
    return sums
