import json
import shutil
from pathlib import Path

from PIL import Image

from bovw import BovwClassifier
from bovw.cli import main
from tests.helpers import (
    SET_SMALL,
    SHAPES,
    augmented,
    report_text,
    scene,
    texture,
    write_picture,
)


def test_near_copies_do_not_raise_the_estimate(bovw, meaningless):
    facts = json.loads(bovw("train", meaningless, "-o", "m", "--json", *SET_SMALL).out)
    assert facts["near_copies"] == 80
    assert facts["mean_class_accuracy"] < 0.72


def test_one_view_a_class_gives_no_estimate(bovw):
    for seed in range(12):
        write_picture(f"set/{'ab'[seed % 2]}/{seed}.png", augmented(scene(seed % 2), seed))
    assert json.loads(bovw("train", "set", "-o", "m", "--json", *SET_SMALL).out)["accuracy"] is None
    Path("sweep.toml").write_text("C = [10]")
    tuned = bovw("run", "--data-path", "set", "--tune", "sweep.toml", *SET_SMALL)
    assert "errors are too low" in " ".join(tuned.out.split())


def test_an_interrupted_estimate_leaves_the_model(shapes, monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("bovw.classification.model.Model.scores", interrupt)
    assert main(["train", str(shapes), "-o", "m", *SET_SMALL]) == 130
    assert "is in m" in capsys.readouterr().err
    assert BovwClassifier.load("m").classes_.tolist() == SHAPES


def test_training_estimates_its_accuracy(bovw, shapes):
    (shapes / "single").mkdir()
    Image.fromarray(texture(0)).save(shapes / "single" / "only.png")
    shutil.copy(shapes / "ring/000.png", shapes / "loose.png")
    outcome = bovw("train", shapes, "-o", "new/model.npz", *SET_SMALL)
    assert "accuracy is 100.0% on 36 held-out" in outcome.out
    assert "leaving out single, which could not be tested" in " ".join(outcome.out.split())
    assert "loose.png" in outcome.err


def test_the_estimate_is_chance_on_meaningless_classes_with_copies(bovw, tmp_path):
    for seed in range(40):
        (tmp_path / "noise" / "ab"[seed % 2]).mkdir(parents=True, exist_ok=True)
        for copy in "xy":
            Image.fromarray(texture(seed)).save(f"noise/{'ab'[seed % 2]}/{seed}{copy}.png")
    facts = json.loads(bovw("train", "noise", "-o", "model.npz", "--json", *SET_SMALL).out)
    assert facts["accuracy"] < 0.75


def test_a_wrong_label_is_named_and_shown(bovw, shapes):
    wrong = (shapes / "ring/005.png").rename(shapes / "cross/planted.png")
    facts = json.loads(bovw("train", shapes, "-o", "m.npz", "--json", "--report", *SET_SMALL).out)
    assert [facts["suspects"][0][key] for key in ("path", "predicted")] == [str(wrong), "ring"]
    assert len(facts["suspects"]) == 36
    assert facts["confusion_matrix"][0] == [12, 1, 0]
    assert "planted.png labelled cross looks like ring" in report_text()
    assert "planted.png" in bovw("train", shapes, "-o", "m.npz", *SET_SMALL).out
    assert "--folds" in bovw("train", shapes, "-o", "m.npz", "--folds=0", "--report").error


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


def test_a_plain_training_needs_no_option(bovw, shapes, fresh):
    outcome = bovw("train", shapes, "-o", "model.npz")
    assert "The preset is auto." in outcome.err
    assert "accuracy is 100.0% on 36 held-out" in " ".join(outcome.out.split())
    assert json.loads(bovw("evaluate", "model.npz", fresh, "--json").out)["test_error"] == 0
