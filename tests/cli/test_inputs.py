import json
from pathlib import Path

import pytest

from bovw import BovwClassifier
from tests.helpers import SET_SMALL, write_classes

QUICK = ["-o", "m", "--folds", 0, "--set", "size=48"]


@pytest.fixture
def few(tmp_path):
    return write_classes(tmp_path / "few", count=2)


@pytest.mark.parametrize(
    ("change", "recipe", "said"),
    [
        ("seed=1", "auto", "The preset is auto."),
        ("colour=0.9", "flat", "The preset is default, since auto cannot take colour=0.9."),
        ("K=7", "flat", "cannot take words=7"),
        ("kernel=chi2", "flat", "cannot take kernel=chi2"),
    ],
)
def test_train_keeps_auto_unless_it_cannot_take_a_setting(bovw, few, change, recipe, said):
    assert said in bovw("train", few, *QUICK, "--set", change).err
    assert BovwClassifier.load("m").recipe == recipe


@pytest.mark.parametrize("words", ["--preset auto --set colour=0.9", "--set gamma=2"])
def test_a_setting_without_effect_is_refused(bovw, few, words):
    assert "has no effect" in bovw("train", few, *QUICK, *words.split()).error


def test_a_saved_config_with_such_a_setting_still_opens(bovw, few):
    Path("own.toml").write_text("gamma = 2")
    assert "gamma has no effect" in bovw("train", few, *QUICK, "--config", "own.toml").err
    assert BovwClassifier.load("m").recipe == "auto"


def test_one_line_says_what_was_read(bovw, few):
    rows = [f"{path},{path.parent.name},train,7" for path in sorted(few.glob("*/*"))]
    Path("all.csv").write_text("\n".join(["file,kind,split,age", *rows]))
    said = bovw("train", "all.csv", "-o", "m", "--classes", "ring,cross", *SET_SMALL).err
    assert said.splitlines()[0] == (
        "Read 4 pictures in 2 of the 3 classes (cross and ring) from the split train of all.csv "
        "(pictures in the column file, classes in kind, splits in split; not used: age). "
        "The preset is default."
    )


def test_evaluate_reads_the_table_that_predict_writes(bovw, tmp_path):
    root = write_classes(tmp_path / "signs", ["-1", "+1"], count=3)
    bovw("train", root, "-o", "m", "--folds", 0, *SET_SMALL)
    Path("answers.csv").write_text(bovw("predict", "m", root, "--csv").out)
    result = json.loads(bovw("evaluate", "m", "answers.csv", "--json").out)
    assert (result["n_test"], result["test_error"]) == (6, 0)


def test_a_run_that_tests_on_its_training_split_tunes_without_the_test_pictures(
    bovw, tmp_path, monkeypatch
):
    from bovw.tuning.search import run_sweep

    tuned_on = []

    def spy(pictures, *others, **options):
        tuned_on.extend(pictures)
        return run_sweep(pictures, *others, **options)

    monkeypatch.setattr("bovw.api.tuning.run_sweep", spy)
    write_classes(tmp_path / "set/train", count=9)
    write_classes(tmp_path / "set/test", count=2, first=50)
    Path("sweep.toml").write_text("C = [10]")
    bovw("run", "--data-path", "set", "--split", "train", "--tune", "sweep.toml", *SET_SMALL)
    assert {Path(picture.name).stem for picture in tuned_on} == {f"{n:03}" for n in range(6)}
