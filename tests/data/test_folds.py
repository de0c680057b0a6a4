import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bovw.data.folds import draw_folds, held_out_sets


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 14)), min_size=1), st.integers(2, 5))
def test_folds_keep_groups_whole_and_every_class_in_training(samples, n_folds):
    targets, owners = (np.unique(v, return_inverse=True)[1] for v in zip(*samples, strict=True))
    folds = draw_folds(targets, owners, n_folds)
    assert all(len(set(folds[owners == group])) == 1 for group in owners)
    assert all(set(targets[folds != fold]) == set(targets) for fold in range(n_folds))


@given(st.lists(st.integers(2, 12), min_size=2, max_size=6), st.integers(2, 5))
def test_each_class_is_dealt_out_evenly(sizes, n_folds):
    targets = np.random.default_rng(0).permutation(np.arange(len(sizes)).repeat(sizes))
    folds = draw_folds(targets, np.arange(len(targets)), n_folds)
    for target in range(len(sizes)):
        assert np.ptp(np.bincount(folds[targets == target], minlength=n_folds)) <= 1


@pytest.mark.parametrize(
    ("sizes", "n_run"), [([1250, 1250], 1), ([3000, 2], 5), ([3000, 1], 1), ([5] * 600, 1)]
)
def test_the_early_stop_waits_for_small_classes(sizes, n_run):
    targets = np.arange(len(sizes)).repeat(sizes)
    alone = np.arange(len(targets))
    masks = held_out_sets(draw_folds(targets, alone, 5), targets, 500, alone)
    assert len(masks) == n_run
    assert set(targets[np.any(masks, axis=0)]) == set(np.flatnonzero(np.array(sizes) > 1))
