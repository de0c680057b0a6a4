import numpy as np
import pytest
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from bovw import (
    n_class_SVM_predict,
    n_class_SVM_train,
)
from tests.helpers import REFERENCE_KERNELS, blobs


@pytest.mark.parametrize("kernel", REFERENCE_KERNELS)
def test_matches_one_vs_rest(kernel):
    (train, targets), (test, _) = blobs([15] * 4), blobs([10] * 4, seed=1)
    labels = np.array(["pear", "fig", "yam", "oat"])[targets]
    models = n_class_SVM_train(train, labels, kernel, C=2, gamma=0.7, degree=3)
    predicted, scores = n_class_SVM_predict(test, models)
    svc = SVC(kernel=REFERENCE_KERNELS[kernel], C=2, gamma=1 if kernel == "poly" else 0.7, coef0=1)
    reference = OneVsRestClassifier(svc).fit(train, labels)
    np.testing.assert_allclose(scores, reference.decision_function(test), atol=0.01)
    np.testing.assert_array_equal(predicted, reference.predict(test))
    np.testing.assert_allclose(models[2].decision_function(test), scores[:, 2])


def test_two_classes_give_two_models():
    train, targets = blobs([10, 10])
    scores = n_class_SVM_predict(train, n_class_SVM_train(train, targets))[1]
    np.testing.assert_allclose(scores[:, 0], -scores[:, 1], atol=0.01)
