from pathlib import Path

from bovw.data.annotations import Object, Scene
from bovw.detection import DetectorSettings
from bovw.detection.templates.plan import choose_plan


def test_a_shape_that_only_held_out_scenes_have_gets_no_template():
    wide, tall = (
        Scene(0, Path(), [Object("a", box)] * 30) for box in [(0, 0, 90, 30), (0, 0, 30, 90)]
    )
    ((columns, rows),) = choose_plan([wide], [tall], ["a"], DetectorSettings()).layout.shapes
    assert columns > rows
