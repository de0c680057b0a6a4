import numpy as np
import pytest

from bovw import BovwClassifier
from bovw.classification import model, training
from tests.helpers import SET_SMALL, SMALL, counting, drawings, scene


def test_copies_do_not_make_guesses_confident():
    pictures, labels = [scene(seed) for seed in range(40)] * 3, np.arange(120) % 2
    classifier = BovwClassifier(**SMALL).fit(pictures, labels)
    assert classifier.predict_proba([scene(seed) for seed in range(50, 80)]).max(1).mean() < 0.7


@pytest.mark.parametrize("preset", ["default", "auto"])
def test_every_way_in_goes_through_the_svm_functions(bovw, shapes, monkeypatch, preset):
    trainings = counting(monkeypatch, training, "n_class_SVM_train")
    predictions = counting(monkeypatch, model, "n_class_SVM_predict")
    options = [*SET_SMALL, "--preset", preset]
    bovw("run", "--data-path", shapes, *options)
    assert (len(trainings), len(predictions)) == (1, 12)
    bovw("train", shapes, "-o", "m", "--folds", 0, *options)
    assert len(trainings) == 2
    BovwClassifier.from_preset(preset, **SMALL).fit(*drawings(3))
    assert len(trainings) == 3
