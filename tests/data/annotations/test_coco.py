import json

import numpy as np
import pytest

from bovw import InputError
from bovw.detection import read_scenes
from tests.data.annotations.helpers import (
    BOX,
    build,
    coco,
    coco_set,
)


@pytest.mark.parametrize(
    ("others", "extra", "is_crowd"),
    [(0, {}, False), (1, {"attributes": {"occluded": False}}, False), (1, {}, True)],
)
def test_a_run_length_mask_from_cvat_is_no_crowd(others, extra, is_crowd):
    path = coco_set()
    data = json.loads(path.read_text("utf-8-sig"))
    (plain,) = data["annotations"]
    mask = plain | {"iscrowd": 1, "segmentation": {"counts": [], "size": [80, 100]}} | extra
    path.write_text(json.dumps(data | {"annotations": [mask] + [plain] * others}))
    assert read_scenes(path).scenes[0].objects[0].crowd == is_crowd


def test_a_bbox_with_an_angle_is_named():
    with pytest.raises(InputError, match=r"bbox .* has 5 numbers"):
        read_scenes(coco_set(bbox=(10, 20, 40, 40, 0.5)))


@pytest.mark.parametrize(
    "shape",
    [
        {"segmentation": [[10, 20, 50, 20, 30, 60]]},
        {"bbox": [20, 30, 20, 20], "attributes": {"rotation": 90}},
    ],
)
def test_coco_shapes_give_their_box(shape):
    item = {"image_id": 0, "category_id": 1, "iscrowd": 1} | shape
    root = build(["a.jpg", ("x.json", coco("a.jpg", annotations=[item]))])
    (found,) = read_scenes(root).scenes[0].objects
    np.testing.assert_allclose(found.box, [20, 30, 40, 50] if "bbox" in shape else BOX)
    assert found.crowd and found.difficult


@pytest.mark.parametrize("parent", ["signs", "sign"])
def test_roboflows_parent_category_is_no_class(parent):
    categories = [
        {"id": 0, "name": parent, "supercategory": "none"},
        {"id": 1, "name": "sign", "supercategory": parent},
        {"id": 2, "name": "unused", "supercategory": parent},
    ]
    root = build(["a.jpg", ("x.json", coco("a.jpg", categories=categories))])
    assert read_scenes(root).classes == {"sign": 1, "unused": 2}
