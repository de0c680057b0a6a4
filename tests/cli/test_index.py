"""`bovw index`."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from bovw import PictureIndex
from tests.search.pictures import cover, write_covers


@pytest.fixture
def folder(bovw):
    """A folder of four covers, which c.index holds."""
    covers = write_covers()
    assert bovw("index", "covers", "-o", "c.index").status == 0
    return covers


def assert_same_contents(index, file):
    index.save("python.index")
    with np.load("python.index") as saved, np.load(file) as written:
        np.testing.assert_equal(dict(saved), dict(written))


def test_the_command_writes_what_python_saves(bovw, folder):
    index = PictureIndex()
    index.add("covers")
    assert_same_contents(index, "c.index")

    bovw("index", "--add", "photo.jpg", "-o", "c.index")
    index.add("photo.jpg")
    assert_same_contents(index, "c.index")

    bovw("index", "--remove", "covers/1.png", "-o", "c.index")
    index.remove("covers/1.png")
    assert_same_contents(index, "c.index")


def test_adding_describes_only_what_is_new_or_changed(bovw, folder):
    cv2.imwrite("covers/2.png", cover(7))
    cv2.imwrite("covers/new.png", cover(2))
    Path("covers/bad.jpg").touch()
    done = bovw("index", "--add", "covers", "-o", "c.index", "--json")
    assert "bad.jpg" in done.error
    assert [json.loads(done.out)[key] for key in ("added", "pictures")] == [2, 5]
    assert "photo.jpg: covers/new.png (" in bovw("search", "c.index", "photo.jpg").out
    Path("covers/new.png").unlink()
    assert "holds 4" in bovw("index", "--remove", "covers/new.png", "-o", "c.index").out
    assert "no match" in bovw("search", "c.index", "photo.jpg").out
    assert "holds 0" in bovw("index", "--remove", "covers", "-o", "c.index").out
    assert "no match" in bovw("search", "c.index", "photo.jpg").out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("index covers/0.png cover --remove -o c.index", "no picture at or in"),
        ("index covers --add -o typo.index", "no index typo.index"),
        ("index covers -o covers/0.png", "is no index"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(words, message, bovw, folder):
    before = Path("c.index").read_bytes()
    assert message in bovw(*words.split()).error
    assert Path("c.index").read_bytes() == before


def test_train_points_to_index(bovw, folder):
    assert "`bovw index`" in bovw("train", "covers", "-o", "m", "--preset", "fast").err
    for path in list(folder.iterdir()):
        (folder / path.stem).mkdir()
        path.rename(folder / path.stem / path.name)
    assert "`bovw index`" in bovw("train", "covers", "-o", "m", "--preset", "fast").err
