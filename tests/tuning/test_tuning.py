import json
import shutil
import threading
import time

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel
from sklearn.svm import SVC

from bovw.classification.config import read_config
from bovw.classification.presets import PRESETS
from bovw.classification.settings import Settings, changed
from bovw.classification.training_set import TrainingSet
from bovw.data.dataset import from_folders
from bovw.encoding.codebook import Codebook
from bovw.encoding.projection import Projection
from bovw.tuning import kernel_matrices, runner
from bovw.tuning.cv_splits import draw_cv_splits
from bovw.tuning.outcome import Curve, Trial
from bovw.tuning.search import run_sweep
from bovw.tuning.sweep import Sweep, default_sweep, read_sweep
from tests.helpers import ROOT, SET_SMALL, SMALL, validated, vectoriser_for, write_classes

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


def plain_errors(pictures, settings, design):
    """One trial with nothing shared, and with scikit-learn's SVMs."""
    targets = design.targets
    wrong = np.zeros(design.held.shape[1])
    for half in design.halves:
        vectoriser = vectoriser_for(settings, [pictures[n].source for n in np.flatnonzero(half)])
        rows = np.array([vectoriser.vector(vectoriser.describe(p.source)) for p in pictures])
        for fold, held in enumerate(design.held[0]):
            svm, tested = SVC(C=settings.C, kernel=settings.kernel, gamma=0.1), held & ~half
            scores = [
                svm.fit(rows[~held], targets[~held] == c).decision_function(rows) for c in range(3)
            ]
            wrong[fold] += (np.argmax(scores, axis=0) != targets)[tested].sum()
    return wrong / design.held[0].sum(axis=1)


def test_errors_equal_those_of_unshared_work(pictures, tmp_path):
    grid = {"cells": [(1,), (3,)], "kernel": ["linear", "rbf"], "words": [3, 20], "C": [100.0]}
    start = changed(START, {"descriptor": "dense", "size": 32})
    (curve,) = run_sweep(pictures, start, Sweep([grid], folds=3), tmp_path / "log.csv").curves
    targets = np.unique([picture.label for picture in pictures], return_inverse=True)[1]
    design = draw_cv_splits(targets, np.arange(len(targets)), 3, 1)
    expected = [plain_errors(pictures, trial.settings, design) for trial in curve.trials]
    assert np.ptp(np.mean(expected, axis=1)) > 0.1
    np.testing.assert_allclose([trial.fold_errors[0] for trial in curve.trials], expected)


def test_neither_workers_nor_memory_nor_company_change_a_result(pictures, monkeypatch):
    uneven = pictures[6:]
    tried = [changed(START, c) for c in ({"words": 5}, {}, {"size": 40}, {"kernel": "chi2"}, {})]
    together = validated(uneven, tried, 4, folds=2, repeats=2)
    assert all(trial.milliseconds > 0 for trial in together)
    monkeypatch.setattr("bovw.classification.training_set._DESCRIPTOR_BYTES", 0)
    monkeypatch.setattr(runner, "_RESULT_BYTES", 0)
    for settings, trial in zip(tried, together, strict=True):
        (alone,) = validated(uneven, [settings], 1, folds=2, repeats=2)
        np.testing.assert_array_equal(alone.fold_errors, trial.fold_errors)


def test_a_picture_is_scored_once_by_a_vocabulary_that_saw_no_copy_of_it():
    targets, groups = np.repeat([0, 1, 2], [10, 12, 2]), np.arange(24) // 2
    design = draw_cv_splits(targets, groups, 3, 2)
    for held in design.held.reshape(6, -1):
        scored = held & ~design.halves
        np.testing.assert_array_equal(scored.sum(axis=0), held)
        for own, half in zip(scored, design.halves, strict=True):
            assert not set(groups[own]) & set(groups[half | ~held])


def test_too_large_a_k_does_not_spoil_its_neighbours(pictures):
    tried = [changed(START, {"step": 40, "words": words}) for words in (4, 1000)]
    assert [np.isnan(t.error) for t in validated(pictures, tried, 1, 2, 1)] == [False, True]


