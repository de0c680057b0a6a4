import pytest

from bovw.detection import read_scenes
from tests.data.annotations.exports import each
from tests.data.annotations.helpers import build, coco


@pytest.mark.parametrize("subsets", [("Train", "Test"), ("default", "night")])
def test_cvats_subsets_may_repeat_file_names(subsets):
    files = each(
        "images/{s}/1.jpg", ("annotations/instances_{s}.json", coco("1.jpg")), splits=subsets
    )
    for subset in subsets:
        (scene,) = read_scenes(build(files) / f"annotations/instances_{subset}.json").scenes
        assert scene.path.parent.name == subset
