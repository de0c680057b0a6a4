import pytest

from bovw import InputError
from bovw.detection import read_scenes
from tests.data.annotations.exports import each
from tests.data.annotations.helpers import BOX, build, coco_set, voc_set, xml, yolo_set


def test_an_unknown_class_lists_the_known_ones():
    with pytest.raises(InputError, match="they have: stop sign"):
        read_scenes(voc_set()).of_class("cat")


@pytest.mark.parametrize("name", ["stop sign", "3"])
def test_a_class_keeps_its_id_however_it_is_named(name):
    assert read_scenes(coco_set()).class_id(name) == 3


def test_classes_that_are_numbered_apart_stay_apart():
    data = read_scenes(yolo_set("0 .3 .5 .4 .5\n1 .6 .5 .2 .2", ("data.yaml", "names: [A, a]")))
    assert [item.label for item in data.of_classes()[0].objects] == ["A", "a"]
    assert [item.label for item in data.of_classes(["a"])[0].objects] == ["a"]
    assert data.class_ids(["a", "A"]) == {"a": 1, "A": 0}


def test_the_summary_shows_a_stray_label_and_what_was_left_out():
    stray = ("c.xml", xml([BOX, [5, 5, 5, 9]], name="sing"))
    assert read_scenes(build([*each("{p}.jpg", "{p}.xml"), stray, "d.jpg"])).summary() == [
        "Read 3 scenes with 3 objects: sign 2, sing 1.",
        "Skipped 1 object with an empty box; left out 1 picture without an XML file.",
    ]
