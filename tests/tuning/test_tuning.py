import json
import shutil
import threading
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV

from bovw import BovwClassifier
from bovw.classification.config import read_config
from bovw.classification.presets import PRESETS
from bovw.classification.settings import Settings, changed
from bovw.data.dataset import from_folders
from bovw.encoding.vectoriser import Vectoriser
from bovw.tuning import trials
from bovw.tuning.outcome import Curve, Trial
from bovw.tuning.search import repeated_folds, tune
from bovw.tuning.sweep import Sweep, default_sweep, read_sweep
from tests.helpers import ROOT, SET_SMALL, SMALL, write_classes

START = changed(Settings(), SMALL)


@pytest.fixture
def hard(tmp_path):
    """So noisy that settings make a difference."""
    return write_classes(tmp_path / "hard", noise=170)


@pytest.fixture
def pictures(hard):
    return [picture for group in from_folders(hard).select("all").values() for picture in group]


def errors(tuning):
    return [trial.fold_errors.tolist() for curve in tuning.curves for trial in curve.trials]


def counting(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a, **k: calls.append(1) or function(*a, **k))
    return calls


@pytest.mark.parametrize("dropped", [0, 6])
def test_errors_equal_grid_search(pictures, tmp_path, dropped):
    pictures = pictures[dropped:]
    grid = {"C": [0.1, 10.0], "cells": [(1,), (3,)], "kernel": ["chi2", "rbf"], "words": [4, 20]}
    (curve,) = tune(pictures, START, Sweep([grid], folds=2), tmp_path / "log.csv").curves
    labels = [picture.label for picture in pictures]
    held = repeated_folds(np.unique(labels, return_inverse=True)[1], np.arange(len(labels)), 2, 1)[
        0
    ]
    folds = [(np.flatnonzero(~part), np.flatnonzero(part)) for part in held]
    search = GridSearchCV(BovwClassifier(**SMALL, n_jobs=1), grid, cv=folds, refit=False)
    expected = 1 - search.fit([p.source for p in pictures], labels).cv_results_["mean_test_score"]
    assert np.ptp(expected) > 0.1
    np.testing.assert_allclose([trial.error for trial in curve.trials], expected, atol=1e-9)


def test_a_value_with_too_few_descriptors_is_left_out(pictures, tmp_path):
    sweep = Sweep([{"step": [4, 40]}], folds=2)
    (curve,) = tune(pictures, changed(START, {"words": 100}), sweep, tmp_path / "log.csv").curves
    assert [trial.settings.step for trial in curve.trials] == [4]


def test_work_is_shared(pictures, tmp_path, monkeypatch):
    described, vocabularies = (counting(monkeypatch, Vectoriser, n) for n in ("describe", "fitted"))
    grams = counting(monkeypatch, trials, "base_matrix")
    steps = [{"words": [4, 8]}, {"C": [0.1, 1.0, 100.0]}, {"gamma": [0.1, 1.0]}]
    tune(pictures, START, Sweep(steps, folds=3), tmp_path / "log.csv", n_jobs=2)
    assert (len(described), len(vocabularies), len(grams)) == (36, 3 * 2, 3 * 2)


def test_an_interrupted_sweep_resumes_and_changes_start_afresh(pictures, tmp_path, monkeypatch):
    sweep, log = Sweep([{"size": [32, 40]}, {"C": [1.0, 10.0]}], folds=2), tmp_path / "log.csv"

    def interrupt(curve):
        raise KeyboardInterrupt

    whole = tune(pictures, START, sweep, tmp_path / "other.csv")
    with pytest.raises(KeyboardInterrupt):
        tune(pictures, START, sweep, log, on_curve=interrupt)
    assert pd.read_csv(log)["size"].tolist() == [32, 40]
    folds_run = counting(monkeypatch, trials.Workbench, "errors")
    assert errors(tune(pictures, START, sweep, log)) == errors(whole)
    assert len(folds_run) == 2
    tune(pictures, changed(START, {"power": 1}), sweep, log)
    assert len(folds_run) == 2 + 6
    pictures[0].source.write_bytes(pictures[1].source.read_bytes())
    tune(pictures, START, sweep, log)
    assert len(folds_run) == 2 + 6 + 6


@pytest.mark.parametrize(
    ("name", "tried", "cheapest"),
    [("step", [2, 8, 4], 8), ("words", [9, 3], 3), ("kernel", ["chi2", "linear"], "linear")],
)
def test_ties_go_to_the_cheaper_value(name, tried, cheapest):
    tied = [Trial(changed(START, {name: value}), np.array([[0.1, 0.2]])) for value in tried]
    assert getattr(Curve({name: tried}, tied).best.settings, name) == cheapest


