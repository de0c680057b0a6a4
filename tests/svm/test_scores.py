import pickle

import numpy as np
import pytest

from bovw import (
    InputError,
    margins,
    n_class_SVM_predict,
    n_class_SVM_train,
)
from tests.helpers import blobs


def test_margins():
    scores = np.array([[2.0, 0.5, -1], [0, 1, 3]])
    assert margins(scores, np.array([0, 1])).tolist() == [1.5, -2]
    assert margins(scores[:, :2], ["dog", "cat"]).tolist() == [-1.5, -1]
    with pytest.raises(InputError, match="do not name the scores' 3 columns"):
        margins(scores, ["cat", "dog"])


@pytest.mark.parametrize("names", [[0, 1, 2], [1, 2, 3], [0, 2, 7], ["yam", "fig", "oat"]])
def test_margins_take_the_training_labels_of_any_rows(names):
    rows, targets = blobs([10] * 3, spread=0.8)
    labels = np.array(names)[targets]
    models = n_class_SVM_train(rows, labels, C=0.1)
    predicted, scores = n_class_SVM_predict(rows, models)
    whole = margins(scores, labels)
    np.testing.assert_array_equal(whole > 0, predicted == labels)
    for some in (scores[5:15], scores[5:15, :].copy(), pickle.loads(pickle.dumps(scores))[5:15]):
        np.testing.assert_array_equal(margins(some, labels[5:15]), whole[5:15])
    np.testing.assert_array_equal(margins(scores[:, ::-1], labels), whole)
    alone = n_class_SVM_predict(rows[10:11], models)[1]
    assert margins(alone, labels[10:11]) == pytest.approx(whole[10])
    assert type(scores.max()) is np.float64
    assert type(scores + 1) is type(scores[:, 0]) is np.ndarray
