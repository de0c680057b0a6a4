import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier

from bovw import (
    n_class_SVM_predict,
    n_class_SVM_train,
)
from tests.helpers import blobs


@pytest.mark.parametrize("is_large", [False, True])
def test_the_squared_loss_is_ridge_regression(monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr("bovw.svm.problem.MAX_LINEAR_GRAM", {"squared": 10})
    (rows, targets), counts = blobs([60] * 3, width=600, spread=1), np.arange(180) % 3 + 1.0
    rows = (rows - rows.mean(axis=0)) / 20
    models = n_class_SVM_train(rows, targets, C=2, loss="squared", sample_weight=counts)
    ridge = RidgeClassifier(alpha=rows.var(axis=0).sum() / 2).fit(rows, targets, counts)
    scores = n_class_SVM_predict(rows, models)[1]
    np.testing.assert_allclose(scores, ridge.decision_function(rows), atol=0.05)
