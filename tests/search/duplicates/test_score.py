"""Which differences copying explains."""

import cv2
import numpy as np
import pytest

from tests.search.pictures import (
    cover,
    groups_of,
    halved,
)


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


def test_other_products_on_one_shelf_and_other_colours_of_one_are_none():
    shelves = {str(seed): cover(0) for seed in range(1, 4)}
    for seed, shelf in shelves.items():
        shelf[140:180, 100:130] = cover(int(seed))[140:180, 100:130]
    red = np.dstack([cover(5), cover(5) // 3, cover(5) // 3])
    assert groups_of(shelves | {"red": red, "blue": red[..., ::-1]}) == []


def test_pastel_shirts_with_one_print_are_none():
    def shirt(colour):
        picture = np.full((700, 600, 3), 255, np.uint8)
        picture[60:640, 60:540] = colour
        picture[190:510, 180:420] = cv2.applyColorMap(cover(0), cv2.COLORMAP_JET)
        return picture

    colours = {"sky": (190, 215, 240), "mint": (190, 235, 210), "pink": (240, 200, 215)}
    assert groups_of({name: shirt(colour) for name, colour in colours.items()}) == []
