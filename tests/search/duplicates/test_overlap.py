"""Views that share too little to be copies."""

import numpy as np

from tests.search.pictures import (
    cover,
    groups_of,
)


def test_a_collage_and_views_that_only_overlap_are_none():
    left, right = cover(0), cover(1)
    spread = np.hstack([left, right])
    assert groups_of({"spread": spread, "left": left, "right": right}) == []
    width = spread.shape[1]
    assert groups_of({"a": spread[:, : width * 7 // 10], "b": spread[:, width * 3 // 10 :]}) == []
