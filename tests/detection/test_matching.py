import numpy as np
import pytest

from bovw.detection import Detections, Evaluation
from tests.detection.helpers import scene_of


def test_the_pascal_rules():
    a, b, missed, hard = ([x, 0, x + 10, 10] for x in (0, 20, 40, 60))
    found = Detections(np.array([a, hard, a, hard, b], float), np.array([5, 4, 3, 2, 1]))
    result = Evaluation([scene_of([a, b, missed, hard], difficult=[3])], [found])
    assert result.ap == pytest.approx((1 + 2 / 3) / 3)
    assert result.sampled_ap() == pytest.approx((4 + 3 * 2 / 3) / 11)
    assert result.counts(2) == (1, 1)
    assert result.dice(2) == pytest.approx(2 * 100 / (100 + 300))


def test_an_overlap_of_exactly_half_is_a_hit():
    found = Detections(np.array([[0.0, 0, 10, 5]]), np.ones(1))
    assert Evaluation([scene_of([[0, 0, 10, 10]])], [found]).ap == 1
