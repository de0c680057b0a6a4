import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bovw.features.gradients import angle_in_turns


@given(st.floats(0, 6.28), st.floats(1e-4, 10))
def test_turns_is_atan2(angle, length):
    dx, dy = np.float32([np.cos(angle), np.sin(angle)]) * np.float32(length)
    assert angle_in_turns(dx, dy) * 360 == pytest.approx(np.degrees(angle), abs=0.04)
