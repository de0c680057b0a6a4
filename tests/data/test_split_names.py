from hypothesis import given
from hypothesis import strategies as st

from bovw.data.split_names import find_splits

NAMES = st.sampled_from(["a", "b", "images", "train", "Train", "test", "testing"])


@given(st.lists(st.lists(NAMES, max_size=3).map(tuple), max_size=6))
def test_splits_do_not_depend_on_the_order_of_the_files(routes):
    assert find_splits(routes) == find_splits(reversed(routes))
