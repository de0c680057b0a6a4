import numpy as np
import pytest

from bovw import BovwClassifier
from bovw.classification.effects import unused_settings
from bovw.classification.presets import PRESETS
from bovw.classification.settings import Settings
from bovw.support.errors import InputError
from tests.helpers import SMALL, drawings

OTHER = {
    "descriptor": "opencv",
    "bands": 2,
    "colour": 0.5,
    "precision": "float32",
    "word_norm": 1.0,
    "centre": 3.0,
    "dimensions": 16,
    "gamma": 5.0,
    "degree": 4,
}


@pytest.mark.parametrize(
    "start",
    [
        {},
        {"cells": (3,), "kernel": "rbf", "encoder": "vlad"},
        {"descriptor": "colour", "kernel": "poly"},
        PRESETS["auto"] | SMALL,
    ],
)
def test_a_setting_is_called_unused_just_where_it_changes_no_score(start):
    images, labels = drawings(2)

    def scores(**changes):
        classifier = BovwClassifier(**SMALL | start | changes | {"loss": "squared"}).fit(
            images, labels
        )
        return classifier.decision_function(images[:2])

    before = scores()
    same = {n for n, value in OTHER.items() if np.allclose(scores(**{n: value}), before, atol=1e-4)}
    assert same == OTHER.keys() & unused_settings(Settings(**SMALL | start).checked())


def test_a_preset_refuses_what_it_never_reads():
    with pytest.raises(InputError, match="colour has no effect with the auto preset"):
        BovwClassifier.from_preset("auto", color=0.9)
