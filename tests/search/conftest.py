"""An index that the tests of searching share."""

import pytest

from bovw import PictureIndex
from tests.search.pictures import cover


@pytest.fixture(scope="session")
def index():
    """The covers 0 to 19, named by their numbers. No test may change it."""
    index = PictureIndex()
    index.add({str(seed): cover(seed) for seed in range(20)})
    return index
