import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from bovw import BovwClassifier
from bovw.cli import main
from tests.data.test_copies import augmented
from tests.helpers import SET_SMALL, SHAPES, SMALL, scene, write_classes


def write(path, pixels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


@pytest.fixture
def meaningless():
    """Two classes that nothing tells apart, with each picture at three exposures."""
    for seed in range(40):
        for gain in (6, 8, 10):
            write(f"set/{'ab'[seed % 2]}/{gain}_{seed}.png", np.uint8(scene(seed) * (gain / 10)))
    return "set"


def test_near_copies_do_not_raise_the_estimate(bovw, meaningless):
    facts = json.loads(bovw("train", meaningless, "-o", "m", "--json", *SET_SMALL).out)
    assert facts["near_copies"] == 80
    assert facts["mean_class_accuracy"] < 0.72


def test_near_copies_do_not_lower_a_sweeps_error(bovw, meaningless):
    Path("sweep.toml").write_text("C = [10]")
    words = ["--data-path", meaningless, "--train", 59, "--tune", "sweep.toml", "--json"]
    (step,) = json.loads(bovw("run", *words, *SET_SMALL).out)["steps"]
    assert step["trials"][0]["error"] > 0.28


def test_one_view_a_class_gives_no_estimate(bovw):
    for seed in range(12):
        write(f"set/{'ab'[seed % 2]}/{seed}.png", augmented(scene(seed % 2), seed))
    assert json.loads(bovw("train", "set", "-o", "m", "--json", *SET_SMALL).out)["accuracy"] is None
    Path("sweep.toml").write_text("C = [10]")
    tuned = bovw("run", "--data-path", "set", "--tune", "sweep.toml", *SET_SMALL)
    assert "errors are too low" in " ".join(tuned.out.split())


def test_copies_do_not_make_guesses_confident():
    pictures, labels = [scene(seed) for seed in range(40)] * 3, np.arange(120) % 2
    classifier = BovwClassifier(**SMALL).fit(pictures, labels)
    assert classifier.predict_proba([scene(seed) for seed in range(50, 80)]).max(1).mean() < 0.7


def test_repeated_training_pictures_are_counted_in_one_line(bovw, meaningless):
    bovw("train", meaningless, "-o", "m", "--folds", 0, *SET_SMALL)
    for seed in range(10):
        write(f"set/{'ab'[seed % 2]}/fresh{seed}.png", scene(100 + seed))
        write(f"set/{'ab'[seed % 2]}/turned{seed}.png", augmented(scene(seed), seed))
    outcome = bovw("evaluate", "m", meaningless, "--json")
    assert json.loads(outcome.out)["near_copies"] == 130
    (warning,) = [line for line in outcome.err.splitlines() if "warning" in line]
    assert "130 of the 140" in warning
    assert "40 of the 40" in bovw("run", "--data-path", meaningless, *SET_SMALL).err


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("train/{}", "test/{}"),
        ("dataset/training_set/{}", "dataset/test_set/{}"),
        ("seg_train/seg_train/{}", "seg_test/seg_test/{}"),
        ("Flowers-Train/{}", "Flowers-Valid/{}"),
        ("{}/train", "{}/val"),
        ("Training/{}", "PublicTest/{}"),
        ("train_augmented/{}", "test/{}"),
        ("train/images/{}", "validation/images/{}"),
    ],
)
def test_splits_are_no_classes_and_never_mix(bovw, tmp_path, train, test):
    for layout, count in ((train, 4), (test, 2)):
        made = write_classes(tmp_path / "made" / str(count), count=count, first=10 * count)
        for name in SHAPES:
            (tmp_path / "set" / layout.format(name)).parent.mkdir(parents=True, exist_ok=True)
            (made / name).rename(tmp_path / "set" / layout.format(name))
    trained = bovw("train", "set", "-o", "m", "--folds", 0, "--json", *SET_SMALL)
    facts = json.loads(trained.out)
    assert (facts["classes"], facts["n_train"]) == (SHAPES, 12)
    assert f"split {facts['split']} " in trained.err
    for command in (["evaluate", "m", "set"], ["run", "--data-path", "set", *SET_SMALL]):
        result = json.loads(bovw(*command, "--json").out)
        assert (result["n_train"], result["n_test"], result["duplicates"]) == (12, 6, [])
    assert json.loads(bovw("evaluate", "m", "set", "--split=train", "--json").out)["n_test"] == 12


