import csv
import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bovw import InputError, PictureIndex
from bovw.data.decode import read_image
from bovw.search.index_file import VERSION
from tests.conftest import real_data
from tests.helpers import ROOT

CORNERS = np.array([[0, 0], [240, 0], [240, 320], [0, 320]], np.float32)


def cover(seed):
    """240 × 320 pixels of discs and bars."""
    rng, image = np.random.default_rng(seed), np.full((320, 240), 128, np.uint8)
    for x, y, r, grey in rng.integers((0, 0, 3, 0), (240, 320, 18, 255), (260, 4)).tolist():
        if grey % 2:
            cv2.circle(image, (x, y), r, grey, -1, cv2.LINE_AA)
        else:
            cv2.line(image, (x, y), (x + 2 * r, y + grey % 29 - 14), grey, 4, cv2.LINE_AA)
    return image


def photographed(image, seed):
    """A view of it on a cluttered table, and where its corners went."""
    rng = np.random.default_rng(seed)
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), rng.uniform(0.8, 1.2))[:, :2]
    outline = (CORNERS - (120, 160) + rng.uniform(-15, 15, (4, 2))) @ turn.T + (320, 260)
    view = cv2.getPerspectiveTransform(CORNERS - 0.5, np.float32(outline - 0.5))
    table = cv2.resize(cover(10**6 + seed), (640, 520))
    cv2.warpPerspective(image, view, (640, 520), table, borderMode=cv2.BORDER_TRANSPARENT)
    return cv2.GaussianBlur(table, (0, 0), 0.8) // 2, outline


@pytest.fixture(scope="module")
def index():
    index = PictureIndex()
    index.add({str(seed): cover(seed) for seed in range(20)})
    return index


@pytest.fixture
def folder(bovw):
    Path("covers").mkdir()
    for seed in range(4):
        cv2.imwrite(f"covers/{seed}.png", cover(seed))
    cv2.imwrite("photo.jpg", photographed(cover(2), 0)[0])
    assert bovw("index", "covers", "-o", "c.index").status == 0
    return Path("covers").absolute()


@given(st.integers(0, 19), st.integers(0, 1000))
def test_any_view_is_found_with_its_outline(index, which, seed):
    photo, outline = photographed(cover(which), seed)
    (match,) = index.search(photo)
    assert match.path == str(which)
    np.testing.assert_allclose(match.outline, outline, atol=8)
    assert len(np.unique(match.in_photo, axis=0)) == match.inliers


@pytest.mark.parametrize("seed", range(100, 104))
def test_other_things_match_nothing(index, seed):
    assert index.search(photographed(cover(seed), seed)[0]) == []


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (400, 300)])
def test_a_blank_photo_and_an_empty_index_match_nothing(index, shape):
    assert index.search(np.zeros(shape, np.uint8)) == PictureIndex().search(cover(0)) == []


def test_a_mirror_image_and_a_shared_logo_are_no_match(index):
    assert index.search(cover(0)[:, ::-1]) == []
    other = cover(100)
    other[250:, 170:] = cover(0)[250:, 170:]
    assert index.search(other) == []


def test_pages_in_one_font_are_told_apart():
    def page(seed):
        rng, image = np.random.default_rng(seed), np.full((480, 400), 255, np.uint8)
        for y in range(30, 480, 30):
            words = rng.choice(["the", "visual", "word", "of", "picture", "bag", "and"], 9)
            cv2.putText(image, " ".join(words), (5, y), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 0, 2)
        return image

    index = PictureIndex()
    index.add({str(seed): page(seed) for seed in range(6)})
    assert [match.path for match in index.search(np.rot90(page(3)))] == ["3"]
    assert [index.search(page(seed)) for seed in range(6, 12)] == [[]] * 6


def test_an_index_that_grows_learns_new_words_and_is_searched_meanwhile():
    index, photo = PictureIndex(), photographed(cover(0), 0)[0]
    index.add({"0": cover(0)})
    with ThreadPoolExecutor(3) as pool:
        found = [pool.submit(index.search, photo) for _ in range(12)]
        for seed in range(1, 24):
            index.add({str(seed): cover(seed)})
            assert index.search(cover(seed))[0].path == str(seed)
    assert [future.result()[0].path for future in found] == ["0"] * 12
    assert len(index._contents.vocabulary.words) > 10


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_files_of_every_version_are_searched(version):
    index = PictureIndex.load(ROOT / f"tests/fixtures/v{version}_covers.index")
    photo, outline = photographed(cover(1), 5)
    (match,) = index.search(photo)
    assert (index.paths, match.path) == (["0", "1", "2"], "1")
    np.testing.assert_allclose(match.outline, outline, atol=8)


def test_the_outline_is_in_the_pixels_of_a_large_photo_set_upright(index):
    photo, outline = photographed(cover(4), 1)
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(cv2.resize(photo, None, None, 6, 6))).save("big.jpg", exif=exif)
    np.testing.assert_allclose(index.search("big.jpg")[0].outline, 6 * outline, atol=30)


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
    assert (first["match"], float(first["y4"]), second["match"]) == (
        match["path"],
        match["outline"][3][1],
        "",
    )
    assert (
        bovw(*words).out
        == f"photo.jpg: covers/2.png ({match['inliers']} inliers)\nother.jpg: no match\n"
    )
    assert "if it moved" in bovw(*words, "-i", "drawn").error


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


def test_damage_and_the_limit_are_named(folder, monkeypatch):
    Path("cut.index").write_bytes(Path("c.index").read_bytes()[:-200])
    with pytest.raises(InputError, match="damaged"):
        PictureIndex.load("cut.index")
    monkeypatch.setattr("bovw.search.index.MAX_PICTURES", 4)
    with pytest.raises(InputError, match="5 pictures are over"):
        PictureIndex.load("c.index").add("photo.jpg")


def test_a_pickled_index_is_searched_and_changed_by_itself(index):
    photo = photographed(cover(3), 0)[0]
    assert index.search(photo)[0].path == "3"
    copy = pickle.loads(pickle.dumps(index))
    assert copy.search(photo)[0].path == "3"
    copy.remove("3")
    assert (copy.search(photo), len(index)) == ([], 20)


def test_a_small_reference_is_described_as_if_the_user_had_enlarged_it():
    small, index = cv2.resize(cover(0), (150, 200), interpolation=cv2.INTER_AREA), PictureIndex()
    index.add({"small": small, "enlarged": cv2.resize(small, None, None, 2, 2, cv2.INTER_CUBIC)})
    inliers = {match.path: match.inliers for match in index.search(cover(0))}
    assert inliers["small"] >= 0.9 * inliers["enlarged"]


def test_train_points_to_index(bovw, folder):
    assert "`bovw index`" in bovw("train", "covers", "-o", "m", "--preset", "fast").err
    for path in list(folder.iterdir()):
        (folder / path.stem).mkdir()
        path.rename(folder / path.stem / path.name)
    assert "`bovw index`" in bovw("train", "covers", "-o", "m", "--preset", "fast").err


def test_phone_photos_find_their_covers_and_no_others():
    covers, index = real_data("covers"), PictureIndex()
    references = sorted((covers / "references").iterdir())[:40]
    index.add(references[:30])
    found = [index.search(covers / "photos" / path.name, top=1) for path in references]
    assert [[match.path for match in own] for own in found] == [
        [str(p)] for p in references[:30]
    ] + [[]] * 10
