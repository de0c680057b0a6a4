import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bovw.encoding.spatial import Votes, pool
from tests.helpers import cloud


@given(st.integers(1, 7), st.integers(0, 99))
def test_pooling_is_bilinear(side, seed):
    rng = np.random.default_rng(seed)
    positions, words = rng.random((50, 2), np.float32), rng.integers(0, 4, (1, 50), np.int32)
    sums = pool(Votes(cloud(50), words, np.ones((1, 50), np.float32)), positions, side, 4, 0, False)
    centres = (np.arange(side) + 0.5) / side
    x, y = ([np.interp(p, centres, cell) for cell in np.eye(side)] for p in positions.T)
    expected = np.einsum("rn,cn,nk->rck", y, x, np.eye(4)[words[0]])
    np.testing.assert_allclose(sums.reshape(side, side, 4), expected, atol=1e-4)
