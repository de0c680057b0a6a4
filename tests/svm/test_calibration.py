import numpy as np
import pytest

from bovw import (
    n_class_SVM_predict,
    n_class_SVM_train,
)
from bovw.svm.calibration import learn_calibration
from bovw.svm.cross_validation import held_out_scores
from bovw.svm.problem import Problem
from bovw.svm.settings import SvmSettings
from tests.helpers import blobs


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
