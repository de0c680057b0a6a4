import numpy as np
import pytest

from tests.helpers import SET_SMALL, scene, write_picture


@pytest.fixture
def model(bovw, shapes):
    assert bovw("train", shapes, "-o", "model.npz", "--folds", 0, *SET_SMALL).status == 0
    return "model.npz"


@pytest.fixture
def meaningless():
    """Two classes that nothing tells apart, with each picture at three exposures."""
    for seed in range(40):
        for gain in (6, 8, 10):
            pixels = np.uint8(scene(seed) * (gain / 10))
            write_picture(f"set/{'ab'[seed % 2]}/{gain}_{seed}.png", pixels)
    return "set"
