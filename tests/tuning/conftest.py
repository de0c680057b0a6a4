import pytest

from bovw.data.dataset import from_folders


@pytest.fixture
def pictures(hard):
    return [picture for group in from_folders(hard).select("all").values() for picture in group]
