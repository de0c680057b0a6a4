import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader
from sklearn import metrics

from bovw import BovwClassifier
from bovw.classification.metrics import RATES, Curves, by_class, confusion_counts
from bovw.cli.results import print_by_class
from tests.helpers import SET_SMALL, SHAPES, texture, write_classes


@pytest.fixture
def model(bovw, shapes):
    assert bovw("train", shapes, "-o", "model.npz", "--folds", 0, *SET_SMALL).status == 0
    return "model.npz"


def report_text():
    pages = PdfReader("reports/report.pdf").pages
    return " ".join(" ".join(page.extract_text() for page in pages).split())


def test_rates_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth, predicted, weights = rng.integers(0, 4, 60), rng.integers(1, 5, 60), rng.random(60)
    *tested, untested = by_class(confusion_counts(truth, predicted, 5, weights), "abcde").values()
    expected = metrics.precision_recall_fscore_support(
        truth, predicted, labels=range(4), sample_weight=weights, zero_division=0, average=None
    )
    np.testing.assert_allclose([[own[rate] for own in tested] for rate in RATES], expected[:3])
    assert untested == dict.fromkeys(RATES) | {"support": 0}


@pytest.mark.parametrize("digits", [1, 9])
def test_curves_agree_with_scikit_learn(digits):
    is_own = np.arange(400) < 100
    values = np.random.default_rng(0).normal(2 * is_own).round(digits)
    curves = Curves.of("a", "score", values, is_own)
    assert curves.roc_auc == pytest.approx(metrics.roc_auc_score(is_own, values))
    assert curves.average_precision == pytest.approx(
        metrics.average_precision_score(is_own, values)
    )
    false, recall, _ = metrics.roc_curve(is_own, values, drop_intermediate=False)
    for point in curves.operating_points():
        flagged = values >= point["threshold"]
        assert flagged[~is_own].mean() == point["false_alarms"] <= point["limit"]
        assert flagged[is_own].mean() == point["recall"] == recall[false <= point["limit"]].max()


def test_of_many_classes_the_worst_are_printed(capsys):
    confusion = np.eye(40, dtype=int) * 5
    confusion[7, 8] = 15
    print_by_class(by_class(confusion, [f"{'x' * 90}{n}" for n in range(40)]), {"n": "support"})
    lines = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) <= 80
    assert len(lines) == 12
    assert " ".join(lines[2].split()).endswith("x7 20 100.0% 25.0% 40.0%")


def test_thresholds_are_in_the_unit_that_predict_gives(bovw, model, tmp_path):
    hard = write_classes(tmp_path / "hard", first=100, noise=90)
    outcome = bovw("evaluate", model, hard, "--class", "Ring", "--json", "--report")
    point = json.loads(outcome.out)["against_rest"]["operating_points"][1]
    answers = json.loads(bovw("predict", model, hard, "--json").out)["predictions"]
    flagged = np.array([a["probabilities"]["ring"] >= point["threshold"] for a in answers])
    assert (flagged[12:24].mean(), flagged.sum() - flagged[12:24].sum()) == (point["recall"], 1)
    assert Path("reports/curves.png").is_file()
    assert f"probability of {point['threshold']} or more" in report_text()
    for name in ("cross", "square"):
        shutil.rmtree(hard / name)
    assert "another class" in bovw("evaluate", model, hard, "--class", "ring").error


def test_a_wrong_label_is_named_and_shown(bovw, shapes):
    wrong = (shapes / "ring/005.png").rename(shapes / "cross/planted.png")
    facts = json.loads(bovw("train", shapes, "-o", "m.npz", "--json", "--report", *SET_SMALL).out)
    assert [facts["suspects"][0][key] for key in ("path", "predicted")] == [str(wrong), "ring"]
    assert len(facts["suspects"]) == 36
    assert facts["confusion_matrix"][0] == [12, 1, 0]
    assert "planted.png labelled cross looks like ring" in report_text()
    assert "planted.png" in bovw("train", shapes, "-o", "m.npz", *SET_SMALL).out
    assert "--folds" in bovw("train", shapes, "-o", "m.npz", "--folds=0", "--report").error


def test_unknown_pictures_keep_their_label_without_a_threshold(bovw, model):
    Image.new("L", (60, 60)).save("black.png")
    (row,) = csv.DictReader(bovw("predict", model, "black.png", "--csv").out.splitlines())
    assert list(row)[-2:] == ["novelty", "unknown"]
    assert (row["label"] in SHAPES, row["unknown"]) == (True, "true")
    cells = bovw("predict", model, "black.png", "--threshold=0").out.splitlines()[1].split()
    assert (cells[0], cells[4]) == ("unsure", "yes")


def test_one_class(bovw, shapes, tmp_path):
    assert "is like ring" in bovw("train", shapes / "ring", "-o", "m.npz", *SET_SMALL).out
    fresh = write_classes(tmp_path / "fresh", ["cross", "ring"], count=4, first=100)
    Image.fromarray(texture(0)).save(fresh / "cross/other.png")
    assert bovw("predict", "m.npz", fresh / "cross/other.png").out.split()[-2] == "yes"
    facts = json.loads(bovw("evaluate", "m.npz", fresh, "--json", "--class=ring").out)
    assert facts["by_class"]["cross"] == {"support": 5, "unknown": 1}
    assert facts["against_rest"]["roc_auc"] == 1
    assert "one class" in bovw("explain", "m.npz", fresh / "cross/other.png").error


def test_embedding(bovw, model, shapes):
    (shapes / "ring/001.png").write_bytes(b"no picture")
    assert "001.png" in bovw("embed", model, shapes / "ring", "-o", "vectors.npz").error
    with np.load("vectors.npz", allow_pickle=False) as saved:
        paths, vectors = saved["paths"], saved["vectors"]
    assert len(paths) == 11
    np.testing.assert_array_equal(vectors, BovwClassifier.load(model).transform(paths))
    assert "one of the inputs" in bovw("embed", model, shapes, "-o", model).error


def test_a_table_of_labels_is_as_good_as_folders(bovw, shapes):
    table = shapes / "labels.csv"
    table.write_text(
        "".join(f"{p.parent.name}/{p.stem},{p.parent.name}\n" for p in shapes.glob("*/*"))
    )
    runs = [
        bovw("train", data, "-o", "m.npz", "--json", *SET_SMALL).out for data in (shapes, table)
    ]
    assert runs[0] == runs[1] != ""
    assert json.loads(bovw("evaluate", "m.npz", table, "--json").out)["n_test"] == 36
    assert "one of the inputs" in bovw("train", table, "-o", table).error
