import numpy as np

from bovw.tuning.cv_splits import draw_cv_splits


def test_a_picture_is_scored_once_by_a_vocabulary_that_saw_no_copy_of_it():
    targets, groups = np.repeat([0, 1, 2], [10, 12, 2]), np.arange(24) // 2
    design = draw_cv_splits(targets, groups, 3, 2)
    for held in design.held.reshape(6, -1):
        scored = held & ~design.halves
        np.testing.assert_array_equal(scored.sum(axis=0), held)
        for own, half in zip(scored, design.halves, strict=True):
            assert not set(groups[own]) & set(groups[half | ~held])
