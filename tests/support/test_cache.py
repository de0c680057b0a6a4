import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bovw.support.cache import Cache


@pytest.mark.parametrize("on_disk", [False, True])
@given(steps=st.lists(st.tuples(st.booleans(), st.integers(0, 60)), max_size=30))
def test_it_gives_the_right_values_and_stays_within_its_bound(on_disk, steps):
    cache = Cache(100, on_disk)
    for is_removal, size in steps:
        if is_removal:
            was_there = size in cache
            assert (cache.pop(size) is not None) == was_there
        else:
            value = cache.get(size, lambda size=size: {"deep": [np.ones(size, np.uint8)]})
            assert value["deep"][0].sum() == size
        assert sum(key for key in range(61) if key in cache) <= 100


def test_a_full_cache_keeps_its_first_values():
    cache, computed = Cache(2 * 8), []
    for key in [0, 1, 2] * 2:
        cache.get(key, lambda key=key: computed.append(key) or np.zeros(1))
    assert computed == [0, 1, 2, 2]
    assert cache.is_full


def test_its_files_go_with_it(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    cache = Cache(100, on_disk=True)
    cache.put("key", np.ones(3))
    assert len(list(tmp_path.glob("*/*"))) == 1
    del cache
    assert list(tmp_path.iterdir()) == []
