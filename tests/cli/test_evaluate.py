import json
import shutil
from pathlib import Path

import numpy as np
from PIL import Image
from pypdf import PdfReader

from tests.helpers import (
    SET_SMALL,
    augmented,
    report_text,
    scene,
    texture,
    write_classes,
    write_picture,
)


def test_repeated_training_pictures_are_counted_in_one_line(bovw, meaningless):
    bovw("train", meaningless, "-o", "m", "--folds", 0, *SET_SMALL)
    for seed in range(10):
        write_picture(f"set/{'ab'[seed % 2]}/fresh{seed}.png", scene(100 + seed))
        write_picture(f"set/{'ab'[seed % 2]}/turned{seed}.png", augmented(scene(seed), seed))
    outcome = bovw("evaluate", "m", meaningless, "--json")
    assert json.loads(outcome.out)["near_copies"] == 130
    (warning,) = [line for line in outcome.err.splitlines() if "warning" in line]
    assert "130 of the 140" in warning
    assert "40 of the 40" in bovw("run", "--data-path", meaningless, *SET_SMALL).err


def test_evaluation(bovw, model, shapes, fresh):
    shutil.rmtree(fresh / "square")
    shutil.copy(shapes / "ring/003.png", fresh / "ring")
    outcome = bovw("evaluate", model, fresh, "--json", "--report")
    result = json.loads(outcome.out)
    assert result["confusion_matrix"] == [[2, 0, 0], [0, 3, 0], [0, 0, 0]]
    assert (result["n_train"], result["mean_class_accuracy"]) == (36, 1)
    assert "003.png" in outcome.err
    assert "0.0%" in PdfReader("reports/report.pdf").pages[0].extract_text()
    (fresh / "star").mkdir()
    assert "no class star" in bovw("evaluate", model, fresh).error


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


def test_one_class(bovw, shapes, tmp_path):
    assert "is like ring" in bovw("train", shapes / "ring", "-o", "m.npz", *SET_SMALL).out
    fresh = write_classes(tmp_path / "fresh", ["cross", "ring"], count=4, first=100)
    Image.fromarray(texture(0)).save(fresh / "cross/other.png")
    assert bovw("predict", "m.npz", fresh / "cross/other.png").out.split()[-2] == "yes"
    facts = json.loads(bovw("evaluate", "m.npz", fresh, "--json", "--class=ring").out)
    assert facts["by_class"]["cross"] == {"support": 5, "unknown": 1}
    assert facts["against_rest"]["roc_auc"] == 1
    assert "one class" in bovw("explain", "m.npz", fresh / "cross/other.png").error


def test_evaluate_reads_the_table_that_predict_writes(bovw, tmp_path):
    root = write_classes(tmp_path / "signs", ["-1", "+1"], count=3)
    bovw("train", root, "-o", "m", "--folds", 0, *SET_SMALL)
    Path("answers.csv").write_text(bovw("predict", "m", root, "--csv").out)
    result = json.loads(bovw("evaluate", "m", "answers.csv", "--json").out)
    assert (result["n_test"], result["test_error"]) == (6, 0)
