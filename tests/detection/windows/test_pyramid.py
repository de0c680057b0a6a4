import numpy as np
import pytest

from bovw.detection import PartDetector
from bovw.support.errors import InputError
from tests.detection.helpers import random_component


def test_an_enormous_picture_is_refused(monkeypatch):
    monkeypatch.setattr("bovw.detection.windows.pyramid.MAX_PART_PIXELS", 1000)
    with pytest.raises(InputError, match="40 x 30 pixels is over"):
        PartDetector("x", [random_component(np.random.default_rng(0))]).detect(np.zeros((30, 40)))
