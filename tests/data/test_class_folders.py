from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bovw.data.dataset import from_folders
from bovw.data.split_names import find_splits
from bovw.support.errors import InputError
from tests.helpers import draw


def make(folders, mask=False):
    """One picture in each of these folders of set/, or at each of these paths."""
    pixels = np.pad(np.full((30, 30), 255, np.uint8), 70) if mask else draw(0, 0)
    for name in folders.split():
        path = Path("set", name if "." in name else f"{name}/1.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path)


def read(**options):
    """The folders of each class's pictures, and the remarks."""
    dataset = from_folders("set", **options)
    found = {
        name: " ".join(p.source.parent.relative_to("set").as_posix() for p in own)
        for name, own in dataset.select("all", fewest=1).items()
    }
    return found, " ".join(dataset.remarks)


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
    make(folders)
    found, remarks = read()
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
    make(folders)
    with pytest.raises(InputError, match=cause):
        read()


@pytest.mark.parametrize(
    "masks",
    [
        "mask/a",
        "masks",
        "a/masks",
        "ground_truth/b/1.jpg",
        "a/1_mask.png",
        "b/1_gtFine.png",
        "a/SegmentationClass",
        "a/out/1_mask.png",
    ],
)
def test_masks_are_left_out_and_counted(masks):
    make("a b")
    make(masks, mask=True)
    found, remarks = read()
    assert found == {"a": "a", "b": "b"}
    assert "left out 1 mask" in remarks


def test_one_flat_picture_does_not_make_masks_of_a_class():
    make("bare mask/1.png mask/2.png")
    make("mask/0.png", mask=True)
    assert read()[0] == {"bare": "bare", "mask": "mask mask"}


def test_flat_classes_may_be_named_like_masks():
    make("label_0 label_1", mask=True)
    assert list(read()[0]) == ["label_0", "label_1"]


def test_classes_with_the_same_folders_may_sound_like_splits():
    make(" ".join(f"{name}/cam{n}" for name in ("bullet_train", "car", "test_tube") for n in "12"))
    assert list(read()[0]) == ["bullet_train", "car", "test_tube"]


def test_silhouettes_are_no_masks():
    make("a b", mask=True)
    assert read() == ({"a": "a", "b": "b"}, "")


NAMES = st.sampled_from(["a", "b", "images", "train", "Train", "test", "testing"])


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


@given(st.lists(st.lists(NAMES, max_size=3).map(tuple), max_size=6))
def test_splits_do_not_depend_on_the_order_of_the_files(routes):
    assert find_splits(routes) == find_splits(reversed(routes))
