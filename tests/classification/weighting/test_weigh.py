import numpy as np
import pytest

from bovw import BovwClassifier
from bovw.classification.explain import evidence
from tests.helpers import auto, drawings


@pytest.mark.parametrize("large", [False, True])
def test_it_saves_explains_and_ignores_the_worker_count(monkeypatch, large):
    if large:  # a sample chooses the weights, and there is no kernel matrix and little room
        monkeypatch.setattr("bovw.classification.weighting.limits.MOST_PICTURES", 15)
        monkeypatch.setattr("bovw.classification.weighting.limits._MODEL_BYTES", 3 * 4 * 12_000)
        monkeypatch.setattr("bovw.svm.problem.MAX_LINEAR_GRAM", {"squared": 10})
        monkeypatch.setattr("bovw.support.matrices.MAX_MEMORY_BYTES", 10)
    (pictures, labels), (fresh, truth) = drawings(8), drawings(3, first=50)
    fitted = auto(pictures, labels, n_jobs=1)
    fitted.save("model")
    model, scores = BovwClassifier.load("model").model_, fitted.decision_function(fresh)
    assert fitted.score(fresh, truth) == 1
    assert not large or model.vectoriser.length <= 12_000
    np.testing.assert_array_equal(model.scores(fresh), scores)
    np.testing.assert_array_equal(auto(pictures, labels, n_jobs=3).decision_function(fresh), scores)
    total = sum(part.amounts.sum() for part in evidence(model, fresh[0], 1))
    assert total + model.svms[1].bias == pytest.approx(scores[0, 1], abs=0.02)
