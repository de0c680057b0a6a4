import json
from pathlib import Path

import numpy as np
import pytest

from bovw import InputError
from bovw.detection import read_scenes
from tests.data.annotated import BOX, write

CORNERS = "<xmin>11</xmin><ymin>21</ymin><xmax>50</xmax><ymax>60</ymax>"


def voc(body=f"<name>stop sign</name><bndbox>{CORNERS}</bndbox>", head=""):
    (
        write("JPEGImages/a.jpg"),
        write("JPEGImages/b.jpg"),
        write("Annotations/b.xml", "<annotation/>"),
    )
    write("Annotations/a.xml", f"\ufeff<annotation>{head}\r\n<object>{body}</object></annotation>")
    return write("ImageSets/Main/set.txt", "\ufeffa  1\r\n\r\nb -1\r\n")


def gtsdb(text="a.ppm;10;20;49;59;38"):
    write("set/a.jpg"), write("set/b.jpg"), write("set/38/crop.jpg")
    return write("set/gt.txt", text).parent


def coco(bbox=(10, 20, 40, 40), file="a.jpg"):
    write("train/a.jpg"), write("train/b.jpg")
    images = [{"id": 7, "file_name": file, "width": 0}, {"id": 8, "file_name": "b.jpg"}]
    annotations = [{"image_id": 7, "category_id": 3, "bbox": bbox}]
    data = {
        "images": images,
        "annotations": annotations,
        "categories": [{"id": 3, "name": "Stop Sign"}],
    }
    return write("annotations/train.json", "\ufeff" + json.dumps(data))


def yolo(text="1 0.3 0.5 0.4 0.5", names=("data.yaml", "names: [no, stop-sign]")):
    (
        write("set/images/train/a.png"),
        write("set/images/train/b.png"),
        write(f"set/{names[0]}", names[1]),
    )
    write("set/labels/train/a.txt", text)
    return Path("set/images/train")


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (voc, "Stop_Sign"),
        (lambda: voc().parents[2], "stop sign"),
        (lambda: voc(head="<size><width>0</width><height>7</height></size>"), "stop sign"),
        (
            lambda: voc(
                "<part><name>stop sign</name><bndbox><xmin>1</xmin></bndbox></part><difficult/>"
                "<bndbox><ymax> 60.0 </ymax><xmax>5e1</xmax><ymin>21</ymin><xmin>11</xmin></bndbox>"
                "<name> Stop  Sign </name>"
            ),
            "stop sign",
        ),
        (gtsdb, "mandatory"),
        (lambda: gtsdb() / "gt.txt", "33-38,40"),
        (
            lambda: gtsdb(
                "\ufefffile;l;t;r;b;class\r\n\r\nA.PPM; 10.0;20,0;49;59;38;\r\n;;;;;\r\n"
            ),
            "38",
        ),
        (coco, "stop sign"),
        (lambda: coco(file="C:\\photos\\a.jpg"), "3"),
        (yolo, "stop sign"),
        (
            lambda: yolo(
                "\ufeff\r\n1\t0.3 0.5  0.4 0.5\r\n", ("classes.txt", "x\r\nStop sign\r\n")
            ),
            "stop sign",
        ),
        (lambda: yolo().parents[1], "1"),
    ],
)
def test_every_format_gives_the_same_box(make, name):
    first, second = read_scenes(make()).of_class(name)
    np.testing.assert_allclose(first.boxes, [BOX])
    assert not first.difficult.any()
    assert second.objects == []


def test_zero_based_corners_and_difficult_objects():
    body = f"<name>x</name><difficult>1</difficult><bndbox>{CORNERS.replace('11', '0')}</bndbox>"
    scene = read_scenes(voc(body)).scenes[0]
    assert (scene.boxes.tolist(), scene.difficult.tolist()) == ([[0, 20, 50, 60]], [True])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: voc("<name>x</name>"), r"a\.xml.*xmin"),
        (lambda: voc("<name>"), r"a\.xml is not a VOC"),
        (
            lambda: voc(f"<name>x</name><bndbox>{CORNERS.replace('50', '5')}</bndbox>"),
            r"a\.xml.*impossible",
        ),
        (lambda: gtsdb("c.ppm;1;1;9;9;1"), r"line 1.*c\.ppm is missing"),
        (lambda: gtsdb("a.ppm;1;1;9;9;1\na.ppm;200;1;300;9;1"), r"line 2.*impossible"),
        (lambda: gtsdb("a.ppm;1;1;9"), "line 1 is not file;left"),
        (lambda: gtsdb("a.ppm;1,024;1;1,060;9;1"), "thousands or a decimal"),
        (lambda: coco(file="gone.jpg"), r"train\.json.*gone\.jpg is missing"),
        (lambda: coco(bbox=[1, 1, float("nan"), 5]), r"impossible.*a\.jpg"),
        (lambda: write("results.json", "[]"), "not COCO JSON"),
        (lambda: yolo("1 30 40 40 40"), r"a\.txt, line 1.*impossible"),
        (lambda: yolo("5 0.3 0.5 0.4 0.5"), "class 5"),
        (lambda: write("set/labels/train/c.txt", "0 .5 .5 .1 .1") and yolo(), r"c\.txt.*missing"),
    ],
)
def test_a_fault_is_named_with_its_file(make, cause):
    with pytest.raises(InputError, match=cause):
        read_scenes(make())