@pytest.mark.parametrize(
    ("rates", "edge"), [([1, 2, 3], "smallest"), ([2, 1, 3], ""), ([3, 2, 1], "largest")]
)
def test_an_optimum_at_the_edge_is_pointed_out(rates, edge):
    tried = [1.0, 2.0, 3.0]
    found = [
        Trial(changed(START, {"C": C}), np.full((1, 2), r / 10))
        for C, r in zip(tried, rates, strict=True)
    ]
    assert [edge in line for line in Curve({"C": tried}, found).edges()] == [True] * bool(edge)


def test_a_users_sweep_leads_to_a_config(bovw, hard, tmp_path):
    text = "\ufefffolds = 2\r\nK = [16, 4]\r\n[grid]\r\nC = [1, 10]\r\ngamma = [0.1, 1]\r\n"
    (tmp_path / "sweep.toml").write_bytes(text.encode())
    for path in hard.glob("*/01?.png"):  # test pictures, which tuning must not even read
        path.write_bytes(b"unreadable")
    fixed = [option for option in SET_SMALL if "words" not in option]
    outcome = bovw("run", "--data-path", hard, "--tune", "sweep.toml", *fixed)
    assert outcome.out.count("<- best") == 2
    chosen = read_config(tmp_path / "reports/tuning/chosen.toml")
    assert (tmp_path / "reports/tuning/2_C_gamma.png").exists()
    ran = bovw(
        "run", "--data-path", hard, "--config", "reports/tuning/chosen.toml", "--json", "--test=2"
    )
    assert json.loads(ran.out)["settings"] == json.loads(json.dumps(chosen))
    assert chosen["words"] in (4, 16)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("wrods = [1, 2]", "'wrods'; did you mean words"),
        ("step = [1, 'two']", "step must be a whole number"),
        ("C = 10", "C must be a list"),
        ("K = [1]\nwords = [2]", "twice"),
        ("folds = 1\nC = [1]", "folds must be"),
        ("C = [1", "not valid TOML"),
        ("", "nothing to sweep"),
        ("S = [8, 200]", "too small"),
        (f"[grid]\nK = {list(range(1, 200))}\nC = {list(range(1, 200))}", "over the limit"),
    ],
)
def test_a_bad_sweep_is_named(bovw, shapes, tmp_path, text, cause):
    (tmp_path / "sweep.toml").write_text(text)
    assert cause in bovw("run", "--data-path", shapes, "--tune", "sweep.toml").error


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_has_a_full_sweep(preset):
    steps = default_sweep(changed(Settings(), PRESETS[preset])).steps
    counts = {name: len(tried) for step in steps for name, tried in step.items()}
    assert counts.pop("kernel") >= 3
    assert counts.pop("scales") >= 3
    assert set(counts) == {"size", "step", "words", "cells", "gamma", "degree", "C"}
    assert min(counts.values()) >= 4


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("experiments/sweeps/*.toml")), ids=lambda p: p.name
)
def test_the_example_sweeps_read(path):
    assert read_sweep(path).steps


def test_the_defaults_are_the_published_sweeps_choice():
    assert read_config(ROOT / "reports/published/tuning/chosen.toml") == Settings().values()


def test_a_dask_cluster_that_loses_a_worker_gives_the_local_result(pictures, tmp_path, monkeypatch):
    distributed, psutil = pytest.importorskip("distributed"), pytest.importorskip("psutil")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    sweep, stopped = Sweep([{"size": [32, 40, 48]}, {"C": [1.0, 100.0]}], folds=3), []
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:

        def stop_a_busy_worker():
            for _ in range(6000):
                for nanny in cluster.workers.values():
                    if cluster.scheduler.workers[nanny.worker_address].processing:
                        stopped.append(nanny.pid)
                        return psutil.Process(nanny.pid).kill()
                time.sleep(0.005)

        killer = threading.Thread(target=stop_a_busy_worker)
        killer.start()
        remote = tune(
            pictures, START, sweep, tmp_path / "a.csv", scheduler=cluster.scheduler_address
        )
        killer.join()
    assert stopped
    assert errors(remote) == errors(tune(pictures, START, sweep, tmp_path / "b.csv"))


def test_files_of_the_first_release_are_read_and_kept(pictures, tmp_path):
    old = pd.read_csv(shutil.copy(ROOT / "tests/fixtures/v1_trials.csv", tmp_path / "log.csv"))
    config = read_config(ROOT / "tests/fixtures/v1_chosen.toml")
    assert config.items() >= SMALL.items()
    tune(
        pictures, changed(Settings(), config), Sweep([{"C": [3.0]}], folds=2), tmp_path / "log.csv"
    )
    new = pd.read_csv(tmp_path / "log.csv")
    pd.testing.assert_frame_equal(new[old.columns][:-1], old)
