"""Data sets as tools export them. Pictures a, b and c are for training, validation and test."""

import json
from pathlib import Path

import numpy as np
import pytest

from bovw import InputError
from bovw.detection import read_scenes
from tests.conftest import real_data
from tests.data.annotated import BOX, ROW, build, coco, write, xml

NAMES = "names: [sign]\n"
CLASSES = ("classes.txt", "sign\n")


def each(*patterns, splits=("train", "val", "test")):
    """Entries for each split, with {s} for its name and {p} for its picture's stem."""

    def filled(text, split, stem):
        return text.replace("{s}", split).replace("{p}", stem)

    return [
        filled(entry, *own) if isinstance(entry, str) else tuple(filled(e, *own) for e in entry)
        for own in zip(splits, "abc", strict=False)
        for entry in patterns
    ]


VOC = each("JPEGImages/{p}.jpg", "Annotations/{p}.xml", "SegmentationClass/{p}.png")
YOLO = each("images/{s}/{p}.jpg", "labels/{s}/{p}.txt")
FLAT = each("images/{p}.jpg", "labels/{p}.txt")
ROBOFLOW = ("train", "valid", "test")
YAML = "train: images/train\nval: images/val\ntest: images/test\n" + NAMES
LISTS = "train: train.txt\nval: val.txt\ntest: test.txt\n" + NAMES

ROOTS = {
    "voc": [
        *VOC,
        *each(("ImageSets/Main/{s}.txt", "{p}\n"), ("ImageSets/Main/sign_{s}.txt", "{p}  1\n")),
        *each(("ImageSets/Segmentation/{s}.txt", "a\n")),
    ],
    "voc, nested": each(
        "kit/VOC/JPEGImages/x/{p}.jpg",
        "kit/VOC/Annotations/x/{p}.xml",
        ("kit/VOC/ImageSets/Main/{s}.txt", "x/{p}\n"),
    ),
    "voc, paddle": [*VOC, *each(("{s}.txt", "./JPEGImages/{p}.jpg ./Annotations/{p}.xml\n"))],
    "voc, roboflow": each("{s}/{p}.jpg", "{s}/{p}.xml", splits=ROBOFLOW),
    "voc, twin trees": each("photos/{s}/{p}.jpg", "boxes/{s}/{p}.xml"),
    "voc, only the XML sorted": each("images/{p}.jpg", "annotations/{s}/{p}.xml"),
    "yolo": [*YOLO, ("any.yml", YAML), "runs/plot.jpg", ("runs/args.yaml", "val: true\n")],
    "yolo, old line ends": [*YOLO, ("x.yaml", YAML.replace("\n", "\r"))],
    "yolo, own folders": [*each("images/{s}/{p}.jpg", "boxes/{s}/{p}.txt"), ("x.yaml", YAML)],
    "yolo, no yaml": [*YOLO, CLASSES],
    "yolo, stale path": [*YOLO, ("x.yaml", "path: ../datasets/signs\n" + YAML)],
    "yolo, another machine": [*YOLO, ("x.yaml", YAML.replace(" images", r" C:\me\images"))],
    "yolo, lists in the yaml": [*YOLO, ("x.yaml", YAML.replace("images/train", "[images/train]"))],
    "yolo, lists": [*FLAT, ("x.yaml", LISTS), *each(("{s}.txt", "./images/{p}.jpg\n"))],
    "yolo, autosplit": [*FLAT, CLASSES, *each(("autosplit_{s}.txt", "./images/{p}.jpg\n"))],
    "yolo, own names": [*each("{s}_images/{p}.jpg", "{s}_labels/{p}.txt"), ("x.names", "sign")],
    "yolo, roboflow": [
        *each("{s}/images/{p}.jpg", "{s}/labels/{p}.txt", splits=ROBOFLOW),
        (
            "data.yaml",
            "train: ../train/images\nval: ../valid/images\ntest: ../test/images\n" + NAMES,
        ),
        ("README.roboflow.txt", "This dataset was exported"),
    ],
    "yolo, roboflow darknet": each("{s}/{p}.jpg", "{s}/{p}.txt", ("{s}/_darknet.labels", "sign")),
    "yolo, cvat": [
        *YOLO,
        ("data.yaml", "path: .\n" + LISTS),
        *each(("{s}.txt", "data/images/{s}/{p}.jpg\n")),
    ],
    "yolo 1.1, cvat": [
        *each("obj_{s}_data/{p}.jpg", "obj_{s}_data/{p}.txt"),
        *each(("{s}.txt", "data/obj_{s}_data/{p}.jpg\n")),
        ("obj.names", "sign\n"),
        ("obj.data", "names = data/obj.names\n" + "".join(each("{s} = data/{s}.txt\n"))),
    ],
    "coco": each(
        "{s}2017/{p}.jpg",
        ("annotations/instances_{s}2017.json", coco("{p}.jpg")),
        ("annotations/person_keypoints_{s}2017.json", coco("{p}.jpg", boxes=[[1, 1, 5, 5]])),
        ("annotations/captions_{s}2017.json", '{"images": [], "annotations": [{"caption": ""}]}'),
    ),
    "coco, roboflow": each("{s}/{p}.jpg", ("{s}/_annotations.coco.json", coco("{p}.jpg"))),
    "coco, one folder": each("images/{p}.jpg", ("signs_{s}.json", coco("{p}.jpg"))),
    "coco, divided folder": each("train/{p}.jpg", ("annotations/{s}.json", coco("{p}.jpg"))),
    "coco, one file": [
        *each("{s}/{p}.jpg"),
        ("all.json", coco("train/a.jpg", "val/b.jpg", "test/c.jpg")),
    ],
}