def test_an_unknown_class_lists_the_known_ones():
    with pytest.raises(InputError, match="they have: stop sign"):
        read_scenes(voc()).of_class("cat")


@pytest.mark.parametrize("name", ["stop sign", "3"])
def test_a_class_keeps_its_id_however_it_is_named(name):
    assert read_scenes(coco()).class_id(name) == 3


def test_classes_that_are_numbered_apart_stay_apart():
    data = read_scenes(yolo("0 .3 .5 .4 .5\n1 .6 .5 .2 .2", ("data.yaml", "names: [A, a]")))
    assert [item.label for item in data.of_classes()[0].objects] == ["A", "a"]
    assert [item.label for item in data.of_classes(["a"])[0].objects] == ["a"]
    assert data.class_ids(["a", "A"]) == {"a": 1, "A": 0}


@pytest.mark.parametrize(
    ("first", "second", "classes"), [("Dog", "dog", ["dog"]), ("A", "a", ["A", "a"])]
)
def test_voc_joins_spellings_but_not_letters(first, second, classes):
    body = "<name>{}</name><bndbox>" + CORNERS + "</bndbox>"
    data = read_scenes(voc(f"{body.format(first)}</object><object>{body.format(second)}"))
    assert list(data.classes) == classes
    assert {item.label for item in data.of_classes()[0].objects} == set(classes)


@pytest.mark.parametrize(
    ("others", "extra", "is_crowd"),
    [(0, {}, False), (1, {"attributes": {"occluded": False}}, False), (1, {}, True)],
)
def test_a_run_length_mask_from_cvat_is_no_crowd(others, extra, is_crowd):
    path = coco()
    data = json.loads(path.read_text("utf-8-sig"))
    (plain,) = data["annotations"]
    mask = plain | {"iscrowd": 1, "segmentation": {"counts": [], "size": [80, 100]}} | extra
    path.write_text(json.dumps(data | {"annotations": [mask] + [plain] * others}))
    assert read_scenes(path).scenes[0].objects[0].crowd == is_crowd


def test_a_bbox_with_an_angle_is_named():
    with pytest.raises(InputError, match=r"bbox .* has 5 numbers"):
        read_scenes(coco(bbox=(10, 20, 40, 40, 0.5)))


@pytest.mark.parametrize("layout", ["set/{split}/{role}", "set/{role}/{split}"])
@pytest.mark.parametrize("given", ["set", "set/data.yaml"])
def test_a_test_folder_that_the_yaml_omits_is_found(layout, given):
    for split in ("train", "valid", "test"):
        write(layout.format(split=split, role="images") + f"/{split}1.png")
        write(layout.format(split=split, role="labels") + f"/{split}1.txt", "0 .3 .5 .4 .5")
    train, valid = (layout.format(split=s, role="images")[4:] for s in ("train", "valid"))
    write("set/data.yaml", f"train: ../{train}\nval: ../{valid}\nnames: [sign]")
    (scene,) = read_scenes(given, purpose="test").scenes
    assert (scene.path.stem, len(scene.objects)) == ("test1", 1)


@pytest.mark.parametrize(
    "described", ["train: images\nval: images/val", "train: train.txt\nval: val.txt"]
)
def test_test_scenes_inside_the_training_split_are_left_out(described):
    for split in ("train", "val", "test"):
        write(f"set/images/{split}/{split}1.png")
        write(f"set/labels/{split}/{split}1.txt", "0 .3 .5 .4 .5")
    write("set/train.txt", "images/train/train1.png\nimages/test/test1.png")
    write("set/val.txt", "images/val/val1.png")
    path = write("set/data.yaml", f"{described}\nnames: [sign]")
    assert "test1" not in [scene.path.stem for scene in read_scenes(path, purpose="train").scenes]
    assert [scene.path.stem for scene in read_scenes(path, purpose="test").scenes] == ["test1"]
