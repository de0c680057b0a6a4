import csv
import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile

from bovw import PictureIndex
from bovw.data.decode import read_image
from bovw.search.exposure import exposed_like
from tests.helpers import ROOT
from tests.search.test_index import cover, photographed


def write(path, picture):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(path, picture)


def duplicates(bovw):
    """The groups and the pictures that were left out, by their short paths; and the warnings."""
    done = bovw("search", "c.index", "--duplicates", "--json")
    found = json.loads(done.out)
    groups = [[Path(os.path.relpath(path)).as_posix() for path in g] for g in found["groups"]]
    left_out = {Path(os.path.relpath(p)).as_posix(): why for p, why in found["left_out"].items()}
    return groups, left_out, done.err


def groups_of(pictures):
    index = PictureIndex()
    index.add(pictures)
    return index.duplicates()


def invoice(total):
    page = np.full((480, 400), 255, np.uint8)
    page[:320, 80:320] = cover(0)
    cv2.putText(page, f"Total {total}", (120, 420), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 0, 2)
    return page


def halved(picture):
    return cv2.resize(picture, None, None, 0.5, 0.5, cv2.INTER_AREA)


def test_duplicates_may_be_cropped_turned_recompressed_or_blank(bovw):
    write("set/0.png", cover(0))
    write("set/1.png", cover(1))
    write("set/0_cropped.png", cover(0)[60:, 40:])
    cv2.imwrite("set/0_turned.jpg", np.rot90(cover(0)), [cv2.IMWRITE_JPEG_QUALITY, 30])
    for name in ("blank", "blank_again"):
        write(f"set/{name}.png", np.zeros((50, 50), np.uint8))
    assert "too small or plain" in bovw("index", "set", "-o", "c.index").err
    names = [[Path(path).stem for path in group] for group in duplicates(bovw)[0]]
    assert names == [["0", "0_cropped", "0_turned"], ["blank", "blank_again"]]


@pytest.mark.parametrize(
    "copied",
    [
        halved,
        np.fliplr,
        np.flipud,
        lambda picture: np.fliplr(picture[50:, 30:]),
        lambda picture: cv2.convertScaleAbs(picture, alpha=1.4),
        lambda picture: cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY),
    ],
)
def test_a_copy_may_be_smaller_mirrored_brighter_or_grey(copied):
    picture = cv2.applyColorMap(cover(0), cv2.COLORMAP_VIRIDIS)
    assert groups_of({"a": picture, "b": copied(picture), "c": cover(1)}) == [["a", "b"]]


def test_many_copies_are_all_found_and_form_one_group():
    rng, index = np.random.default_rng(0), PictureIndex()
    views = {"whole": cover(0), "cropped": np.rot90(cover(0)[70:, 30:]), "other": cover(1)}
    noisy = {
        f"{name} {n}": view // 2 + rng.integers(0, 4, view.shape, np.uint8)
        for name, view in views.items()
        for n in range(16)
    }
    index.add(noisy | {"corner": cover(0)[:110, :100]})
    assert [len(group) for group in index.duplicates()] == [32, 16]
    assert len(index.search(photographed(cover(1), 0)[0], top=20)) == 16


def test_invoices_that_differ_in_one_digit_are_none_and_a_copy_is_found_among_them():
    pages = {str(total): invoice(total) for total in range(120, 128)}
    copy = cv2.resize(pages["125"], (300, 360), interpolation=cv2.INTER_AREA)
    assert groups_of(pages | {"copy": copy}) == [["125", "copy"]]


def test_a_crop_of_the_letterhead_does_not_join_two_invoices():
    (group,) = groups_of({"a": invoice(17), "b": invoice(42), "top": invoice(17)[:340]})
    assert group in (["a", "top"], ["b", "top"])


