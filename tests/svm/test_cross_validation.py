import numpy as np
import pytest

from bovw.data.folds import even_folds


@pytest.mark.parametrize("size", [2, 3])
def test_with_few_pictures_every_fold_takes_from_every_class(size):
    targets = np.arange(3).repeat(size)
    folds = even_folds(targets, np.arange(len(targets)), 5)
    assert all(targets[folds == fold].tolist() == [0, 1, 2] for fold in folds)
