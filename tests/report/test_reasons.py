from dataclasses import replace

import numpy as np
import pytest

from bovw.classification.experiment import run_experiment
from bovw.classification.presets import PRESETS
from bovw.classification.reasons import Mistake
from bovw.classification.result import Result
from bovw.classification.settings import Settings, changed
from bovw.data.dataset import Picture
from bovw.data.split import split_classes
from bovw.report.conclusion import conclusion, stage_table
from bovw.report.votes import about_likeness, about_votes, at_the_border
from bovw.tuning.ablation import Ablation, ablate, ladder
from bovw.tuning.outcome import Trial
from tests.helpers import SMALL


def spot(row, column):
    heat = np.zeros((48, 48))
    heat[row, column] = 1
    return heat


def stripes(label, number, upright):
    noise = np.random.default_rng([number, upright]).integers(0, 40, (48, 48, 3))
    pattern = np.tile(np.arange(48) // 4 % 2, (48, 1))
    pixels = (pattern if upright else pattern.T)[..., None] * [200, 90, 20] + noise
    return Picture(source=pixels.astype(np.uint8), label=label, name=f"{label}{number}")


def test_a_mistake_is_traced_to_its_twin_in_training():
    pictures = {name: [stripes(name, n, name == "up") for n in range(6)] for name in ("up", "flat")}
    pictures["flat"][5] = pictures["up"][2]._replace(label="flat")
    split = split_classes(pictures, 4, 2, None, None)
    result = run_experiment(split, changed(Settings(), SMALL), explain=True)
    ((row, mistake),) = result.reasons.mistakes.items()
    assert result.test[row].label == "flat"
    assert [split.train[n].label for n in mistake.nearest] == ["up", "flat"]
    assert split.train[mistake.nearest[0]].name == "up2"
    assert mistake.likeness[0] == pytest.approx(1, abs=1e-4)
    assert mistake.heat.sum() == pytest.approx(mistake.votes.sum(), rel=0.1)
    assert mistake.votes.sum() > 0
    assert not np.ptp(result.reasons.words, axis=-1).any()  # SIFT's patches are grey


def test_the_phrases_follow_the_votes():
    mistake = Mistake(spot(40, 3), np.array([1.0, 3.0]), np.zeros(2), np.array([0.5, 0.3]))
    assert "at the lower left (100% of them), and colour gives 75%" in about_votes([mistake])
    even = mistake._replace(heat=np.ones((48, 48)), votes=np.array([2.0, -1.0]))
    assert "spread over the image; shape misleads" in about_votes([even])
    assert "head start" in about_votes([mistake._replace(votes=np.array([-1.0, 0]))])
    assert "(0.50 against 0.30)" in about_likeness([mistake], "a", "b")
    assert about_likeness([mistake._replace(likeness=np.full(2, np.nan))], "a", "b") == ""


def test_only_strong_evidence_at_the_border_is_flagged():
    maps = [spot(3, 20) + spot(24, 24), spot(3, 20) / 2 + spot(24, 24), np.zeros((48, 48))]
    assert at_the_border(["framed", "plain", "untested"], np.array(maps)) == ["framed"]


@pytest.mark.parametrize("preset", PRESETS)
def test_the_stages_end_at_the_tested_settings(preset):
    tested = changed(Settings(), PRESETS[preset])
    rungs = list(ladder(tested).values())
    assert rungs[0].cells == (1,)
    assert rungs[-1].values() == tested.values()
    assert (len(rungs) == 1) == (preset == "textbook")


def test_too_few_pictures_give_no_stages():
    assert ablate([stripes("up", 0, True), stripes("flat", 0, False)], Settings(), 1) is None


def test_the_conclusion_follows_the_stages():
    noise = np.array([[0.05, -0.05, 0.05, -0.05]])
    errors = {"textbook": 0.4 + noise, "cells": 0.2 + noise, "scales": 0.19 - noise}
    errors["colour"] = 0.3 - noise
    ablation = Ablation({name: Trial(Settings(), own) for name, own in errors.items()}, 20)
    assert [row[3:] for row in stage_table(ablation)["rows"][1:]] == [
        ["−20.0", "helps"],
        ["−1.0", "noise"],
        ["+11.0", "hurts"],
    ]
    test = [stripes(name, 0, True) for name in "aab"]
    result = Result(
        classes=["a", "b"],
        train_counts=[2, 2],
        test=test,
        scores=np.eye(2)[[1, 1, 1]],
        settings=Settings(),
    )
    found, advice = conclusion(result, None, ablation, ["b"])
    assert "gain came from cells (20.0 points)" in found
    assert "shown for scales. The error rose with colour." in found
    assert "causes 2 of the 2 errors" in advice
    assert "test b on cropped images" in advice
    flawless = replace(result, scores=np.eye(2)[[0, 0, 1]])
    assert "larger test" in conclusion(flawless, None, None, [])[1]
