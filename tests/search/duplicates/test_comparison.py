"""Differences that the working pictures do not show."""

import numpy as np
import pytest
import tifffile

from tests.search.pictures import (
    cover,
    groups_of,
)


@pytest.mark.parametrize(
    ("first", "second", "are_copies"),
    [
        (lambda page: [page, cover(1)], lambda page: [page, cover(2)], False),
        (lambda page: page + np.uint16(7000), lambda page: page + np.uint16(12_000), False),
        (lambda page: page + np.uint16(7000), lambda page: page + np.float32(7000), True),
    ],
)
def test_further_pages_and_deep_values_must_agree_too(first, second, are_copies):
    for name, make in (("a.tif", first), ("b.tif", second)):
        tifffile.imwrite(name, np.array(make(cover(0))), photometric="minisblack")
    assert bool(groups_of(["a.tif", "b.tif"])) == are_copies
