import pytest

from bovw.detection import read_scenes
from tests.data.annotations.helpers import CORNERS, voc_set


def test_zero_based_corners_and_difficult_objects():
    body = f"<name>x</name><difficult>1</difficult><bndbox>{CORNERS.replace('11', '0')}</bndbox>"
    scene = read_scenes(voc_set(body)).scenes[0]
    assert (scene.boxes.tolist(), scene.difficult.tolist()) == ([[0, 20, 50, 60]], [True])


@pytest.mark.parametrize(
    ("first", "second", "classes"), [("Dog", "dog", ["dog"]), ("A", "a", ["A", "a"])]
)
def test_voc_joins_spellings_but_not_letters(first, second, classes):
    body = "<name>{}</name><bndbox>" + CORNERS + "</bndbox>"
    data = read_scenes(voc_set(f"{body.format(first)}</object><object>{body.format(second)}"))
    assert list(data.classes) == classes
    assert {item.label for item in data.of_classes()[0].objects} == set(classes)
