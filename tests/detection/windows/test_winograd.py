import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bovw.detection.windows.winograd import FilterBank
from tests.detection.helpers import LARGE_SEEDS, direct_response

shapes = st.tuples(st.integers(1, 14), st.integers(1, 14))


@given(
    st.lists(shapes, min_size=1, max_size=3), st.integers(1, 60), st.integers(1, 70), LARGE_SEEDS
)
def test_winograd_tiles_equal_the_direct_sum(sizes, rows, columns, seed):
    rng = np.random.default_rng(seed)
    features = rng.uniform(0, 0.4, (rows, columns, 4)).astype(np.float32)
    filters = [rng.normal(0, 0.03, (*size, 4)) for size in sizes]
    for scores, weights in zip(FilterBank(filters).responses(features), filters, strict=True):
        expected = direct_response(features, weights)
        np.testing.assert_allclose(
            scores[: len(expected), : expected.shape[1]], expected, atol=5e-5
        )
        assert np.isfinite(scores).sum() == expected.size
