import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC, LinearSVC

from bovw import (
    BovwClassifier,
    InputError,
    OneVersusAllSvm,
    margins,
    n_class_SVM_predict,
    n_class_SVM_train,
)
from bovw.svm.calibration import learn_calibration
from bovw.svm.cross_validation import held_out_scores
from bovw.svm.kernels import Kernel
from bovw.svm.large import train_linear
from bovw.svm.problem import Problem
from bovw.svm.settings import SvmSettings

REFERENCES = {
    "linear": "linear",
    "rbf": "rbf",
    "poly": "poly",
    "chi2": lambda a, b: (2 * a[:, None] * b / (a[:, None] + b + 1e-30)).sum(axis=2),
    "intersection": lambda a, b: np.minimum(a[:, None], b).sum(axis=2),
}


def blobs(sizes, width=8, spread=0.3, seed=0):
    centres = np.random.default_rng(0).random((len(sizes), width))
    targets = np.arange(len(sizes)).repeat(sizes)
    noise = np.random.default_rng(seed + 1).normal(0, spread, (len(targets), width))
    return np.maximum(centres[targets] + noise, 0), targets


@pytest.mark.parametrize("kernel", REFERENCES)
def test_matches_one_vs_rest(kernel):
    (train, targets), (test, _) = blobs([15] * 4), blobs([10] * 4, seed=1)
    labels = np.array(["pear", "fig", "yam", "oat"])[targets]
    models = n_class_SVM_train(train, labels, kernel, C=2, gamma=0.7, degree=3)
    predicted, scores = n_class_SVM_predict(test, models)
    svc = SVC(kernel=REFERENCES[kernel], C=2, gamma=1 if kernel == "poly" else 0.7, coef0=1)
    reference = OneVsRestClassifier(svc).fit(train, labels)
    np.testing.assert_allclose(scores, reference.decision_function(test), atol=0.01)
    np.testing.assert_array_equal(predicted, reference.predict(test))
    np.testing.assert_allclose(models[2].decision_function(test), scores[:, 2])


def test_two_classes_give_two_models():
    train, targets = blobs([10, 10])
    scores = n_class_SVM_predict(train, n_class_SVM_train(train, targets))[1]
    np.testing.assert_allclose(scores[:, 0], -scores[:, 1], atol=0.01)


@pytest.mark.parametrize("kernel", ["linear", "chi2"])
def test_kernel_matrices_are_whole_across_blocks(kernel):
    rows = blobs([600], width=3)[0]
    expected = rows @ rows.T if kernel == "linear" else REFERENCES[kernel](rows, rows)
    np.testing.assert_allclose(Kernel(kernel).matrix(rows, rows, 2), expected, atol=1e-5)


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


def calibrated(sizes, spread):
    (train, targets), (test, truth) = (
        blobs(sizes, 400, spread),
        blobs([200] * len(sizes), 400, spread, 1),
    )
    raw = n_class_SVM_predict(test, n_class_SVM_train(train, targets))[1]
    problem = Problem(
        gram=train @ train.T, targets=targets, weights=np.ones(len(train)), settings=SvmSettings()
    )
    calibration = learn_calibration(held_out_scores(problem, np.arange(len(train))), targets)
    return calibration, raw, calibration.adjust(raw), truth


def test_large_classes_do_not_drown_small_ones():
    _, raw, fair, truth = calibrated([100, 100, 6, 6], spread=1.3)
    assert (fair.argmax(1) == truth).mean() > (raw.argmax(1) == truth).mean() + 0.1


def test_small_classes_do_not_drown_large_ones():
    _, _, fair, truth = calibrated([300, 4], spread=0.5)
    assert (fair.argmax(1) == truth).mean() > 0.98


def test_confidence_matches_accuracy():
    calibration, _, fair, truth = calibrated([50] * 4, spread=2.5)
    confidence = calibration.probabilities(fair).max(axis=1).mean()
    assert confidence == pytest.approx((fair.argmax(1) == truth).mean(), abs=0.08)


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
