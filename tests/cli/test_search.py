"""`bovw search`, for photos and for duplicates."""

import csv
import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from bovw import PictureIndex
from bovw.data.decode import read_image
from bovw.search.settings import DEFAULT_TOP
from tests.search.pictures import (
    cover,
    halved,
    photographed,
    write,
    write_covers,
)


@pytest.fixture
def folder(bovw):
    """A folder of four covers, which c.index holds."""
    covers = write_covers()
    assert bovw("index", "covers", "-o", "c.index").status == 0
    return covers


def test_the_command_finds_the_matches_that_python_does(bovw):
    for number in range(DEFAULT_TOP + 1):  # one more than either returns by default
        write(f"crops/{number}.png", cover(0)[10 * number :])
    write("photo.jpg", photographed(cover(0), 0)[0])
    index = PictureIndex()
    index.add("crops")
    index.save("c.index")
    assert len(index.search("photo.jpg", top=10)) == DEFAULT_TOP + 1

    (result,) = json.loads(bovw("search", "c.index", "photo.jpg", "--json").out)["results"]
    assert len(result["matches"]) == DEFAULT_TOP
    for printed, match in zip(result["matches"], index.search("photo.jpg"), strict=True):
        assert (printed["path"], printed["inliers"]) == (match.path, match.inliers)
        assert printed["outline"] == match.outline.round(1).tolist()


def test_the_command_finds_the_duplicates_that_python_does(bovw):
    write("set/whole.png", cover(0))
    write("set/half.png", halved(cover(0)))
    write("set/gone.png", cover(1))
    index = PictureIndex()
    index.add("set")
    index.save("c.index")
    Path("set/gone.png").unlink()
    found = index.find_duplicates()
    (pair,) = found.pairs
    (warning,) = found.warnings

    done = bovw("search", "c.index", "--duplicates", "--json")
    expected = {"groups": found.groups, "pairs": [pair._asdict()], "left_out": found.left_out}
    assert (done.status, json.loads(done.out)) == (0, expected)
    assert f"warning: {warning}" in done.err


def test_the_three_forms_of_output_agree_and_need_no_originals(bovw, folder):
    cv2.imwrite("other.jpg", cover(50))
    assert bovw("search", "c.index", "photo.jpg", "other.jpg", "-i", "drawn").status == 0
    assert [path.name for path in Path("drawn").iterdir()] == ["photo.jpg"]
    assert read_image("drawn/photo.jpg").shape[1] > 1000
    shutil.rmtree(folder)
    words = "search", "c.index", "--top=1", "photo.jpg", "other.jpg"
    found, nothing = json.loads(bovw(*words, "--json").out)["results"]
    (match,) = found["matches"]
    assert (match["path"], nothing["matches"]) == (str(folder / "2.png"), [])
    first, second = csv.DictReader(bovw(*words, "--csv").out.splitlines())
    assert (first["match"], second["match"]) == (match["path"], "")
    assert float(first["y4"]) == match["outline"][3][1]
    assert bovw(*words).out.splitlines() == [
        f"photo.jpg: covers/2.png ({match['inliers']} inliers)",
        "other.jpg: no match",
    ]
    assert "if it moved" in bovw(*words, "-i", "drawn").error


def test_duplicates_may_be_cropped_rotated_recompressed_or_blank(bovw):
    write("set/0.png", cover(0))
    write("set/1.png", cover(1))
    write("set/0_cropped.png", cover(0)[60:, 40:])
    cv2.imwrite("set/0_rotated.jpg", np.rot90(cover(0)), [cv2.IMWRITE_JPEG_QUALITY, 30])
    for name in ("blank", "blank_again"):
        write(f"set/{name}.png", np.zeros((50, 50), np.uint8))
    assert "too small or plain" in bovw("index", "set", "-o", "c.index").err
    copies, blanks = json.loads(bovw("search", "c.index", "--duplicates", "--json").out)["groups"]
    assert [Path(path).stem for path in copies] == ["0", "0_cropped", "0_rotated"]
    assert [Path(path).stem for path in blanks] == ["blank", "blank_again"]


def test_every_form_of_output_has_the_scores_and_each_group_is_drawn(bovw):
    write("set/whole.png", cover(0))
    write("set/mirrored.jpg", np.fliplr(cover(0)[40:]))
    bovw("index", "set", "-o", "c.index")
    words = "search", "c.index", "--duplicates"
    (pair,) = json.loads(bovw(*words, "--json").out)["pairs"]
    assert (Path(pair["largest"]).name, pair["mirrored"]) == ("whole.png", True)
    assert 0.9 < pair["score"] <= 1
    largest, copy = csv.DictReader(bovw(*words, "--csv").out.splitlines())
    assert (largest["path"], largest["score"]) == (pair["largest"], "")
    assert (copy["path"], float(copy["score"])) == (pair["copy"], pair["score"])
    lines = bovw(*words, "-i", "drawn").out.splitlines()
    assert lines[1].endswith(f"mirrored.jpg (score {pair['score']:.2f}, mirrored)")
    assert [path.name for path in Path("drawn").iterdir()] == ["group_1.jpg"]
    assert read_image("drawn/group_1.jpg").shape[1] > 900


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("search c.index", "Give photos"),
        ("search c.index photo.jpg --duplicates", "drop the photos"),
        ("search photo.jpg photo.jpg", "not a bovw"),
        ("search c.index photo.jpg -i .", "themselves"),
        ("search c.index --duplicates -i covers", "themselves"),
        ("search c.index absent.jpg", "absent.jpg"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(words, message, bovw, folder):
    before = Path("c.index").read_bytes()
    assert message in bovw(*words.split()).error
    assert Path("c.index").read_bytes() == before