def test_other_products_on_one_shelf_and_other_colours_of_one_are_none():
    shelves = {str(seed): cover(0) for seed in range(1, 4)}
    for seed, shelf in shelves.items():
        shelf[140:180, 100:130] = cover(int(seed))[140:180, 100:130]
    red = np.dstack([cover(5), cover(5) // 3, cover(5) // 3])
    assert groups_of(shelves | {"red": red, "blue": red[..., ::-1]}) == []


def test_a_level_darker_than_any_under_the_mask_does_not_turn_black():
    picture = np.array([[90, 100, 200]], np.uint8)
    exposed = exposed_like(picture, picture, np.array([[0, 1, 1]], np.uint8))
    assert exposed.tolist() == [[100, 100, 200]]


@pytest.mark.parametrize("kind", ["symbolic", "hard", "folder"])
def test_a_link_is_no_duplicate_but_a_real_copy_beside_it_is(kind, bovw):
    write("set/all/0.png", cover(0))
    if kind == "folder":
        os.symlink("all", "set/a", target_is_directory=True)
    else:
        os.mkdir("set/a")
        link = os.symlink if kind == "symbolic" else os.link
        link(os.path.abspath("set/all/0.png"), "set/a/0.png")
    bovw("index", "set/a/0.png", "set/all/0.png", "-o", "c.index")
    groups, left_out, warnings = duplicates(bovw)
    assert (groups, list(left_out.values())) == ([], ["link"])
    assert "through a link" in warnings
    write("set/copy.png", cover(0))
    bovw("index", "--add", "set/copy.png", "-o", "c.index")
    kept = "set/a/0.png" if kind == "hard" else "set/all/0.png"
    assert duplicates(bovw)[0] == [[kept, "set/copy.png"]]


def test_moved_and_changed_files_are_left_out_and_named(bovw):
    write("set/moved.png", cover(0))
    write("set/kept.png", cover(1))
    write("set/changed.png", cover(1))
    bovw("index", "set", "-o", "c.index")
    os.rename("set/moved.png", "set/new.png")
    bovw("index", "--add", "set", "-o", "c.index")
    write("set/changed.png", cover(2))
    groups, left_out, warnings = duplicates(bovw)
    assert (groups, left_out) == ([], {"set/changed.png": "changed", "set/moved.png": "missing"})
    assert "moved.png" in warnings and "changed.png" in warnings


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


def test_arrays_and_named_files_are_compared_after_saving(bovw):
    write("file.png", halved(invoice(17)))
    index = PictureIndex()
    index.add({"a": invoice(17), "b": invoice(42), "named": "file.png"})
    index.save("c.index")
    assert PictureIndex.load("c.index").duplicates() == [["a", "named"]]


def test_arrays_in_a_version_1_file_are_compared_once_they_are_added_again():
    index = PictureIndex.load(ROOT / "tests/fixtures/v1_covers.index")
    index.add({"copy": halved(cover(1))})
    with pytest.warns(UserWarning, match="3 pictures left out .* kept no pixels"):
        assert index.duplicates() == []
    index.save("again.index")
    index = PictureIndex.load("again.index")
    assert index.add({str(seed): cover(seed) for seed in range(3)}) == ["0", "1", "2"]
    assert index.duplicates() == [["1", "copy"]]


def test_a_collage_and_views_that_only_overlap_are_none():
    left, right = cover(0), cover(1)
    spread = np.hstack([left, right])
    assert groups_of({"spread": spread, "left": left, "right": right}) == []
    width = spread.shape[1]
    assert groups_of({"a": spread[:, : width * 7 // 10], "b": spread[:, width * 3 // 10 :]}) == []


def test_pastel_shirts_with_one_print_are_none():
    def shirt(colour):
        picture = np.full((700, 600, 3), 255, np.uint8)
        picture[60:640, 60:540] = colour
        picture[190:510, 180:420] = cv2.applyColorMap(cover(0), cv2.COLORMAP_JET)
        return picture

    colours = {"sky": (190, 215, 240), "mint": (190, 235, 210), "pink": (240, 200, 215)}
    assert groups_of({name: shirt(colour) for name, colour in colours.items()}) == []


@pytest.mark.parametrize(
    ("first", "second", "are_copies"),
    [
        (lambda page: [page, cover(1)], lambda page: [page, cover(2)], False),
        (lambda page: page + np.uint16(7000), lambda page: page + np.uint16(12_000), False),
        (lambda page: page + np.uint16(7000), lambda page: page + np.float32(7000), True),
    ],
)
def test_further_pages_and_deep_values_must_agree_too(first, second, are_copies):
    for name, make in (("a.tif", first), ("b.tif", second)):
        tifffile.imwrite(name, np.array(make(cover(0))), photometric="minisblack")
    assert bool(groups_of(["a.tif", "b.tif"])) == are_copies


def test_a_grey_copy_heads_no_group():
    colour = cv2.applyColorMap(halved(cover(0)), cv2.COLORMAP_BONE)
    index = PictureIndex()
    index.add({"colour": colour, "grey": cover(0)})
    assert [pair.largest for pair in index.find_duplicates().pairs] == ["colour"]
