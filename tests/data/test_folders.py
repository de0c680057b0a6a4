import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bovw import load_images
from bovw.data.class_choice import choose_classes
from bovw.data.dataset import Picture, from_folders
from bovw.data.folders import find_pictures
from bovw.data.split import split_classes
from bovw.support.disk_cache import cache_folder
from tests.helpers import draw, write_classes

NAMES = ["ant", "Bass", "sea horse", "x,y", "Zebra"]


def test_classes_are_in_case_insensitive_order_without_clutter(tmp_path):
    root = tmp_path / "101_ObjectCategories"
    for name in ["Zebra", "ant", "BACKGROUND_Google", "Bass", "__MACOSX", ".ipynb_checkpoints"]:
        (root / name).mkdir(parents=True)
    for given_path in (root, tmp_path):
        assert from_folders(given_path).classes == ["ant", "Bass", "Zebra"]
    assert (root / "BACKGROUND_Google").is_dir()


def test_caltechs_folds(caltech):
    dataset = from_folders(caltech)
    assert len(dataset.classes) == 101
    ends = [dataset.classes[index] for index in (0, 9, 10, 19)]
    assert ends == ["accordion", "brain", "brontosaurus", "chandelier"]
    assert split_classes(dataset.select("inline_skate,ant")).counts()["inline_skate"] == (20, 11)


@pytest.mark.parametrize(
    ("choice", "positions"),
    [
        ("2-4", [1, 2, 3]),
        ("5, 1", [4, 0]),
        ("5 1 2-3", [4, 0, 1, 2]),
        ("bass,sea horse,", [1, 2]),
        (["x,y", "ANT"], [3, 0]),
        (np.array([3, 1]), [2, 0]),
        ("all", [0, 1, 2, 3, 4]),
    ],
)
def test_choosing_classes(choice, positions):
    assert choose_classes(NAMES, choice) == positions


def test_pictures_are_found_by_content_and_clutter_is_not(shapes):
    folder = shapes / "cross"
    (folder / "deep" / "__MACOSX").mkdir(parents=True)
    picture = (folder / "000.png").read_bytes()
    for name in ["deep/scan", "deep/UP.JPEG", "._000.png", "deep/__MACOSX/a.png", "Thumbs.db"]:
        (folder / name).write_bytes(picture)
    (folder / "notes.txt").write_text("BMW photos")
    (folder / "empty.jpg").touch()
    if os.name != "nt":
        (folder / "deep" / "loop").symlink_to(folder)
        (folder / "up").symlink_to(shapes)
        (folder / "self").symlink_to(folder / "self")
    found = [path.relative_to(folder) for path in find_pictures(folder)]
    assert found[12:] == [Path("deep/scan"), Path("deep/UP.JPEG"), Path("empty.jpg")]


@given(st.lists(st.integers(2, 60), min_size=2, max_size=4), st.none() | st.integers(0, 9))
def test_splits_are_disjoint_and_never_empty(sizes, seed):
    classes = {
        str(c): [Picture(f"{c}/{i}", "", str(c)) for i in range(size)]
        for c, size in enumerate(sizes)
    }
    split = split_classes(classes, seed=seed)
    assert not set(split.train) & set(split.test)
    for size, (n_train, n_test) in zip(sizes, split.counts().values(), strict=True):
        assert n_train + n_test == min(size, 40)
        assert n_train == 20 or n_train == round(size * 2 / 3)
        assert n_train >= n_test >= size // 3 or n_test == 20
    if seed is None:
        assert split.train[0].name == "0/0"


def test_the_loader_stacks_images_and_notices_changes(tmp_path):
    root = write_classes(tmp_path / "data", count=3)
    images, labels = load_images(root, [3, 1], size=32, per_class=2)
    assert images.shape == (32, 32, 4)
    assert labels.tolist() == [3, 3, 1, 1]
    expected = cv2.resize(
        cv2.cvtColor(draw(0, 1), cv2.COLOR_RGB2GRAY), (32, 32), None, 0, 0, cv2.INTER_AREA
    )
    np.testing.assert_array_equal(images[..., 3], expected)
    (root / "cross/001.png").write_bytes((root / "square/000.png").read_bytes())
    np.testing.assert_array_equal(load_images(root, [3, 1], 32, 2)[0][..., 3], images[..., 0])


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:900] + b"\1\2\3" + b[903:]],
)
def test_a_damaged_cache_entry_is_recomputed(shapes, damage):
    images, _ = load_images(shapes, size=32)
    (entry,) = cache_folder().rglob("*.npz")
    size = entry.stat().st_size
    entry.write_bytes(damage(entry.read_bytes()))
    np.testing.assert_array_equal(load_images(shapes, size=32)[0], images)
    assert entry.stat().st_size == size


def test_a_cache_that_cannot_be_written_is_no_error(shapes):
    cache_folder().write_text("a file in the folder's place")
    assert load_images(shapes, size=32)[0].shape == (32, 32, 36)
