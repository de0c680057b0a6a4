import numpy as np
import pytest

from bovw import BovwClassifier
from bovw.classification.explain import evidence, heat_map
from tests.helpers import SMALL, draw, drawings

IMAGES, LABELS = drawings(6, noise=0)


@pytest.mark.parametrize(
    "changes",
    [{"kernel": kernel} for kernel in ("linear", "rbf", "poly", "chi2", "intersection")]
    + [{"encoder": "soft", "cells": (1, 3)}, {"encoder": "fisher", "colour": 0.3, "shape": "both"}],
)
def test_evidence_adds_up_to_the_score(changes):
    model = BovwClassifier(**SMALL | changes).fit(IMAGES[2:], LABELS[2:]).model_
    pictures = [draw(shape, 50) for shape in range(3)]
    totals = [sum(part.amounts.sum() for part in evidence(model, p, 1)) for p in pictures]
    constant = model.calibration.adjust(np.full(3, model.svms[1].bias))[1]
    np.testing.assert_allclose(np.add(totals, constant), model.scores(pictures)[:, 1], atol=2e-3)


def test_the_heat_lies_on_the_object():
    model = BovwClassifier(**SMALL | {"cells": 1, "shape": "keep"}).fit(IMAGES, LABELS).model_
    cross_then_ring = np.hstack([draw(0, 50, noise=0), draw(1, 50, noise=0)])
    for column, side in [(0, 0), (1, 1)]:
        halves = np.hsplit(heat_map(model, cross_then_ring, column, (60, 144)), 2)
        assert halves[side].sum() > halves[1 - side].sum()
