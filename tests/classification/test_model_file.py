import json
import pickle

import numpy as np
import pytest

from bovw import BovwClassifier, InputError
from bovw.classification.model_file import VERSION
from tests.helpers import ROOT, SMALL, drawings

IMAGES, LABELS = drawings(5)
FIXTURES = ROOT / "tests" / "fixtures"


@pytest.mark.parametrize(
    "changes",
    [
        {"words": 140, "cells": (1, 2)},
        {"kernel": "rbf", "encoder": "soft"},
        {"kernel": "chi2", "dimensions": 0, "vocabularies": 3},
        {"encoder": "vlad", "dimensions": 500},
        {"encoder": "fisher", "shape": "both", "bands": 2, "colour": 0.1},
    ],
)
def test_a_loaded_model_gives_identical_scores(changes):
    classifier = BovwClassifier(**SMALL | changes).fit(IMAGES[3:], LABELS[3:])
    classifier.save("model")
    loaded = BovwClassifier.load("model")
    np.testing.assert_array_equal(loaded.predict_proba(IMAGES), classifier.predict_proba(IMAGES))
    np.testing.assert_array_equal(loaded.classes_, classifier.classes_)


KINDS = {
    1: ["histogram", "fisher", "soft", "vlad", "default", "textbook", "fast", "accurate"],
    2: ["flat", "auto"],
    3: ["scale"],
}


@pytest.mark.parametrize(
    ("version", "kind"), [(v, kind) for v in range(1, VERSION + 1) for kind in KINDS[v]]
)
def test_files_of_every_version_keep_their_scores(version, kind):
    with np.load(FIXTURES / f"v{version}_expected.npz") as expected:
        model = BovwClassifier.load(FIXTURES / f"v{version}_{kind}.npz")
        scores = model.decision_function(expected["images"])
        np.testing.assert_allclose(scores, expected[kind], atol=0.02)
        model.save("again")
        again = BovwClassifier.load("again").decision_function(expected["images"])
        np.testing.assert_array_equal(again, scores)


def rewritten(path, header=(), **replaced):
    with np.load(FIXTURES / "v1_histogram.npz") as archive:
        arrays = dict(archive)
    text = json.dumps(json.loads(arrays["header"].tobytes()) | dict(header))
    np.savez(path, **arrays | replaced | {"header": np.frombuffer(text.encode(), np.uint8)})


class RunsCode:
    def __reduce__(self):
        return open, ("code_ran", "w")


GOOD = (FIXTURES / "v1_histogram.npz").read_bytes()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "Cannot read"),
        (lambda path: path.touch(), "not a bovw model"),
        (lambda path: path.write_bytes(pickle.dumps(RunsCode())), "not a bovw model"),
        (lambda path: np.savez(path, x=[1]), "not a bovw model"),
        (lambda path: path.write_bytes(GOOD[:-200]), "damaged"),
        (lambda path: path.write_bytes(GOOD[:2000] + b"\1\2\3" + GOOD[2003:]), "damaged"),
        (lambda path: rewritten(path, {"version": VERSION + 1}), "upgrade bovw"),
        (lambda path: rewritten(path, biases=np.array([RunsCode()])), "damaged"),
        (lambda path: rewritten(path, **{"0.0.words": np.ones((3, 2))}), "damaged"),
        (lambda path: rewritten(path, **{"0.0.branches": np.ones((0, 4))}), "damaged"),
        (lambda path: rewritten(path, gains=np.full(3, np.nan)), "damaged"),
    ],
)
def test_a_bad_file_gets_a_clear_error(tmp_path, make, cause):
    make(tmp_path / "bad.npz")
    with pytest.raises(InputError, match=cause):
        BovwClassifier.load(tmp_path / "bad.npz")
    assert not (tmp_path / "code_ran").exists()


def with_value(name, place, value):
    """Write bad.npz: a fixture whose header has this value at a place such as "framing.size"."""
    with np.load(FIXTURES / f"{name}.npz") as archive:
        arrays = dict(archive)
    header = entry = json.loads(arrays["header"].tobytes())
    *parents, last = (int(key) if key.isdigit() else key for key in place.split("."))
    for key in parents:
        entry = entry[key]
    entry[last] = value
    np.savez("bad.npz", **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("classes", [None, "ring", "square"]),
        ("classes", ["ring", "ring", "square"]),
        ("classes", "abc"),
        ("class_sizes", [2, -3, 3]),
        ("class_sizes", [2, 3]),
        ("sharpness", float("nan")),
        ("sharpness", -1),
        ("findings", []),
        ("settings.gamma", "x"),
        ("framing.size", 64.0),
        ("framing.colour", False),
        ("framing.keep_shape", "no"),
        ("framing.scale", [5, 5]),
        ("framing.scale", [0, float("inf")]),
        ("channels", []),
        ("channels.0.weight", -1),
        ("channels.0.rings", []),
        ("channels.0.half", "left"),
        ("channels.0.half", "even"),
        ("channels.0.extractor.step", 0),
        ("novelty.typical", [1, 2, 3]),
        ("novelty.deviations", [0, 1]),
        ("novelty.cut", "x"),
        ("novelty.least_contrast", None),
        ("novelty.usual_scale", 7),
    ],
)
def test_a_wrong_value_in_the_header_is_named(place, value):
    with_value("v2_flat", place, value)
    with pytest.raises(InputError, match=rf"bad\.npz is damaged.*{place.split('.')[-1]}"):
        BovwClassifier.load("bad.npz")


@pytest.mark.parametrize(
    ("name", "place", "value"),
    [
        ("v2_flat", "channels.0.encoding.words", 4),
        ("v2_flat", "channels.0.extractor.name", "surf"),
        ("v2_flat", "framing", None),
        ("v2_flat", "novelty", []),
        ("v1_vlad", "settings.cells", [3]),
        ("v1_vlad", "settings.kernel", "linear"),
    ],
)
def test_a_header_that_does_not_fit_its_arrays_is_refused(name, place, value):
    with_value(name, place, value)
    with pytest.raises(InputError, match="damaged"):
        BovwClassifier.load("bad.npz")


def test_a_version_2_model_still_stretches_each_deep_picture():
    model, picture = BovwClassifier.load(FIXTURES / "v2_flat.npz"), IMAGES[0].astype(np.uint16)
    cold, hot = model.decision_function([picture + 20_000, picture + 30_000])
    np.testing.assert_array_equal(cold, hot)


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(file, **_):
        file.write(b"half")
        raise OSError("disk full")

    (tmp_path / "model.npz").write_bytes(GOOD)
    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match="disk full"):
        BovwClassifier.load("model.npz").save("model.npz")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [GOOD]


@pytest.mark.parametrize("kind", ["one_class", "pretrained"])
def test_earlier_files_keep_their_probabilities_and_novelty(kind, monkeypatch):
    if kind == "pretrained":
        pytest.importorskip("transformers")
        monkeypatch.setenv("BOVW_BACKBONE", str(FIXTURES / "tiny_backbone"))
        monkeypatch.setenv("BOVW_DEVICE", "cpu")
    model = BovwClassifier.load(FIXTURES / f"v2_{kind}.npz")
    with np.load(FIXTURES / "v2_predictions.npz") as expected:
        for method in ("decision_function", "predict_proba", "novelty", "unknown"):
            found = getattr(model, method)(expected["images"]).astype(float)
            tolerance = 0.15 if method == "novelty" else 0.02
            np.testing.assert_allclose(found, expected[f"{kind}.{method}"], atol=tolerance)
