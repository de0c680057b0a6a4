import shutil

import pandas as pd
import pytest

from bovw import InputError
from bovw.classification.config import read_config
from bovw.classification.presets import PRESETS
from bovw.classification.settings import Settings, changed
from bovw.data.dataset import Picture
from bovw.tuning import runner
from bovw.tuning.search import run_sweep
from bovw.tuning.sweep import Sweep
from tests.helpers import QUICK_AUTO, ROOT, SMALL, counting, drawings, fold_errors


def test_it_can_be_swept(tmp_path):
    pictures = [Picture("", *pair) for pair in zip(*drawings(6), strict=True)]
    settings = changed(Settings(), PRESETS["auto"] | QUICK_AUTO)
    sweep = Sweep([{"cells": [(1,), (3,)]}], folds=2)
    assert run_sweep(pictures, settings, sweep, tmp_path / "log.csv").curves[0].best.error < 0.1
    with pytest.raises(InputError, match="even K"):
        changed(settings, {"words": 7})


START = changed(Settings(), SMALL)


def test_a_small_gamma_acts_like_the_linear_kernel(pictures, tmp_path):
    sweep = Sweep([{"kernel": ["linear"]}, {"gamma": [0.001]}], folds=3)
    tuning = run_sweep(pictures, START, sweep, tmp_path / "log.csv")
    assert fold_errors(tuning)[0] == fold_errors(tuning)[1]
    assert (tuning.chosen.kernel, tuning.chosen.C) == ("linear", START.C)
    assert sweep.without(["C"]).trials(START, {"gamma": [0.001]})[0].C == START.C


def test_a_value_with_too_few_descriptors_is_left_out(pictures, tmp_path):
    sweep = Sweep([{"step": [4, 40]}], folds=2)
    (curve,) = run_sweep(
        pictures, changed(START, {"words": 100}), sweep, tmp_path / "log.csv"
    ).curves
    assert [trial.settings.step for trial in curve.trials] == [4]


def test_an_interrupted_sweep_resumes_and_changes_start_afresh(pictures, tmp_path, monkeypatch):
    sweep, log = Sweep([{"size": [32, 40]}, {"C": [1.0, 10.0]}], folds=2), tmp_path / "log.csv"

    def interrupt(curve):
        raise KeyboardInterrupt

    whole = run_sweep(pictures, START, sweep, tmp_path / "other.csv")
    with pytest.raises(KeyboardInterrupt):
        run_sweep(pictures, START, sweep, log, on_curve=interrupt)
    assert pd.read_csv(log)["size"].tolist() == [32, 40]
    passes = counting(monkeypatch, runner.TrialRunner, "run")
    assert fold_errors(run_sweep(pictures, START, sweep, log)) == fold_errors(whole)
    assert len(passes) == 1
    run_sweep(pictures, changed(START, {"power": 1}), sweep, log)
    assert len(passes) == 1 + 3
    pictures[0].source.write_bytes(pictures[1].source.read_bytes())
    run_sweep(pictures, START, sweep, log)
    assert len(passes) == 1 + 3 + 3


def test_files_of_the_first_release_are_read_and_kept(pictures, tmp_path):
    old = pd.read_csv(shutil.copy(ROOT / "tests/fixtures/v1_trials.csv", tmp_path / "log.csv"))
    config = read_config(ROOT / "tests/fixtures/v1_chosen.toml")
    assert config.items() >= SMALL.items()
    run_sweep(
        pictures, changed(Settings(), config), Sweep([{"C": [3.0]}], folds=2), tmp_path / "log.csv"
    )
    new = pd.read_csv(tmp_path / "log.csv")
    pd.testing.assert_frame_equal(new[old.columns][:-1], old)
