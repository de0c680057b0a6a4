"""Adding, removing and searching through `PictureIndex`."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bovw import InputError, PictureIndex
from tests.conftest import real_data
from tests.search.pictures import cover, photographed


@given(st.integers(0, 19), st.integers(0, 1000))
def test_any_view_is_found_with_its_outline(index, which, seed):
    photo, outline = photographed(cover(which), seed)
    (match,) = index.search(photo)
    assert match.path == str(which)
    np.testing.assert_allclose(match.outline, outline, atol=8)
    assert len(np.unique(match.in_photo, axis=0)) == match.inliers


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (400, 300)])
def test_a_blank_photo_and_an_empty_index_match_nothing(index, shape):
    assert index.search(np.zeros(shape, np.uint8)) == PictureIndex().search(cover(0)) == []


def test_an_index_that_grows_learns_new_words_and_is_searched_meanwhile():
    index = PictureIndex()
    photo = photographed(cover(0), 0)[0]
    index.add({"0": cover(0)})
    with ThreadPoolExecutor(3) as pool:
        found = [pool.submit(index.search, photo) for _ in range(12)]
        for seed in range(1, 24):
            index.add({str(seed): cover(seed)})
            assert index.search(cover(seed))[0].path == str(seed)
    assert [future.result()[0].path for future in found] == ["0"] * 12
    assert len(index._contents.vocabulary.words) > 10


def test_the_outline_is_in_the_pixels_of_a_large_photo_set_upright(index):
    photo, outline = photographed(cover(4), 1)
    exif = Image.Exif()
    exif[274] = 6  # the orientation: to be rotated clockwise
    Image.fromarray(np.rot90(cv2.resize(photo, None, None, 6, 6))).save("big.jpg", exif=exif)
    np.testing.assert_allclose(index.search("big.jpg")[0].outline, 6 * outline, atol=30)


def test_a_pickled_index_is_searched_and_changed_by_itself(index):
    photo = photographed(cover(3), 0)[0]
    assert index.search(photo)[0].path == "3"
    copy = pickle.loads(pickle.dumps(index))
    assert copy.search(photo)[0].path == "3"
    copy.remove("3")
    assert (copy.search(photo), len(index)) == ([], 20)


def test_a_small_reference_is_described_as_if_the_user_had_enlarged_it():
    small = cv2.resize(cover(0), (150, 200), interpolation=cv2.INTER_AREA)
    index = PictureIndex()
    index.add({"small": small, "enlarged": cv2.resize(small, None, None, 2, 2, cv2.INTER_CUBIC)})
    inliers = {match.path: match.inliers for match in index.search(cover(0))}
    assert inliers["small"] >= 0.9 * inliers["enlarged"]


def test_the_limit_on_pictures_is_named(monkeypatch):
    monkeypatch.setattr("bovw.search.index.MAX_PICTURES", 2)
    index = PictureIndex()
    index.add({"0": cover(0), "1": cover(1)})
    with pytest.raises(InputError, match="3 pictures are over"):
        index.add({"1": cover(1), "2": cover(2)})


def test_phone_photos_find_their_covers_and_no_others():
    covers = real_data("covers")
    index = PictureIndex()
    references = sorted((covers / "references").iterdir())[:40]
    index.add(references[:30])
    for reference in references:
        matches = index.search(covers / "photos" / reference.name, top=1)
        expected = [str(reference)] if reference in references[:30] else []
        assert [match.path for match in matches] == expected