def stems(path, **choice):
    return "".join(scene.path.stem for scene in read_scenes(path, **choice).scenes)


@pytest.mark.parametrize("layout", ROOTS)
def test_a_root_gives_one_split(layout):
    root = build(ROOTS[layout])
    for path in [root, *root.glob("*.y*ml"), *root.glob("*.data"), root.absolute()]:
        for choice, stem in [({"purpose": "train"}, "a"), ({"purpose": "test"}, "c")]:
            data = read_scenes(path, **choice)
            (scene,) = data.of_class("sign")
            assert scene.path.stem == stem
            np.testing.assert_allclose(scene.boxes, [BOX])
            assert data.splits[data.split] == choice["purpose"]
            assert data.split in data.summary()[0]
        assert stems(path, split="val", purpose="train") == "b"
        with pytest.raises(InputError, match=r"has the splits .*pass split="):
            read_scenes(path)


@pytest.mark.parametrize("layout", ROOTS)
def test_the_files_of_every_split_are_known(layout):
    root = build([*ROOTS[layout], ("found.txt", "a 0.5 11 21 50 60\n")])
    write(root / "found.json", '[{"image_id": 0, "score": 1, "bbox": [1, 1, 2, 2]}]')
    other = ("found", "README", "args")
    texts = [p for p in root.rglob("*.*") if p.suffix not in (".jpg", ".png")]
    files = {file.resolve() for file in read_scenes(root, purpose="train").files}
    pictures = {file for file in files if file.suffix in (".jpg", ".png")}
    assert files - pictures == {p.resolve() for p in texts if not p.name.startswith(other)}
    assert read_scenes(root, purpose="test").scenes[0].path.resolve() in pictures


@pytest.mark.parametrize(
    ("sets", "trained", "tested"),
    [
        ({"train": "a", "val": "b", "trainval": "ab", "test": "c"}, "ab", "c"),
        ({"train": "a", "val": "b", "trainval": "ab"}, "a", "b"),
        ({"train": "a", "val": "b", "trainval": "ab", "test": "d"}, "a", "b"),
        ({"val": "b", "trainval": "ab"}, "a", "b"),
        ({"default": "abc"}, "abc", "abc"),
    ],
)
def test_validation_scenes_serve_one_purpose(sets, trained, tested):
    lists = [(f"ImageSets/Main/{name}.txt", "\n".join(ids)) for name, ids in sets.items()]
    root = build([*VOC, *lists, "JPEGImages/d.jpg"])
    assert (stems(root, purpose="train"), stems(root, purpose="test")) == (trained, tested)


@pytest.mark.parametrize(
    "files",
    [
        [*YOLO[:5], ("x.yaml", YAML)],
        [*YOLO[:4], ("x.yaml", YAML)],
        [*YOLO[:4], ("x.yaml", YAML.replace("images/test", "# none"))],
        [
            *ROOTS["coco"][:9],
            ("annotations/image_info_test2017.json", '{"images": [], "categories": []}'),
        ],
    ],
)
def test_a_test_split_without_annotations_gives_way(files):
    assert stems(build(files), purpose="test") == "b"


def test_a_split_never_borrows_the_labels_of_another():
    files = [*each("images/{s}/1.jpg"), "labels/train/1.txt", "labels/val/1.txt", ("x.yaml", YAML)]
    assert read_scenes(build(files), purpose="test").split == "val"


def test_a_yaml_may_lie_elsewhere():
    build(YOLO, "datasets/signs")
    assert stems(write("configs/x.yaml", "path: ../datasets/signs\n" + YAML), split="test") == "c"


def test_roboflows_paths_mean_the_folders_beside_the_yaml():
    build(["train/images/z.jpg", "train/labels/z.txt"], ".")
    assert stems(build(ROOTS["yolo, roboflow"]), purpose="train") == "a"