def curve_of(start, mistakes):
    """Of K, from each value's mistakes in five folds of 40 pictures."""
    found = [Trial(changed(START, {"words": k}), np.array([m]) / 40) for k, m in mistakes.items()]
    return Curve({"words": list(mistakes)}, found, changed(START, {"words": start}))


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


def test_a_small_gamma_acts_like_the_linear_kernel(pictures, tmp_path):
    sweep = Sweep([{"kernel": ["linear"]}, {"gamma": [0.001]}], folds=3)
    tuning = run_sweep(pictures, START, sweep, tmp_path / "log.csv")
    assert errors(tuning)[0] == errors(tuning)[1]
    assert (tuning.chosen.kernel, tuning.chosen.C) == ("linear", START.C)
    assert sweep.without(["C"]).trials(START, {"gamma": [0.001]})[0].C == START.C


def test_a_value_with_too_few_descriptors_is_left_out(pictures, tmp_path):
    sweep = Sweep([{"step": [4, 40]}], folds=2)
    (curve,) = run_sweep(
        pictures, changed(START, {"words": 100}), sweep, tmp_path / "log.csv"
    ).curves
    assert [trial.settings.step for trial in curve.trials] == [4]


def test_work_is_shared(pictures, tmp_path, monkeypatch):
    described = counting(monkeypatch, TrainingSet, "describe")
    vocabularies = counting(monkeypatch, Codebook, "learn")
    grams, pcas = (
        counting(monkeypatch, kernel_matrices, "base_matrix"),
        counting(monkeypatch, Projection, "learn"),
    )
    steps = [{"words": [4, 8]}, {"C": [0.1, 1.0, 100.0]}, {"gamma": [0.1, 1.0]}]
    run_sweep(pictures, changed(START, {"colour": 0}), Sweep(steps, 3, 2), tmp_path / "log.csv", 2)
    assert (len(described), len(vocabularies), len(pcas), len(grams)) == (36, 2 * 2, 2, 2 * 2)


def test_an_interrupted_sweep_resumes_and_changes_start_afresh(pictures, tmp_path, monkeypatch):
    sweep, log = Sweep([{"size": [32, 40]}, {"C": [1.0, 10.0]}], folds=2), tmp_path / "log.csv"

    def interrupt(curve):
        raise KeyboardInterrupt

    whole = run_sweep(pictures, START, sweep, tmp_path / "other.csv")
    with pytest.raises(KeyboardInterrupt):
        run_sweep(pictures, START, sweep, log, on_curve=interrupt)
    assert pd.read_csv(log)["size"].tolist() == [32, 40]
    passes = counting(monkeypatch, runner.TrialRunner, "run")
    assert errors(run_sweep(pictures, START, sweep, log)) == errors(whole)
    assert len(passes) == 1
    run_sweep(pictures, changed(START, {"power": 1}), sweep, log)
    assert len(passes) == 1 + 3
    pictures[0].source.write_bytes(pictures[1].source.read_bytes())
    run_sweep(pictures, START, sweep, log)
    assert len(passes) == 1 + 3 + 3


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
    assert outcome.out.count("chosen\n") == 2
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


@pytest.mark.parametrize("preset", [name for name in PRESETS if name != "pretrained"])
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
        remote = run_sweep(
            pictures, START, sweep, tmp_path / "a.csv", scheduler=cluster.scheduler_address
        )
        killer.join()
    assert stopped
    assert errors(remote) == errors(run_sweep(pictures, START, sweep, tmp_path / "b.csv"))


def test_files_of_the_first_release_are_read_and_kept(pictures, tmp_path):
    old = pd.read_csv(shutil.copy(ROOT / "tests/fixtures/v1_trials.csv", tmp_path / "log.csv"))
    config = read_config(ROOT / "tests/fixtures/v1_chosen.toml")
    assert config.items() >= SMALL.items()
    run_sweep(
        pictures, changed(Settings(), config), Sweep([{"C": [3.0]}], folds=2), tmp_path / "log.csv"
    )
    new = pd.read_csv(tmp_path / "log.csv")
    pd.testing.assert_frame_equal(new[old.columns][:-1], old)
