import numpy as np
from sklearn.svm import LinearSVC

from bovw import (
    n_class_SVM_predict,
    n_class_SVM_train,
)
from bovw.svm.kernels import Kernel
from bovw.svm.large import train_linear
from tests.helpers import blobs


def test_the_large_solver_matches_liblinear():
    rows, targets = blobs([150] * 3, width=5000, spread=3)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    weights, biases = train_linear(rows, targets, np.full(450, 5.0), False, 2)
    reference = LinearSVC(C=5, loss="hinge", max_iter=10**4, random_state=0).fit(rows, targets)
    np.testing.assert_allclose(
        rows @ weights.T + biases, reference.decision_function(rows), atol=0.1
    )
    assert np.linalg.norm(weights - reference.coef_) < 0.05 * np.linalg.norm(weights)


def test_many_samples_build_no_kernel_matrix(monkeypatch):
    monkeypatch.delattr(Kernel, "matrix")
    rows, targets = blobs([2500, 2500], spread=0.05)
    assert (n_class_SVM_predict(rows, n_class_SVM_train(rows, targets))[0] == targets).all()
