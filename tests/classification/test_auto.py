import cv2
import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import roc_auc_score

from bovw import BovwClassifier, InputError
from bovw.classification.channels import build_channels
from bovw.classification.estimate import train_and_estimate
from bovw.classification.explain import evidence
from bovw.classification.novelty import sketch
from bovw.classification.presets import PRESETS
from bovw.classification.settings import Settings, changed
from bovw.classification.weighting import weights
from bovw.classification.weighting.findings import findings_in_words
from bovw.classification.weighting.rotated_copies import is_worse
from bovw.data.dataset import Picture
from bovw.data.folds import even_folds
from bovw.svm.problem import BIAS
from bovw.tuning.search import run_sweep
from bovw.tuning.sweep import Sweep
from tests.helpers import drawings, scene, texture

QUICK = {"size": 64, "scales": (2, 3, 4, 6, 8), "step": 4, "words": 8, "sample": 3000}


def auto(pictures, labels, **changes):
    return BovwClassifier.from_preset("auto", **QUICK | changes).fit(pictures, labels)


def turned(image, angle):
    return cv2.warpAffine(
        image, cv2.getRotationMatrix2D((32, 32), angle, 1), (64, 64), borderMode=2
    )


def glyph(text, seed, angle=0):
    rng, image = np.random.default_rng(seed), texture(seed, 64, 64) // 3 + 150
    place = rng.integers((14, 44), (22, 52)).tolist()
    cv2.putText(image, text, place, cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(1.3, 1.6), 0, 3)
    return turned(image, angle)


def test_colour_is_found_where_it_alone_matters():
    def tinted(seed):
        return np.uint8(texture(seed)[..., None] * np.roll([1, 0.7, 0.7], seed % 3))

    fitted = auto([tinted(seed) for seed in range(30)], np.arange(30) % 3)
    assert fitted.score([tinted(seed) for seed in range(30, 60)], np.arange(30) % 3) == 1
    assert fitted.model_.findings.startswith("colour")
    assert len(fitted.model_.vectoriser.channels) < 8


@pytest.mark.parametrize("change", [lambda image: image[::-1, ::-1], np.fliplr], ids=["69", "bd"])
def test_a_turn_or_a_mirror_can_tell_classes_apart(change):
    pictures = [change(glyph("6", n)) if n % 2 else glyph("6", n) for n in range(50)]
    fitted = auto(pictures[:20], np.arange(20) % 2)
    assert fitted.score(pictures[20:], np.arange(30) % 2) == 1
    assert "orientation" in fitted.model_.findings.split(";")[0]


def test_turned_copies_that_narrow_the_margins_are_refused_even_without_errors():
    before = np.full(20, 1.3)
    assert is_worse(before - np.repeat([0, 0.4], 10), before)
    assert not is_worse(before - 0.02, before)
    assert not is_worse(before[:0], before[:0])


def test_findings_name_something_and_need_evidence():
    rings = build_channels(changed(Settings(), PRESETS["auto"]))[2:3]
    for harms, start in ((False, "texture matters;"), (True, "orientation matters;")):
        assert findings_in_words(rings, [0.1], is_grey=False, rotation_harms=harms).startswith(
            start
        )
    assert auto(*drawings(1)).model_.findings == ""


@pytest.mark.parametrize("size", [2, 3])
def test_with_few_pictures_every_fold_takes_from_every_class(size):
    targets = np.arange(3).repeat(size)
    folds = even_folds(targets, np.arange(len(targets)), 5)
    assert all(targets[folds == fold].tolist() == [0, 1, 2] for fold in folds)


def test_pictures_at_any_angle_are_learned_from_few():
    angles, labels = np.random.default_rng(0).uniform(0, 360, 90), np.arange(90) % 3
    pictures = [glyph("AES"[n % 3], n, angle) for n, angle in enumerate(angles)]
    fitted = auto(pictures[:30], labels[:30])
    assert fitted.score(pictures[30:], labels[30:]) > 0.9
    assert "orientation" in fitted.model_.findings.split(";")[1]


def test_the_estimate_is_chance_on_meaningless_classes():
    pictures = [Picture(str(n), scene(n, 64, 64), "ab"[n % 2]) for n in range(60)]
    settings = changed(Settings(), PRESETS["auto"] | QUICK)
    assert train_and_estimate(pictures, settings, 5, 2).held_out.accuracy() < 0.66


