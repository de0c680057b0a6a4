import pytest

from bovw.detection import read_scenes
from tests.data.annotations.exports import FLAT
from tests.data.annotations.helpers import build, write


@pytest.mark.parametrize("given", ["", "images"])
def test_names_outside_the_set_are_not_its_own(given):
    write("classes.txt", "cat\n")
    write("data.yaml", "train: other\nnames: [dog]")
    assert read_scenes(build(FLAT) / given).classes == {"0": 0}


def test_each_folder_of_labels_has_its_own_names():
    names = [("x/classes.txt", "cat\ndog"), ("y/classes.txt", "dog\ncat")]
    data = read_scenes(build(["x/a.jpg", "x/a.txt", "y/b.jpg", "y/b.txt", *names]))
    assert [scene.objects[0].label for scene in data.scenes] == ["cat", "dog"]
