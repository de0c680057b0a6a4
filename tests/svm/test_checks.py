import numpy as np
import pandas as pd
import pytest

from bovw import (
    BovwClassifier,
    InputError,
    OneVersusAllSvm,
    n_class_SVM_train,
)


@pytest.mark.parametrize(
    "labels",
    [
        ["a", "b", None],
        ["a", "b", np.nan],
        [0, 1, np.nan],
        pd.Series(["a", "b", None], dtype="string"),
    ],
)
def test_a_missing_label_is_refused(labels):
    trainers = [n_class_SVM_train, OneVersusAllSvm().fit]
    for train in [*trainers, lambda _, y: BovwClassifier().fit(np.zeros((3, 9, 8)), y)]:
        with pytest.raises(InputError, match="position 2 is missing"):
            train(np.eye(3), labels)


@pytest.mark.parametrize(
    ("features", "labels", "kernel", "cause"),
    [
        ([[0], [1]], [1, 1], "linear", "two or more classes"),
        ([[0], [1]], [1, 2, 3], "linear", "2 labels"),
        ([0, 1], [1, 2], "linear", "N x D"),
        ([[0], [np.nan]], [1, 2], "linear", "NaN"),
        ([[-1], [1]], [1, 2], "chi2", "at least 0"),
        ([[0], [1]], [1, 2], "cubic", "kernel must be one of"),
    ],
)
def test_bad_input(features, labels, kernel, cause):
    with pytest.raises(InputError, match=cause):
        n_class_SVM_train(features, labels, kernel)
