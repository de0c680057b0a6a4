import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bovw.detection.parts.deformation import distance_transforms
from tests.detection.helpers import LARGE_SEEDS


@given(st.integers(1, 25), st.integers(1, 25), st.floats(-7, 1), st.floats(-0.3, 0.3), LARGE_SEEDS)
def test_the_distance_transform_equals_trying_every_position(rows, columns, stiffness, pull, seed):
    response = np.random.default_rng(seed).normal(size=(rows, columns)).astype(np.float32)
    a, b, c, d = -(10**stiffness), pull, -0.05, -pull / 2
    dx, dy = (np.subtract.outer(np.arange(n), np.arange(n)) for n in (columns, rows))
    costs = (c * dy**2 + d * dy)[:, None, :, None] + (a * dx**2 + b * dx)[:, None]
    deformation = np.array([[a, b, c, d, -1, 0]])
    found = distance_transforms(response[None], np.array([[rows, columns]]), deformation, 0.0).best[
        0
    ]
    np.testing.assert_allclose(found, (response + costs).max(axis=(2, 3)), atol=1e-5)
