from dataclasses import replace

import pytest

from bovw.detection import read_scenes
from bovw.detection.mirroring import find_mirror_pairs
from tests.conftest import real_data
from tests.detection.helpers import MIRROR_PAIRS

pytest_plugins = ["tests.detection.fixtures"]


@pytest.mark.parametrize(
    ("name", "mirror_pairs"),
    [
        ("port", MIRROR_PAIRS),
        ("starboard,ring", MIRROR_PAIRS),
        ("port,starboard", []),
        ("flag", []),
        ("ring", []),
    ],
)
def test_mirror_pairs_are_found_from_the_pixels(name, mirror_pairs, wedges):
    data = read_scenes(wedges)
    assert (
        find_mirror_pairs(data.of_class(name), 2)
        == find_mirror_pairs(data.of_classes([name]), 2)
        == mirror_pairs
    )


def test_known_pairs_need_no_picture_of_the_other(wedges):
    data = replace(read_scenes(wedges), mirror_images={"ring": "hoop"})
    assert find_mirror_pairs(data.of_class("ring"), 2) == [("hoop", "ring")]


def test_traffic_signs_have_mirror_pairs_and_their_groups_do_not():
    data = read_scenes(real_data("gtsdb") / "train")
    for signs in (data, replace(data, mirror_images={})):
        mirror_pairs = find_mirror_pairs(signs.of_classes(), 2, as_one_class=False)
        assert mirror_pairs == [("33", "34"), ("36", "37"), ("38", "39")]
        assert find_mirror_pairs(signs.of_class("mandatory"), 2) == []


def test_no_class_of_voc_has_a_mirror_pair(voc):
    scenes = read_scenes(voc / "ImageSets/Main/trainval.txt").of_classes()
    assert find_mirror_pairs(scenes, 2, as_one_class=False) == []
