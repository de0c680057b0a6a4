import io
import json
import pickle
import warnings

import cv2
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from threadpoolctl import threadpool_info

from bovw import (
    BovwClassifier,
    InputError,
    n_class_SVM_predict,
)
from bovw.encoding.vectoriser import Vectoriser
from tests.helpers import SMALL, counting, drawings, report_text

IMAGES, LABELS = drawings(8)
NEW, NEW_LABELS = drawings(2, first=100)


@pytest.fixture(scope="module")
def fitted():
    return BovwClassifier(**SMALL, colour=0.2).fit(IMAGES, LABELS)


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


def test_transform_gives_what_the_svms_see(fitted):
    scores = n_class_SVM_predict(fitted.transform(NEW), fitted.model_.svms)[1]
    np.testing.assert_allclose(scores, fitted.decision_function(NEW), atol=1e-5)
    assert fitted.transform([]).shape == (0, len(fitted.get_feature_names_out()))


def test_cross_validation_in_worker_processes(fitted):
    serial = cross_val_score(clone(fitted), IMAGES, LABELS, cv=2, scoring="neg_log_loss")
    parallel = cross_val_score(
        clone(fitted), IMAGES, LABELS, cv=2, scoring="neg_log_loss", n_jobs=2
    )
    np.testing.assert_allclose(parallel, serial)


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


def test_predictions_are_the_commands_in_one_pass(bovw, fitted, fresh, monkeypatch):
    fitted.save("m")
    printed = json.loads(bovw("predict", "m", fresh, "--json", "--threshold", 0.9).out)
    passes = counting(monkeypatch, Vectoriser, "describe")
    frame = fitted.predictions(fresh, threshold=0.9)
    assert len(passes) == len(frame) == 6
    for row, record in zip(frame.to_dict("records"), printed["predictions"], strict=True):
        assert row.pop("probability") == max(record["probabilities"].values())
        assert row == {key: record[key] for key in ("path", "label", "novelty", "unknown")}


def test_predictions_take_arrays_and_keep_the_labels_type(fresh):
    numbered = BovwClassifier(**SMALL).fit(IMAGES[:16], [7] * 8 + [3] * 8)
    frame = numbered.predictions([NEW[0], fresh / "ring"])
    assert frame.label.tolist() == [7, 3, 3]
    assert frame.path.isna().tolist() == [True, False, False]
    with pytest.raises(InputError, match=r"absent\.png"):
        numbered.predictions("absent.png")


@pytest.mark.parametrize("n_classes", [1, 3])
def test_an_evaluation_is_the_commands(bovw, noisy, n_classes):
    model = BovwClassifier(**SMALL).fit(IMAGES[: 8 * n_classes], LABELS[: 8 * n_classes])
    model.save("m")
    printed = json.loads(bovw("evaluate", "m", noisy, "--json", "--class", "Cross").out)
    result = model.evaluate(noisy, class_name="Cross")
    assert json.loads(json.dumps(result.summary())) == printed
    assert result.by_class.to_dict("index") == printed["by_class"]
    assert "ROC curve" in repr(result)


def test_an_evaluation_has_a_report(fitted, noisy):
    result = fitted.evaluate(noisy)
    assert f"{result.test_error:.1%}" in report_text(result.report("r.pdf"))


def test_an_explanation_is_a_figure_with_its_votes(fitted):
    own, other = fitted.explain(NEW[2]), fitted.explain(NEW[2], "cross")
    assert isinstance(own, Figure)
    assert own.axes[0].get_title().startswith("Predicted: ring")
    assert own.votes.shape == (400, 480)
    assert own.votes.sum() > other.votes.sum()
    assert own._repr_png_().startswith(b"\x89PNG")
