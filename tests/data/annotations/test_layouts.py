import numpy as np
import pytest

from bovw import InputError
from bovw.detection import read_scenes
from tests.conftest import real_data
from tests.data.annotations.exports import CLASSES, FLAT, NAMES, ROOTS, YAML, YOLO, each, stems
from tests.data.annotations.helpers import BOX, ROW, build, coco, write, xml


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


def test_a_folder_of_pictures_points_to_its_annotations():
    pictures = build(ROOTS["coco"]) / "val2017"
    assert read_scenes(pictures, purpose="test").classes is None
    with pytest.raises(InputError, match=r"give .*set\.$"):
        read_scenes(pictures, purpose="train")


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
