import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from bovw import BovwClassifier
from bovw.classification.novelty import sketch
from tests.helpers import auto, drawings


def test_a_sketch_keeps_dot_products():
    a, noise = np.random.default_rng(0).random((2, 50_000), np.float32)
    b = a + 3 * noise - 1.5
    assert sketch(a) @ sketch(b) == pytest.approx(
        a @ b / np.linalg.norm(a) / np.linalg.norm(b), abs=0.04
    )


@pytest.mark.parametrize("n_classes", [1, 2])
def test_other_things_are_unknown_and_few_known_ones_are(n_classes):
    pictures, labels = drawings(60)
    known, fresh = np.isin(labels, np.unique(labels)[:n_classes]), np.arange(180) % 60 >= 30
    auto(np.array(pictures)[known & ~fresh], labels[known & ~fresh]).save("model")
    fitted, tested = BovwClassifier.load("model"), np.array(pictures)[fresh]
    assert roc_auc_score(~known[fresh], fitted.novelty(tested)) > 0.97
    assert fitted.unknown(tested)[known[fresh]].mean() < 0.15
    assert fitted.unknown(tested)[~known[fresh]].mean() > 0.8


def test_a_featureless_picture_is_unknown_unless_training_had_such():
    def dark(seed):
        return np.random.default_rng(seed).integers(0, 3, (60, 72), np.uint8)

    pictures, labels = drawings(8)
    assert auto(pictures, labels).unknown([dark(0), dark(0) * 0, dark(0) + 250]).all()
    with_dark = auto(pictures + [dark(n) for n in range(8)], [*labels, *["off"] * 8])
    assert with_dark.unknown([dark(n) for n in range(10, 20)]).mean() < 0.3
