import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from bovw.classification.weighting import weights
from bovw.svm.problem import BIAS


def test_the_weights_follow_the_gradient_of_true_leave_one_out_scores():
    rng, truth, ones = np.random.default_rng(0), np.eye(3)[np.arange(18) % 3], np.ones(18)
    rows = rng.normal(size=(2, 18, 30)) / 5 + np.array([0.6, 0])[:, None, None] * truth @ np.eye(
        3, 30
    )
    grams = rows @ rows.swapaxes(1, 2)

    def loss(share):
        gram, scores = share * grams[0] + (1 - share) * grams[1] + BIAS, []
        for n, rest in enumerate(~np.eye(18, dtype=bool)):
            ridge = KernelRidge(alpha=0.1, kernel="precomputed").fit(
                gram[rest][:, rest], truth[rest]
            )
            scores.append(ridge.predict(gram[n : n + 1, rest])[0])
        return weights._cross_entropy(np.array(scores), truth, ones)[0]

    slope = (loss(0.501) - loss(0.499)) / 0.002 / (loss(0.5) + weights._DAMPING)
    first, second = weights._gradient_step(np.full(2, 0.5), grams, truth, ones)
    assert np.log(first / second) == pytest.approx(
        -weights._LEARNING_RATE * np.clip(slope, -2, 2), rel=0.02
    )
