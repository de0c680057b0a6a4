from hypothesis import given
from hypothesis import strategies as st

from bovw.data.dataset import Picture
from bovw.data.split import split_classes


@given(st.lists(st.integers(2, 60), min_size=2, max_size=4), st.none() | st.integers(0, 9))
def test_splits_are_disjoint_and_never_empty(sizes, seed):
    classes = {
        str(c): [Picture(f"{c}/{i}", "", str(c)) for i in range(size)]
        for c, size in enumerate(sizes)
    }
    split = split_classes(classes, seed=seed)
    assert not set(split.train) & set(split.test)
    for size, (n_train, n_test) in zip(sizes, split.counts().values(), strict=True):
        assert n_train + n_test == min(size, 40)
        assert n_train == 20 or n_train == round(size * 2 / 3)
        assert n_train >= n_test >= size // 3 or n_test == 20
    if seed is None:
        assert split.train[0].name == "0/0"