@pytest.mark.parametrize("large", [False, True])
def test_it_saves_explains_and_ignores_the_worker_count(monkeypatch, large):
    if large:  # a sample chooses the weights, and there is no kernel matrix and little room
        monkeypatch.setattr("bovw.classification.weighting.limits.MOST_PICTURES", 15)
        monkeypatch.setattr("bovw.classification.weighting.limits._MODEL_BYTES", 3 * 4 * 12_000)
        monkeypatch.setattr("bovw.svm.problem.MAX_LINEAR_GRAM", {"squared": 10})
        monkeypatch.setattr("bovw.support.matrices.MAX_MEMORY_BYTES", 10)
    (pictures, labels), (fresh, truth) = drawings(8), drawings(3, first=50)
    fitted = auto(pictures, labels, n_jobs=1)
    fitted.save("model")
    model, scores = BovwClassifier.load("model").model_, fitted.decision_function(fresh)
    assert fitted.score(fresh, truth) == 1
    assert not large or model.vectoriser.length <= 12_000
    np.testing.assert_array_equal(model.scores(fresh), scores)
    np.testing.assert_array_equal(auto(pictures, labels, n_jobs=3).decision_function(fresh), scores)
    total = sum(part.amounts.sum() for part in evidence(model, fresh[0], 1))
    assert total + model.svms[1].bias == pytest.approx(scores[0, 1], abs=0.02)


def test_it_can_be_swept(tmp_path):
    pictures = [Picture("", *pair) for pair in zip(*drawings(6), strict=True)]
    settings = changed(Settings(), PRESETS["auto"] | QUICK)
    sweep = Sweep([{"cells": [(1,), (3,)]}], folds=2)
    assert run_sweep(pictures, settings, sweep, tmp_path / "log.csv").curves[0].best.error < 0.1
    with pytest.raises(InputError, match="even K"):
        changed(settings, {"words": 7})


def test_the_weights_follow_the_gradient_of_true_leave_one_out_scores():
    rng, truth, ones = np.random.default_rng(0), np.eye(3)[np.arange(18) % 3], np.ones(18)
    rows = rng.normal(size=(2, 18, 30)) / 5 + np.array([0.6, 0])[:, None, None] * truth @ np.eye(
        3, 30
    )
    grams = rows @ rows.swapaxes(1, 2)

    def loss(share):
        gram, scores = share * grams[0] + (1 - share) * grams[1] + BIAS, []
        for n, rest in enumerate(~np.eye(18, dtype=bool)):
            ridge = KernelRidge(alpha=0.1, kernel="precomputed").fit(
                gram[rest][:, rest], truth[rest]
            )
            scores.append(ridge.predict(gram[n : n + 1, rest])[0])
        return weights._cross_entropy(np.array(scores), truth, ones)[0]

    slope = (loss(0.501) - loss(0.499)) / 0.002 / (loss(0.5) + weights._DAMPING)
    first, second = weights._gradient_step(np.full(2, 0.5), grams, truth, ones)
    assert np.log(first / second) == pytest.approx(
        -weights._LEARNING_RATE * np.clip(slope, -2, 2), rel=0.02
    )


def test_a_sketch_keeps_dot_products():
    a, noise = np.random.default_rng(0).random((2, 50_000), np.float32)
    b = a + 3 * noise - 1.5
    assert sketch(a) @ sketch(b) == pytest.approx(
        a @ b / np.linalg.norm(a) / np.linalg.norm(b), abs=0.04
    )


@pytest.mark.parametrize("n_classes", [1, 2])
def test_other_things_are_unknown_and_few_known_ones_are(n_classes):
    pictures, labels = drawings(60)
    known, fresh = np.isin(labels, np.unique(labels)[:n_classes]), np.arange(180) % 60 >= 30
    auto(np.array(pictures)[known & ~fresh], labels[known & ~fresh]).save("model")
    fitted, tested = BovwClassifier.load("model"), np.array(pictures)[fresh]
    assert roc_auc_score(~known[fresh], fitted.novelty(tested)) > 0.97
    assert fitted.unknown(tested)[known[fresh]].mean() < 0.15
    assert fitted.unknown(tested)[~known[fresh]].mean() > 0.8


def test_a_featureless_picture_is_unknown_unless_training_had_such():
    def dark(seed):
        return np.random.default_rng(seed).integers(0, 3, (60, 72), np.uint8)

    pictures, labels = drawings(8)
    assert auto(pictures, labels).unknown([dark(0), dark(0) * 0, dark(0) + 250]).all()
    with_dark = auto(pictures + [dark(n) for n in range(8)], [*labels, *["off"] * 8])
    assert with_dark.unknown([dark(n) for n in range(10, 20)]).mean() < 0.3
