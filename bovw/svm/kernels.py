"""The kernels of an SVM, which measure the similarity of two vectors x and y.

linear        x·y
rbf           exp(-gamma |x - y|²)
poly          (x·y + 1)^degree
chi2          Σ 2 x y / (x + y)
intersection  Σ min(x, y)

A kernel matrix holds the similarity of every pair of vectors. The slow part is the sum over the
vectors' entries, which is called the base here. rbf and poly follow quickly from the products x·y,
so their base is the linear kernel. chi2 and intersection, which are called additive, are nothing
but such a sum, so each is its own base.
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

#: A matrix is computed in square blocks. Their side is fixed, so that rounding does not depend on
#: the number of workers.
_BLOCK = 512
#: This many entries of each vector at a time stay in the processor's cache.
_STRIP = 1024


@dataclass(frozen=True)
class Kernel:
    """A kernel function with its parameters."""

    name: str
    gamma: float = 1.0
    degree: int = 3

    @property
    def base(self) -> str:
        """The name of this kernel's base. Kernels with the same one share a `base_matrix`."""
        return self.name if self.name in ADDITIVE else "linear"

    @classmethod
    def of(cls, settings: SvmSettings) -> Self:
        """The kernel that these settings ask for."""
        return cls(settings.kernel, settings.gamma, settings.degree)

    def matrix(self, a: np.ndarray, b: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        """The kernel matrix (n, m) between the rows of `a` (n, D) and the rows of `b` (m, D)."""
        base = base_matrix(self.base, a, b, n_jobs)
        if self.name != "rbf":
            return self.from_base(base)
        return self.from_base(base, [_squared_lengths(a), _squared_lengths(b)])

    def from_base(self, base: np.ndarray, squares: Sequence[np.ndarray] = ()) -> np.ndarray:
        """Turn a `base_matrix` (n, m) into this kernel's matrix.

        rbf uses |x - y|² = |x|² - 2 x·y + |y|², so it needs `squares`: |x|² for the rows (n,) and
        |y|² for the columns (m,). If rows and columns stand for the same vectors, `squares` may be
        left out, and is read from the diagonal.
        """
        if self.name == "poly":
            return (base + 1) ** self.degree
        if self.name == "rbf":
            a_squares, b_squares = squares or (base.diagonal(), base.diagonal())
            squared_distances = np.maximum(a_squares[:, None] - 2 * base + b_squares, 0)
            return np.exp(-self.gamma * squared_distances)
        return base


def base_matrix(base: str, a: np.ndarray, b: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
    """The linear, chi2 or intersection kernel (n, m) of `a` (n, D) and `b` (m, D), as float64."""
    if base in ADDITIVE and min(a.min(initial=0), b.min(initial=0)) < 0:
        raise InputError(f"The {base} kernel needs features of at least 0; use linear or rbf.")
    matrix = np.empty((len(a), len(b)))
    is_symmetric = a is b

    def fill(corner: tuple[int, int]) -> None:
        top, left = corner
        rows = slice(top, top + _BLOCK)
        columns = slice(left, left + _BLOCK)
        if base == "linear":
            matrix[rows, columns] = a[rows] @ b[columns].T
        else:
            matrix[rows, columns] = _additive(a[rows], b[columns], is_chi2=base == "chi2")
        if is_symmetric and top != left:
            matrix[columns, rows] = matrix[rows, columns].T

    corners = list(product(range(0, len(a), _BLOCK), range(0, len(b), _BLOCK)))
    if is_symmetric:
        corners = [(top, left) for top, left in corners if top <= left]
    list(parallel_map(fill, corners, n_jobs))  # the map is lazy, and `list` makes it run
    return matrix


def _squared_lengths(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


@jit.kernel  # compiled by Numba; this "kernel" has nothing to do with an SVM's
def _additive(a: np.ndarray, b: np.ndarray, is_chi2: bool) -> np.ndarray:
    """The chi2 kernel (n, m) of `a` (n, D) and `b` (m, D), or else the intersection kernel."""
    sums = np.zeros((len(a), len(b)))
    for start in range(0, a.shape[1], _STRIP):
        for i in range(len(a)):
            x = a[i, start : start + _STRIP]
            for j in range(len(b)):
                y = b[j, start : start + _STRIP]
                total = np.float32(0)
                if is_chi2:
                    for k in range(len(x)):
                        total += np.float32(2) * x[k] * y[k] / max(x[k] + y[k], np.float32(1e-30))
                else:
                    for k in range(len(x)):
                        total += min(x[k], y[k])
                sums[i, j] += total
    return sums
