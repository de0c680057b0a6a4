import numpy as np
import pytest
from sklearn import metrics

from bovw.classification.metrics import RATES, RocCurves, by_class, confusion_counts


def test_rates_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth, predicted, weights = rng.integers(0, 4, 60), rng.integers(1, 5, 60), rng.random(60)
    *tested, untested = by_class(confusion_counts(truth, predicted, 5, weights), "abcde").values()
    expected = metrics.precision_recall_fscore_support(
        truth, predicted, labels=range(4), sample_weight=weights, zero_division=0, average=None
    )
    np.testing.assert_allclose([[own[rate] for own in tested] for rate in RATES], expected[:3])
    assert untested == dict.fromkeys(RATES) | {"support": 0}


@pytest.mark.parametrize("digits", [1, 9])
def test_curves_agree_with_scikit_learn(digits):
    is_own = np.arange(400) < 100
    values = np.random.default_rng(0).normal(2 * is_own).round(digits)
    curves = RocCurves.of("a", "score", values, is_own)
    assert curves.roc_auc == pytest.approx(metrics.roc_auc_score(is_own, values))
    assert curves.average_precision == pytest.approx(
        metrics.average_precision_score(is_own, values)
    )
    false, recall, _ = metrics.roc_curve(is_own, values, drop_intermediate=False)
    for point in curves.operating_points():
        flagged = values >= point["threshold"]
        assert flagged[~is_own].mean() == point["false_alarms"] <= point["limit"]
        assert flagged[is_own].mean() == point["recall"] == recall[false <= point["limit"]].max()
