import numpy as np

from bovw.detection.windows.negatives import Negative, NegativeCache, is_clear
from tests.detection.helpers import scene_of


def test_a_window_inside_a_crowd_is_no_negative():
    windows = np.array([[10.0, 10, 20, 20], [200, 10, 210, 20]])
    assert is_clear(windows, scene_of([[0, 0, 100, 100]], crowds=[0])).tolist() == [False, True]


def test_a_flood_of_hard_negatives_leaves_those_on_the_margin():
    def windows(scores):
        return [Negative(s, 0, (s,), None, np.array([s], np.float32)) for s in scores]

    cache = NegativeCache(10)
    cache.add(windows([-1, -0.875, -0.75]))
    cache.rescore(np.ones(1), 0)
    cache.protect_margin()
    cache.add(windows(range(50)))
    assert sorted(cache.rows[:, 0]) == [-1, -0.875, -0.75, *range(43, 50)]