@pytest.mark.parametrize("subsets", [("Train", "Test"), ("default", "night")])
def test_cvats_subsets_may_repeat_file_names(subsets):
    files = each(
        "images/{s}/1.jpg", ("annotations/instances_{s}.json", coco("1.jpg")), splits=subsets
    )
    for subset in subsets:
        (scene,) = read_scenes(build(files) / f"annotations/instances_{subset}.json").scenes
        assert scene.path.parent.name == subset


@pytest.mark.parametrize(
    ("files", "given"),
    [
        (["images/a.jpg", ("result.json", coco("images/1/a.jpg"))], ""),
        (["images/a.jpg", ("result.json", coco("/data/upload/7/a.jpg"))], ""),
        (["pics/a b.png", ("x/y/coco.json", coco("http://host/photos/a%20b.jpg"))], ""),
        (["pics/a b.png", ("x/coco.json", coco("http://host/photos/a%20b.jpg"))], ""),
        (["images/a.jpg", "labels/a.txt", CLASSES, ("notes.json", '{"categories": []}')], ""),
        (["Images/a.JPG", "Labels/a.txt", ("Labels/classes.txt", "sign")], "Images"),
        (["pictures/a.jpg", "boxes/a.txt", ("boxes/classes.txt", "sign")], ""),
        (["day/images/a.jpg", "day/labels/a.txt", ("x.yaml", "val: day/images\n" + NAMES)], "day"),
        (["obj_train_data/a.jpg", "obj_train_data/a.txt", ("obj.names", "sign")], "obj_train_data"),
        (["images/a.jpg", "labels/a.txt", CLASSES, ("x.yaml", "nc: 1")], "x.yaml"),
        (["images/a.jpg", "Annotations/a.xml", ("project.xml", "<project/>")], ""),
        (["a.jpg", ("a.jpg.xml", xml())], ""),
        (["a.jpg", ("1.xml", xml(head="<filename>a.jpg</filename>"))], ""),
        (["a.jpg", "a.png", ("a.xml", xml(head="<filename>a.png</filename>"))], ""),
        (["train/a.jpg", "train/a.xml"], ""),
    ],
)
def test_files_and_folders_may_have_any_name(files, given):
    (scene,) = read_scenes(build(files) / given, purpose="test").of_class("sign")
    np.testing.assert_allclose(scene.boxes, [BOX])


@pytest.mark.parametrize(
    "files",
    [
        ["x.jpg", "x.xml", "a/x.jpg", "a/x.xml"],
        ["JPEGImages/x.jpg", "JPEGImages/a/x.jpg", "Annotations/x.xml", "Annotations/a/x.xml"],
        ["images/x.jpg", "images/a/x.jpg", "labels/x.txt", "labels/a/x.txt"],
        ["x.jpg", "a/x.jpg"],
    ],
)
def test_pictures_of_one_name_stay_apart(files):
    data = read_scenes(build(files))
    assert sorted(scene.id for scene in data.scenes) == ["a/x", "x"]
    assert {len(scene.objects) for scene in data.scenes} == {int(data.classes is not None)}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (["cam1/1.jpg", ("x.json", coco("cam1/1.jpg", "cam2/1.jpg"))], "cam2/1.jpg is missing"),
        (["cam1/1.jpg", ("x.json", coco("cam2/1.jpg"))], "cam2/1.jpg is missing"),
        (["day/1.jpg", "night/2.jpg", ("x.json", coco("night/1.jpg"))], "night/1.jpg is missing"),
        (["a/c/1.jpg", "b/c/2.jpg", ("x.json", coco("b/c/1.jpg"))], "b/c/1.jpg is missing"),
        (["a/1.jpg", "b/1.jpg", ("x.json", coco("1.jpg"))], "could be any of"),
        (["a/1.jpg", ("x.json", coco("1.jpg", "a/1.jpg"))], "both the file"),
        (["images/train/1.jpg", *each(("{s}.json", coco("1.jpg")))], "1.jpg is missing"),
        (["train/1.jpg", *each(("{s}/x.json", coco("1.jpg")))], "1.jpg is missing"),
        (["cam1/1.jpg", "cam2/1.xml"], r"1\.xml: its picture is missing"),
        (["images/a/1.jpg", "labels/a/1.txt", "labels/b/1.txt"], r"1\.txt: its picture is missing"),
        (["img.jpg", "img.2.xml"], r"img\.2\.xml: its picture is missing"),
        (["a.xml"], "no pictures; give"),
        (["a.jpg", ("a.xml", "")], "not a VOC annotation"),
        (["a.jpg", ("x.json", "")], "not COCO JSON"),
        (["a.jpg", ("x.json", coco("a.jpg")[:50])], "not COCO JSON"),
        (["a.jpg", ("1.json", coco("a.jpg")), ("2.json", coco("a.jpg"))], "2.json; give one"),
        ([*YOLO, ("1.yaml", YAML), ("2.yaml", YAML.replace("sign", "car"))], "2.yaml; give one"),
        ([*FLAT, CLASSES, ("x.yaml", "names: [car]")], "name the classes differently"),
        ([*FLAT, ("x.yaml", "nc: 2\n" + NAMES)], "nc is 2, but there are 1"),
        (YOLO[:2] + FLAT[2:], "no test split"),
        (each("{p}/1.jpg", "{p}/1.xml", ("{p}/ImageSets/Main/test.txt", "1")), "several data sets"),
    ],
)
def test_what_is_missing_or_ambiguous_is_refused(files, cause):
    with pytest.raises(InputError, match=cause):
        read_scenes(build(files), purpose="test")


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


