import json
import pickle

import numpy as np
import pytest

from bovw import BovwClassifier, InputError, train
from tests.helpers import SMALL, drawings, report_text, write_classes


def test_the_defaults_are_the_commands(bovw, tmp_path):
    root = write_classes(tmp_path / "set", count=4, noise=150)
    printed = json.loads(bovw("train", root, "-o", "m", "--json").out)
    model = train(root)
    assert printed.items() >= json.loads(json.dumps(model.estimate_.summary())).items()
    assert model.estimate_.accuracy == printed["accuracy"]
    assert model.estimate_.suspects.to_dict("records") == printed["suspects"]
    pictures, _ = drawings(1, first=50)
    saved = BovwClassifier.load("m")
    np.testing.assert_array_equal(model.predict_proba(pictures), saved.predict_proba(pictures))


def test_the_estimate_shows_a_wrong_label(shapes):
    wrong = (shapes / "ring/005.png").rename(shapes / "cross/planted.png")
    model = pickle.loads(pickle.dumps(train(shapes, preset="default", settings=SMALL)))
    estimate = model.estimate_
    assert estimate.suspects.loc[0, ["path", "predicted"]].tolist() == [str(wrong), "ring"]
    assert estimate.confusion_matrix.loc["cross", "ring"] == 1
    assert estimate.by_class.pictures.tolist() == [13, 11, 12]
    assert "planted.png" in repr(estimate)
    assert "planted.png labelled cross looks like ring" in report_text(estimate.report("r.pdf"))
    assert model.fit(*drawings(2)).estimate_ is None


def test_what_is_left_out_is_a_warning(shapes, caplog):
    (shapes / "ring/000.png").rename(shapes / "loose.png")
    assert train(shapes, ["ring"], preset="default", settings=SMALL).estimate_ is None
    assert "loose.png" in caplog.text
    with pytest.raises(InputError, match="folds must be"):
        train(shapes, folds=1)


def test_leaving_the_auto_preset_is_a_warning(few, caplog):
    assert train(few, settings={"size": 48, "kernel": "chi2", "encoder": "soft"}).recipe == "flat"
    assert "since auto cannot take" in caplog.text
