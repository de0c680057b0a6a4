import io
import pickle
import warnings

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks
from threadpoolctl import threadpool_info

from bovw import (
    BovwClassifier,
    DenseSift,
    InputError,
    OneVersusAllSvm,
    WordEncoder,
    n_class_SVM_predict,
)
from bovw.encoding.settings import EncoderSettings
from bovw.features.settings import DescriptorSettings
from tests.helpers import SMALL, drawings

IMAGES, LABELS = drawings(8)
NEW, NEW_LABELS = drawings(2, first=100)


@pytest.fixture(scope="module")
def fitted():
    return BovwClassifier(**SMALL, colour=0.2).fit(IMAGES, LABELS)


@pytest.mark.parametrize("estimator", [BovwClassifier(), DenseSift(), WordEncoder()], ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_mixin_order",
        "check_valid_tag_types",
    ],
)
def test_scikit_learns_checks_that_need_no_table(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_svm_passes_all_of_scikit_learns_checks():
    inexact = {"check_sample_weight_equivalence_on_dense_data": "the solver stops at 0.001"}
    estimator_checks.check_estimator(OneVersusAllSvm(n_jobs=1), expected_failed_checks=inexact)


def test_a_weight_is_as_good_as_repeats():
    rng = np.random.default_rng(0)
    X, y, weights = rng.random((30, 4)), np.arange(30) % 3, rng.integers(0, 4, 30)
    repeated = OneVersusAllSvm().fit(X.repeat(weights, axis=0), y.repeat(weights))
    weighted = OneVersusAllSvm().fit(X, y, weights)
    np.testing.assert_allclose(
        weighted.decision_function(X), repeated.decision_function(X), atol=0.01
    )


def test_every_form_of_a_picture_gives_the_same_scores(fitted, tmp_path):
    paths = [tmp_path / f"{index}.png" for index in range(len(NEW))]
    for path, image in zip(paths, NEW, strict=True):
        Image.fromarray(image).save(path)
    stack, expected = np.array(NEW), fitted.decision_function(NEW)
    forms = [stack, stack / 255, stack.astype(np.uint16) * 257, paths, map(Image.open, paths)]
    forms += [pd.Series(map(str, paths), index=range(9, 15)), pd.DataFrame({"path": paths})]
    files = [io.BytesIO(path.read_bytes()) for path in paths]
    forms += [files, files, [file.getvalue() for file in files], [f.getbuffer() for f in files]]
    for form in forms:
        np.testing.assert_array_equal(fitted.decision_function(form), expected)
    bgr = pickle.loads(pickle.dumps(fitted)).set_params(channel_order="bgr")
    np.testing.assert_array_equal(
        bgr.decision_function([cv2.imread(str(p)) for p in paths]), expected
    )
    assert fitted.predict([cv2.resize(image, (300, 200)) for image in NEW]).tolist() == list(
        NEW_LABELS
    )


def test_predictions_scores_and_probabilities_agree(fitted):
    probabilities = fitted.predict_proba(NEW)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(
        fitted.classes_[probabilities.argmax(axis=1)], fitted.predict(NEW)
    )
    np.testing.assert_array_equal(fitted.predict_proba(NEW[::-1])[::-1], probabilities)
    two = BovwClassifier(**SMALL).fit(IMAGES[:16], [7] * 8 + [3] * 8)
    assert (two.decision_function(NEW[:4]) > 0).tolist() == [True, True, False, False]


def test_the_stages_make_the_classifier(fitted):
    stages = (
        DenseSift(**DescriptorSettings.of(fitted).values()),
        WordEncoder(**EncoderSettings.of(fitted).values()),
    )
    pipeline = make_pipeline(*stages, OneVersusAllSvm()).fit(IMAGES, LABELS)
    np.testing.assert_allclose(
        pipeline.decision_function(NEW), fitted.decision_function(NEW), atol=1e-4
    )


def test_transform_gives_what_the_svms_see(fitted):
    scores = n_class_SVM_predict(fitted.transform(NEW), fitted.model_.svms)[1]
    np.testing.assert_allclose(scores, fitted.decision_function(NEW), atol=1e-5)
    assert fitted.transform([]).shape == (0, len(fitted.get_feature_names_out()))


def test_pipelines_can_give_data_frames(fitted):
    stages = DenseSift(size=48, scales=(4,)), WordEncoder(words=12), OneVersusAllSvm()
    for steps in (stages, (clone(fitted), OneVersusAllSvm())):
        pipeline = make_pipeline(*steps).set_output(transform="pandas").fit(IMAGES, LABELS)
        assert isinstance(pipeline[:-1].transform(NEW), pd.DataFrame)
        assert pipeline.score(NEW, NEW_LABELS) == 1


def test_cross_validation_in_worker_processes(fitted):
    serial = cross_val_score(clone(fitted), IMAGES, LABELS, cv=2, scoring="neg_log_loss")
    parallel = cross_val_score(
        clone(fitted), IMAGES, LABELS, cv=2, scoring="neg_log_loss", n_jobs=2
    )
    np.testing.assert_allclose(parallel, serial)


@pytest.mark.parametrize("encoder", ["histogram", "soft", "vlad", "fisher"])
@pytest.mark.parametrize("with_positions", [False, True])
def test_encoders_take_ones_own_descriptors(encoder, with_positions):
    rng, labels = np.random.default_rng(0), np.arange(20) % 2
    items = [rng.normal(0.6 * label, 1, (300, 10)) for label in labels]
    if with_positions:
        items = [(item, rng.random((300, 2))) for item in items]
    pipeline = make_pipeline(
        WordEncoder(encoder=encoder, words=60 if encoder == "soft" else 4, cells=2),
        OneVersusAllSvm(),
    )
    assert pipeline.fit(items[:10], labels[:10]).score(items[10:], labels[10:]) == 1
    assert not pipeline[0].transform([None]).any()
    with pytest.raises(InputError, match=r"\(n, 10\)"):
        pipeline.predict([np.ones((5, 9))])


def test_words_follow_the_encoder_unless_set():
    assert BovwClassifier(encoder="fisher").values()["words"] == 32
    assert BovwClassifier.from_preset("fast", encoder="histogram").words > 100
    assert BovwClassifier(encoder="fisher", words=64).values()["words"] == 64
    assert BovwClassifier.from_preset("default").set_params(encoder="vlad").values()["words"] == 32
    assert BovwClassifier.from_preset("default", K=50).words == 50


def test_the_limit_on_a_vector_counts_every_channel():
    long = {"words": 40_000, "cells": 10}  # 4 million numbers a channel
    with pytest.raises(InputError, match="24,000,000 numbers"):
        BovwClassifier(**long, shape="both", bands=3, colour=0).fit(IMAGES, LABELS)


def test_it_prints_nothing_and_leaves_global_state_alone(fitted, capfd):
    def state():
        legacy_random = np.random.get_state()  # noqa: NPY002
        threads = [pool["num_threads"] for pool in threadpool_info()]
        return (
            threads,
            cv2.getNumThreads(),
            legacy_random[1].tolist(),
            legacy_random[2],
            [*warnings.filters],
        )

    before = state()
    clone(fitted).fit(IMAGES, LABELS).predict(NEW)
    with pytest.raises(InputError, match=r"absent\.png"):
        fitted.predict([*NEW, "absent.png"])
    assert state() == before
    assert capfd.readouterr() == ("", "")


def test_bad_input(fitted):
    with pytest.raises(NotFittedError):
        BovwClassifier().predict(NEW)
    for bad in ("one.png", b"\x89PNG", io.BytesIO(b"\x89PNG"), np.zeros((30, 40))):
        with pytest.raises(InputError, match=r"pass \[X\]"):
            fitted.predict(bad)
    with pytest.raises(InputError, match=r"Cannot read X\[1\]: it is damaged"):
        fitted.transform([NEW[0], b"no picture"])
    with pytest.raises(InputError, match='mode "rb"'):
        fitted.predict([io.StringIO("text")])
    for misordered in (NEW[0], np.zeros((48, 48, 10))):
        with pytest.raises(InputError, match="must come first"):
            fitted.predict(misordered)
    with pytest.raises(InputError, match="24 labels"):
        clone(fitted).fit(IMAGES, LABELS[1:])
