import numpy as np
import pytest

from bovw.svm.kernels import Kernel
from tests.helpers import REFERENCE_KERNELS, blobs


@pytest.mark.parametrize("kernel", ["linear", "chi2"])
def test_kernel_matrices_are_whole_across_blocks(kernel):
    rows = blobs([600], width=3)[0]
    expected = rows @ rows.T if kernel == "linear" else REFERENCE_KERNELS[kernel](rows, rows)
    np.testing.assert_allclose(Kernel(kernel).matrix(rows, rows, 2), expected, atol=1e-5)
