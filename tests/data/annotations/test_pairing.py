import pytest

from bovw.detection import read_scenes
from tests.data.annotations.helpers import build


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