@pytest.mark.parametrize("folder", ["test1", "test/unknown", "test_unlabeled"])
def test_an_unlabelled_test_split_gives_way(bovw, tmp_path, folder):
    write_classes(tmp_path / "set/train", count=3)
    write(f"set/{folder}/1.png", scene(0))
    bovw("train", "set", "-o", "m", "--folds", 0, *SET_SMALL)
    assert "no test split, only train" in bovw("evaluate", "m", "set").error
    assert json.loads(bovw("run", "--data-path", "set", "--json", *SET_SMALL).out)["n_test"] == 3
    write_classes(tmp_path / "set/valid", count=1, first=50)
    assert "split valid" in bovw("evaluate", "m", "set").err


def test_splits_without_classes_are_refused(bovw, tmp_path):
    write_classes(tmp_path / "flat", ["train", "test1"], count=2)
    assert "are splits" in bovw("train", "flat", "-o", "m").error


@pytest.mark.parametrize("names", [["bus", "train"], ["test_tube", "train_station"]])
def test_classes_may_sound_like_splits(bovw, tmp_path, names):
    write_classes(tmp_path / "set", names, count=1)
    assert all(name in bovw("classes", "--data-path", "set").out for name in names)


def test_json_gives_every_class_unless_told(bovw, tmp_path):
    root = write_classes(tmp_path / "five", list("abcde"), count=2)
    bovw("train", root, "-o", "m", "--folds", 0, *SET_SMALL)
    (answer,) = json.loads(bovw("predict", "m", root / "a/000.png", "--json").out)["predictions"]
    assert sum(answer["probabilities"].values()) == pytest.approx(1)
    assert len(answer["scores"]) == 5


def test_an_interrupted_estimate_leaves_the_model(shapes, monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("bovw.classification.model.Model.scores", interrupt)
    assert main(["train", str(shapes), "-o", "m", *SET_SMALL]) == 130
    assert "is in m" in capsys.readouterr().err
    assert BovwClassifier.load("m").classes_.tolist() == SHAPES


@pytest.mark.parametrize(
    ("words", "victim"),
    [
        ("train shapes -o {}", "shapes/ring/001.png"),
        ("train shapes --classes 1,3 -o {}", "shapes/ring/001.png"),
        ("train shapes --config {} -o shapes/../{}", "own.toml"),
        ("train shapes -o {}", "locked"),
        ("run --data-path shapes --tune --config {}", "reports/tuning/chosen.toml"),
        ("run --data-path shapes --report --config own.toml --notes {}", "reports/result.json"),
        ("explain m shapes/ring/000.png -o {}", "shapes/ring/001.png"),
    ],
)
def test_an_output_replaces_no_input_and_no_read_only_file(bovw, shapes, words, victim):
    bovw("train", shapes, "-o", "m", "--folds", 0, *SET_SMALL)
    Path("reports/tuning").mkdir(parents=True)
    for name in ("own.toml", "locked", "reports/tuning/chosen.toml", "reports/result.json"):
        Path(name).write_text("# mine")
    Path("locked").chmod(0o444)
    before, outcome = Path(victim).read_bytes(), bovw(*words.replace("{}", victim).split())
    assert Path(victim).name in outcome.error
    assert "vocabulary" not in outcome.err
    assert Path(victim).read_bytes() == before


def test_an_unwritable_folder_is_found_before_the_work(bovw, tmp_path):
    root = write_classes(tmp_path / "many", [f"class {n:02}" for n in range(30)], count=2)
    Path("taken").touch()
    outcome = bovw("run", "--data-path", root, "--out", "taken")
    assert "--out" in outcome.error
    assert "vocabulary" not in outcome.err
