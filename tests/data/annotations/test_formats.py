import json

import numpy as np
import pytest

from bovw import InputError
from bovw.detection import read_scenes
from tests.data.annotations.helpers import (
    BOX,
    CORNERS,
    build,
    coco_set,
    gtsdb_set,
    voc_set,
    write,
    yolo_set,
)


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (voc_set, "Stop_Sign"),
        (lambda: voc_set().parents[2], "stop sign"),
        (lambda: voc_set(head="<size><width>0</width><height>7</height></size>"), "stop sign"),
        (
            lambda: voc_set(
                "<part><name>stop sign</name><bndbox><xmin>1</xmin></bndbox></part><difficult/>"
                "<bndbox><ymax> 60.0 </ymax><xmax>5e1</xmax><ymin>21</ymin><xmin>11</xmin></bndbox>"
                "<name> Stop  Sign </name>"
            ),
            "stop sign",
        ),
        (gtsdb_set, "mandatory"),
        (lambda: gtsdb_set() / "gt.txt", "33-38,40"),
        (
            lambda: gtsdb_set(
                "\ufefffile;l;t;r;b;class\r\n\r\nA.PPM; 10.0;20,0;49;59;38;\r\n;;;;;\r\n"
            ),
            "38",
        ),
        (coco_set, "stop sign"),
        (lambda: coco_set(file="C:\\photos\\a.jpg"), "3"),
        (yolo_set, "stop sign"),
        (
            lambda: yolo_set(
                "\ufeff\r\n1\t0.3 0.5  0.4 0.5\r\n", ("classes.txt", "x\r\nStop sign\r\n")
            ),
            "stop sign",
        ),
        (lambda: yolo_set().parents[1], "1"),
    ],
)
def test_every_format_gives_the_same_box(make, name):
    first, second = read_scenes(make()).of_class(name)
    np.testing.assert_allclose(first.boxes, [BOX])
    assert not first.difficult.any()
    assert second.objects == []


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: voc_set("<name>x</name>"), r"a\.xml.*xmin"),
        (lambda: voc_set("<name>"), r"a\.xml is not a VOC"),
        (
            lambda: voc_set(f"<name>x</name><bndbox>{CORNERS.replace('50', '5')}</bndbox>"),
            r"a\.xml.*impossible",
        ),
        (lambda: gtsdb_set("c.ppm;1;1;9;9;1"), r"line 1.*c\.ppm is missing"),
        (lambda: gtsdb_set("a.ppm;1;1;9;9;1\na.ppm;200;1;300;9;1"), r"line 2.*impossible"),
        (lambda: gtsdb_set("a.ppm;1;1;9"), "line 1 is not file;left"),
        (lambda: gtsdb_set("a.ppm;1,024;1;1,060;9;1"), "thousands or a decimal"),
        (lambda: coco_set(file="gone.jpg"), r"train\.json.*gone\.jpg is missing"),
        (lambda: coco_set(bbox=[1, 1, float("nan"), 5]), r"impossible.*a\.jpg"),
        (lambda: write("results.json", "[]"), "not COCO JSON"),
        (lambda: yolo_set("1 30 40 40 40"), r"a\.txt, line 1.*impossible"),
        (lambda: yolo_set("5 0.3 0.5 0.4 0.5"), "class 5"),
        (
            lambda: write("set/labels/train/c.txt", "0 .5 .5 .1 .1") and yolo_set(),
            r"c\.txt.*missing",
        ),
    ],
)
def test_a_fault_is_named_with_its_file(make, cause):
    with pytest.raises(InputError, match=cause):
        read_scenes(make())


@pytest.mark.parametrize(
    ("name", "text", "format"),
    [
        ("annotations.xml", "<annotations><image name='a.jpg'/></annotations>", "CVAT XML"),
        ("a.json", json.dumps({"shapes": [], "imagePath": "a.jpg"}), "LabelMe"),
        ("a.json", json.dumps([{"annotations": [{"coordinates": {}}]}]), "CreateML"),
        ("x.json", json.dumps([{"result": [{"type": "rectanglelabels"}]}]), "Label Studio"),
        ("x.json", json.dumps({"a.jpg": {"boxes": []}}), "unknown"),
        ("x.csv", "filename,width,height,class,xmin,ymin,xmax,ymax\n", "CSV"),
        ("x.csv", "a.jpg,10,20,50,60,sign\n", "CSV"),
        ("_annotations.txt", "a.jpg 10,20,50,60,0\n", "Keras"),
        ("a.txt", "Car" + " 0.0" * 14, "KITTI"),
    ],
)
def test_another_format_is_named(name, text, format):
    root = build(["a.jpg", (name, text)])
    for path in (root, root / name):
        with pytest.raises(InputError, match=f"{name} holds .*{format}.*export"):
            read_scenes(path)
