import pytest
from hypothesis import given
from hypothesis import strategies as st

from bovw.data.dataset import from_folders
from bovw.support.errors import InputError
from tests.data.helpers import make_folders, read_folders

NAMES = st.sampled_from(["a", "b", "images", "train", "Train", "test", "testing"])


@pytest.mark.parametrize(
    ("folders", "classes", "remark"),
    [
        ("a/train a/test b/Train b/test", {"a": "a/train", "b": "b/Train"}, ""),
        ("a/train a/test b/train a/cover.png", {"a": "a/train", "b": "b/train"}, "cover.png"),
        ("a/train a/test b/train b/extra", {"a": "a/train", "b": "b/train"}, "extra"),
        ("a/train/ok a/test/dent b/train/ok", {"a": "a/train/ok", "b": "b/train/ok"}, ""),
        ("a/x/train a/x/val b/train", {"a": "a/x/train", "b": "b/train"}, ""),
        ("train/good test/dent test/crack", {"good": "train/good"}, ""),
        ("one/train/good one/test/dent", {"good": "one/train/good"}, ""),
        ("train/a train/b test/a pred", {"a": "train/a", "b": "train/b"}, "pred"),
        ("train/a train/loose.png test/a", {"a": "train/a"}, "loose.png"),
        (
            "bus/train bus/test train/train train/test",
            {"bus": "bus/train", "train": "train/train"},
            "",
        ),
        ("train/bus train/train test/bus", {"bus": "train/bus", "train": "train/train"}, ""),
        ("train_test_split/train/a train_test_split/test/a", {"a": "train_test_split/train/a"}, ""),
        ("train/a test/a sample/train/a sample/valid/a", {"a": "train/a"}, "sample"),
        ("a/train a/held_out b/train b/test_public", {"a": "a/train", "b": "b/train"}, ""),
        ("train/a train/b val/images", {"a": "train/a", "b": "train/b"}, "val has no class"),
        ("valid/x invalid/y", {"invalid": "invalid/y", "valid": "valid/x"}, ""),
        ("valid invalid", {"invalid": "invalid", "valid": "valid"}, ""),
        ("pet/cat road/train", {"pet": "pet/cat", "road": "road/train"}, ""),
        ("a/fold_0 b/fold_0", {"a": "a/fold_0", "b": "b/fold_0"}, ""),
        (
            "x/a x/b y/a y/b",
            {"x": "x/a x/b", "y": "y/a y/b"},
            "every class has the folders a and b",
        ),
        ("mask no_mask/bob_mask.png", {"mask": "mask", "no_mask": "no_mask"}, ""),
    ],
)
def test_layouts(folders, classes, remark):
    make_folders(folders)
    found, remarks = read_folders()
    assert found == classes
    assert remark in remarks if remark else not remarks


@pytest.mark.parametrize(
    ("folders", "cause"),
    [
        ("a a/test b", "a.test is named as a split"),
        ("a b test", "test is named as a split"),
        ("a b val/a val/b", "val is named as a split"),
        ("a/train a/test b", "pictures in set.b are in no split"),
        ("train/a train/b extra", "pictures in set.extra"),
        ("train/a train/a/test test/a", "lies in the training split"),
        ("train/train/a train/val/a test/a", "lies in the training split"),
        ("fold_0/a fold_1/a", "fold_0 and fold_1 are named as folds"),
        ("fold1/train/a fold1/val/a fold2/train/a fold2/val/a", "named as folds"),
        ("a/train a/unseen b/train b/unseen", "pictures in set.a.unseen"),
        ("a b validation", "validation is named as a split"),
        ("normal abnormal normal_test", "normal_test seems to hold test pictures"),
        ("a b new_test/a", "new_test seems to hold test pictures"),
        ("test/a test/b", "no train split"),
    ],
)
def test_unclear_layouts_are_named(folders, cause):
    make_folders(folders)
    with pytest.raises(InputError, match=cause):
        read_folders()


def test_classes_with_the_same_folders_may_sound_like_splits():
    make_folders(
        " ".join(f"{name}/cam{n}" for name in ("bullet_train", "car", "test_tube") for n in "12")
    )
    assert list(read_folders()[0]) == ["bullet_train", "car", "test_tube"]


@given(st.lists(st.lists(NAMES, min_size=1, max_size=3), min_size=1, max_size=5))
def test_no_layout_trains_on_a_test_folder(tmp_path_factory, routes):
    root = tmp_path_factory.mktemp("set")
    for route in routes:
        root.joinpath(*route).mkdir(parents=True, exist_ok=True)
        root.joinpath(*route, "1.png").touch()
    try:
        classes = from_folders(root).select("all", fewest=1)
    except InputError:
        return
    folders = {
        part for own in classes.values() for p in own for part in p.source.parts[len(root.parts) :]
    }
    assert folders.isdisjoint(["test", "testing"])
