import pytest

from bovw.detection import read_scenes
from tests.data.annotations.exports import YAML, each
from tests.data.annotations.helpers import build, write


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


def test_a_split_never_borrows_the_labels_of_another():
    files = [*each("images/{s}/1.jpg"), "labels/train/1.txt", "labels/val/1.txt", ("x.yaml", YAML)]
    assert read_scenes(build(files), purpose="test").split == "val"
