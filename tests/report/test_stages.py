import numpy as np

from bovw.classification.settings import Settings, changed
from bovw.report.stages import stage_table
from bovw.tuning.ablation import Ablation
from bovw.tuning.outcome import Trial
from tests.report.ablations import mixed_ablation


def test_each_stage_gets_its_change_and_verdict():
    _, *rows = stage_table(mixed_ablation())["rows"]
    assert [row[3:] for row in rows] == [["−20.0", "helps"], ["−1.0", "noise"], ["+11.0", "hurts"]]


def test_a_row_names_only_the_settings_that_have_an_effect():
    errors = np.zeros((1, 2))
    after = changed(Settings(), {"words": 50, "word_norm": 1, "gamma": 2})
    trials = {"textbook": Trial(Settings(), errors), "words": Trial(after, errors)}
    _, row = stage_table(Ablation(trials, 20))["rows"]
    assert row[1].split() == ["words", "=", "50"]
