import numpy as np
import pytest

from bovw.detection import read_scenes
from tests.data.annotations.helpers import BOX, build


@pytest.mark.parametrize(
    "row",
    [
        "0 .1 .25 .5 .25 .3 .75",
        "0 .1 .25 .5 .25 .5 .75 .1 .75",
        "0 .3 .5 .4 .5 17",
        "0 .3 .5 .4 .5 .9 .9 2 0 0 0",
    ],
)
def test_polygons_tracks_and_poses_give_their_box(row):
    np.testing.assert_allclose(read_scenes(build(["a.jpg", ("a.txt", row)])).scenes[0].boxes, [BOX])
