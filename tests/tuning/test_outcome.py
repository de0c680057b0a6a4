import numpy as np
import pytest
from scipy.stats import ttest_rel

from bovw.classification.settings import Settings, changed
from bovw.tuning.outcome import Trial, ValidationCurve
from tests.helpers import SMALL

START = changed(Settings(), SMALL)


def curve_of(start, mistakes):
    """Of K, from each value's mistakes in five folds of 40 pictures."""
    found = [Trial(changed(START, {"words": k}), np.array([m]) / 40) for k, m in mistakes.items()]
    return ValidationCurve({"words": list(mistakes)}, found, changed(START, {"words": start}))


@pytest.mark.parametrize(
    ("start", "chosen", "why"),
    [(8, 8, "no value"), (4, 4, "within noise"), (2, 4, "beats words = 2"), (99, 4, "cheapest")],
)
def test_a_sweep_moves_only_for_more_than_noise(start, chosen, why):
    curve = curve_of(start, {2: [4, 12, 6, 9, 3], 4: [2, 9, 4, 6, 1], 8: [1, 9, 5, 5, 1]})
    assert (curve.chosen.settings.words, curve.best.settings.words) == (chosen, 8)
    assert why in curve.choice_in_words()
    assert not curve.edges()


def test_noise_is_a_paired_t_of_two():
    for ours, theirs in np.random.default_rng(0).random((50, 2, 1, 5)):
        expected = ttest_rel(theirs[0], ours[0]).statistic > 2
        assert Trial(START, ours).beats(Trial(START, theirs)) == expected


@pytest.mark.parametrize(
    ("name", "tried", "cheapest"),
    [("step", [2, 8, 4], 8), ("words", [9, 3], 3), ("kernel", ["chi2", "linear"], "linear")],
)
def test_ties_go_to_the_cheaper_value(name, tried, cheapest):
    tied = [Trial(changed(START, {name: value}), np.array([[0.1, 0.2]])) for value in tried]
    assert getattr(ValidationCurve({name: tried}, tied).best.settings, name) == cheapest


@pytest.mark.parametrize(
    ("rates", "edge"), [([1, 2, 3], "smallest"), ([2, 1, 3], ""), ([3, 2, 1], "largest")]
)
def test_an_optimum_at_the_edge_is_pointed_out(rates, edge):
    tried = [1.0, 2.0, 3.0]
    found = [
        Trial(changed(START, {"C": C}), np.full((1, 2), r / 10))
        for C, r in zip(tried, rates, strict=True)
    ]
    assert [edge in line for line in ValidationCurve({"C": tried}, found).edges()] == [True] * bool(
        edge
    )
