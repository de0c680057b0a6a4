"""Boxes that contradict their pictures or their format are put right or refused."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from bovw import InputError
from bovw.detection import read_scenes
from tests.data.annotations.helpers import BOX, build, coco, write, xml


def exif(orientation):
    tags = Image.Exif()
    tags[274] = orientation
    return tags


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_boxes_on_the_stored_pixels_turn_with_them(orientation, suffix):
    picture = Image.new("L", (100, 80))
    picture.paste(255, [10, 5, 40, 60])
    root = build([("a.xml", xml([[10, 5, 40, 60]])), "b.xml"])
    picture.save(root / f"a{suffix}", exif=exif(orientation))
    write(root / "b.jpg", exif=exif(6))  # shows that the tool ignores EXIF
    with Image.open(root / f"a{suffix}") as saved:
        expected = ImageOps.exif_transpose(saved).point(lambda v: 255 * (v > 128)).getbbox()
    data = read_scenes(root)
    assert data.scenes[0].objects[0].box == expected
    assert "EXIF" in data.summary()[1]


def test_boxes_on_the_upright_picture_stay():
    write("set/a.jpg", size=(80, 100), exif=exif(6))
    write("set/b.jpg", exif=exif(3))
    assert [s.boxes.tolist() for s in read_scenes(build(["a.xml", "b.xml"])).scenes] == [[BOX]] * 2


@given(scale=st.floats(0.5, 40).filter(lambda scale: abs(scale - 1) > 0.02))
def test_boxes_follow_a_resize(tmp_path_factory, scale):
    size = round(100 * scale), round(80 * scale)
    text = coco("a.jpg", boxes=[[scale * v for v in (10, 20, 40, 40)]], size=size)
    data = read_scenes(build(["a.jpg", ("x.json", text)], tmp_path_factory.mktemp("set")))
    np.testing.assert_allclose(data.scenes[0].boxes, [BOX], atol=1)
    assert "Rescaled" in data.summary()[1]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"size": (100, 100)}, "is 100 x 80, but is stated to be 100 x 100.*cropped"),
        ({"size": (80, 100)}, "is 100 x 80, but is stated to be 80 x 100.*rotated"),
        ({"size": (25, 20)}, "25 x 20, a size that its boxes exceed"),
        ({"size": (1000, 800), "boxes": [[9, 9, 9, 9]] * 10}, "resized already"),
        ({"boxes": [[0.1, 0.25, 0.4, 0.5]]}, "fractions"),
        ({"boxes": [[float("inf"), 1, 5, 5], [1, 1, 5, 5]]}, "impossible"),
        ({"categories": [{"id": 1, "name": None}]}, "no name"),
        ({"boxes": [[60, 10, 80, 30], [10, 50, 30, 70], [50, 40, 90, 70]]}, "corners"),
        ({"boxes": [[1, 1, 0, 5]] * 4 + [[1, 1, 5, 5]]}, "empty, as 4 of 5"),
        ({"images": [{"id": 0, "file_name": f"{n}.jpg"} for n in "ab"]}, "image id 0 is repeated"),
        ({"categories": [{"id": 1, "name": n} for n in "xy"]}, "category id 1"),
    ],
)
def test_a_contradiction_is_refused(changes, cause):
    with pytest.raises(InputError, match=rf"x\.json.*{cause}"):
        read_scenes(build(["a.jpg", "b.jpg", ("x.json", coco("a.jpg", **changes))]))


def test_percentages_are_refused():
    write("set/a.jpg", size=(640, 480))
    text = coco("a.jpg", boxes=[[n + 0.5, n, 30, 30] for n in range(20)], size=(640, 480))
    with pytest.raises(InputError, match="percent"):
        read_scenes(build([("x.json", text)]))
