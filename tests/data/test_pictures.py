import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bovw.data.pictures import Preprocessing
from tests.helpers import texture


@given(
    st.integers(1, 300),
    st.integers(1, 300),
    st.sampled_from(["square", "keep"]),
    st.integers(40, 99),
)
def test_a_working_image_is_its_own_working_image(height, width, shape, size):
    preprocessing = Preprocessing(size, shape == "keep")
    once = preprocessing.image(texture(0, height, width))
    assert once.size == pytest.approx(size**2, rel=0.05)
    np.testing.assert_array_equal(preprocessing.image(once), once)
