import pytest

from bovw import InputError
from bovw.detection import read_scenes
from tests.data.annotations.exports import FLAT, ROOTS, VOC, YAML, YOLO, stems
from tests.data.annotations.helpers import build, write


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


def test_a_split_of_a_set_without_splits_is_refused():
    with pytest.raises(InputError, match="has no splits"):
        read_scenes(build(FLAT), split="test")
