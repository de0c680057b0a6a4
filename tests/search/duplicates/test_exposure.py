"""Histogram matching."""

import numpy as np

from bovw.search.duplicates.exposure import match_exposure


def test_a_level_darker_than_any_under_the_mask_does_not_turn_black():
    picture = np.array([[90, 100, 200]], np.uint8)
    exposed = match_exposure(picture, picture, np.array([[0, 1, 1]], np.uint8))
    assert exposed.tolist() == [[100, 100, 200]]
