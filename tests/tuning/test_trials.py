from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import SVC

from bovw.classification.channels import build_channels
from bovw.classification.presets import PRESETS
from bovw.classification.settings import Settings, changed
from bovw.classification.training import fit
from bovw.classification.training_set import TrainingSet, read_training_set
from bovw.classification.weighting.kernels import cross_validate_kernels
from bovw.encoding.codebook import Codebook
from bovw.encoding.projection import Projection
from bovw.tuning import kernel_matrices, runner
from bovw.tuning.cv_splits import draw_cv_splits
from bovw.tuning.search import run_sweep
from bovw.tuning.sweep import Sweep
from tests.helpers import QUICK_AUTO, SMALL, counting, glyph, validated, vectoriser_for

START = changed(Settings(), SMALL)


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


def test_too_large_a_k_does_not_spoil_its_neighbours(pictures):
    tried = [changed(START, {"step": 40, "words": words}) for words in (4, 1000)]
    assert [np.isnan(t.error) for t in validated(pictures, tried, 1, 2, 1)] == [False, True]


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


def letters_at_any_angle():
    angles = np.random.default_rng(0).uniform(0, 360, 30)
    return [glyph("AES"[n % 3], n, angle) for n, angle in enumerate(angles)], np.arange(30) % 3


def sixes_and_nines():
    pictures = [glyph("6", n)[::-1, ::-1] if n % 2 else glyph("6", n) for n in range(20)]
    return pictures, np.arange(20) % 2


@pytest.mark.parametrize(
    ("draw", "has_copies", "model_bytes"),
    [(letters_at_any_angle, True, 1e9), (sixes_and_nines, False, 2 * 4 * 6000)],
)
def test_a_trial_scores_the_model_that_training_makes(monkeypatch, draw, has_copies, model_bytes):
    monkeypatch.setattr("bovw.classification.weighting.limits._MODEL_BYTES", model_bytes)
    sources, labels = draw()
    settings = changed(Settings(), PRESETS["auto"] | QUICK_AUTO)
    training_set = read_training_set(sources, labels, settings)
    trained = fit(training_set, build_channels(settings), settings, None).channel_kernels
    assert (len(trained.pictures) == 2 * len(sources)) == has_copies

    # If both halves are all the pictures, a trial has the same vocabularies as the training.
    splits = draw_cv_splits(labels, training_set.groups, 3, 1)
    splits = replace(splits, halves=np.ones_like(splits.halves))
    scored = []

    def spy(*arguments):
        scored.append(cross_validate_kernels(*arguments))
        return scored[-1]

    monkeypatch.setattr("bovw.tuning.trials.cross_validate_kernels", spy)
    runner.TrialRunner(sources, splits).run([settings])
    expected = cross_validate_kernels(trained, settings, list(splits.held[0]))
    np.testing.assert_allclose(scored[0], expected, atol=1e-3)
