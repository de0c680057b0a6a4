import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate

from bovw.detection.windows.correlation import response
from tests.detection.helpers import SEEDS


@given(SEEDS, st.integers(1, 6), st.integers(1, 9))
def test_the_scanner_is_a_correlation(seed, rows, columns):
    rng = np.random.default_rng(seed)
    features, weights = (rng.random(s, np.float32) for s in [(7, 11, 32), (rows, columns, 32)])
    expected = correlate(features, weights, "valid")[..., 0]
    np.testing.assert_allclose(response(features, weights), expected, rtol=1e-4)
