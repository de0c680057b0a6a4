"""Pictures that share some keypoints, and must not match."""

import cv2
import numpy as np
import pytest

from bovw import PictureIndex
from tests.search.pictures import cover, photographed


@pytest.mark.parametrize("seed", range(100, 104))
def test_other_things_match_nothing(index, seed):
    assert index.search(photographed(cover(seed), seed)[0]) == []


def test_a_mirror_image_and_a_shared_logo_are_no_match(index):
    assert index.search(cover(0)[:, ::-1]) == []
    other = cover(100)
    other[250:, 170:] = cover(0)[250:, 170:]
    assert index.search(other) == []


def test_pages_in_one_font_are_told_apart():
    def page(seed):
        rng = np.random.default_rng(seed)
        image = np.full((480, 400), 255, np.uint8)
        for y in range(30, 480, 30):
            words = rng.choice(["the", "visual", "word", "of", "picture", "bag", "and"], 9)
            cv2.putText(image, " ".join(words), (5, y), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 0, 2)
        return image

    index = PictureIndex()
    index.add({str(seed): page(seed) for seed in range(6)})
    assert [match.path for match in index.search(np.rot90(page(3)))] == ["3"]
    assert [index.search(page(seed)) for seed in range(6, 12)] == [[]] * 6
