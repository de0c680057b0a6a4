from pathlib import Path

from bovw.detection import read_scenes
from tests.data.annotations.exports import ROOTS, stems
from tests.data.annotations.helpers import ROW, build, write


def test_a_list_of_pictures_may_be_given():
    assert stems(build(ROOTS["yolo, cvat"]) / "val.txt") == "b"
    write("set/labels/val/b.txt", ROW * 2)
    assert len(read_scenes(Path("set/val.txt")).of_class("sign")[0].objects) == 2
