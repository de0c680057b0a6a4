import json
from pathlib import Path

import pytest

from tests.helpers import SET_SMALL, SHAPES, scene, write_classes, write_picture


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
    write_picture(f"set/{folder}/1.png", scene(0))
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


def test_one_line_says_what_was_read(bovw, few):
    rows = [f"{path},{path.parent.name},train,7" for path in sorted(few.glob("*/*"))]
    Path("all.csv").write_text("\n".join(["file,kind,split,age", *rows]))
    said = bovw("train", "all.csv", "-o", "m", "--classes", "ring,cross", *SET_SMALL).err
    assert said.splitlines()[0] == (
        "Read 4 pictures in 2 of the 3 classes (cross and ring) from the split train of all.csv "
        "(pictures in the column file, classes in kind, splits in split; not used: age). "
        "The preset is default."
    )