def test_a_folder_of_pictures_points_to_its_annotations():
    pictures = build(ROOTS["coco"]) / "val2017"
    assert read_scenes(pictures, purpose="test").classes is None
    with pytest.raises(InputError, match=r"give .*set\.$"):
        read_scenes(pictures, purpose="train")


def test_a_split_of_a_set_without_splits_is_refused():
    with pytest.raises(InputError, match="has no splits"):
        read_scenes(build(FLAT), split="test")


@pytest.mark.parametrize("given", ["", "images"])
def test_names_outside_the_set_are_not_its_own(given):
    write("classes.txt", "cat\n"), write("data.yaml", "train: other\nnames: [dog]")
    assert read_scenes(build(FLAT) / given).classes == {"0": 0}


def test_each_folder_of_labels_has_its_own_names():
    names = [("x/classes.txt", "cat\ndog"), ("y/classes.txt", "dog\ncat")]
    data = read_scenes(build(["x/a.jpg", "x/a.txt", "y/b.jpg", "y/b.txt", *names]))
    assert [scene.objects[0].label for scene in data.scenes] == ["cat", "dog"]


def test_a_yaml_may_have_only_a_number_of_classes():
    root = build([*YOLO, ("x.yaml", YAML.replace(NAMES, "nc: 2"))])
    assert read_scenes(root, "val").classes == {"0": 0, "1": 1}


def test_the_summary_shows_a_stray_label_and_what_was_left_out():
    stray = ("c.xml", xml([BOX, [5, 5, 5, 9]], name="sing"))
    assert read_scenes(build([*each("{p}.jpg", "{p}.xml"), stray, "d.jpg"])).summary() == [
        "Read 3 scenes with 3 objects: sign 2, sing 1.",
        "Skipped 1 object with an empty box; left out 1 picture without an XML file.",
    ]


def test_a_list_of_pictures_may_be_given():
    assert stems(build(ROOTS["yolo, cvat"]) / "val.txt") == "b"
    write("set/labels/val/b.txt", ROW * 2)
    assert len(read_scenes(Path("set/val.txt")).of_class("sign")[0].objects) == 2


@pytest.mark.parametrize(
    ("name", "sizes"), [("VOC2007", (700, 500)), ("gtsdb", (100, 60)), ("chess", (202, 29))]
)
def test_real_roots(name, sizes):
    train, test = (read_scenes(real_data(name), purpose=p) for p in ("train", "test"))
    assert (len(train.scenes), len(test.scenes)) == sizes
    assert "pieces" not in train.classes
    assert train.mirror_images.get("39") == ("38" if name == "gtsdb" else None)


@pytest.mark.parametrize(
    "files",
    [
        ["a.jpg", ("a.txt", "2" + ROW[1:]), ("classes.txt", "cat\n\nsign\ndog\n")],
        ["yoga_classes.jpg", "yoga_classes.txt", CLASSES],
        ["gt.jpg", "gt.txt", CLASSES],
        ["images/a.jpg", ("result.json", coco("/data/local-files/?d=a.jpg"))],
        ["images/a b.jpg", ("result.json", coco("https://example.com/a%20b.jpg?key=1/2.3"))],
    ],
)
def test_odd_names_keep_their_meaning(files):
    assert read_scenes(build(files)).summary() == ["Read 1 scene with 1 object: sign 1."]


@pytest.mark.parametrize(
    ("file", "text"), [("all.txt", "x/a.jpg 1 10 10 20 20"), ("a.json", '[{"x": 1, "w": 3}]')]
)
def test_annotations_of_an_unknown_form_are_pointed_out(file, text):
    with pytest.raises(InputError, match=f"{file} is no COCO, VOC or YOLO file"):
        read_scenes(build(["a.jpg", (file, text)]), purpose="train")
