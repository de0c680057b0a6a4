import numpy as np
import pytest

from bovw.svm.kernels import Kernel
from tests.helpers import blobs

REFERENCES = {
    "linear": "linear",
    "rbf": "rbf",
    "poly": "poly",
    "chi2": lambda a, b: (2 * a[:, None] * b / (a[:, None] + b + 1e-30)).sum(axis=2),
    "intersection": lambda a, b: np.minimum(a[:, None], b).sum(axis=2),
}


@pytest.mark.parametrize("kernel", ["linear", "chi2"])
def test_kernel_matrices_are_whole_across_blocks(kernel):
    rows = blobs([600], width=3)[0]
    expected = rows @ rows.T if kernel == "linear" else REFERENCES[kernel](rows, rows)
    np.testing.assert_allclose(Kernel(kernel).matrix(rows, rows, 2), expected, atol=1e-5)
