from pathlib import Path

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("torch")

from bovw.data.annotations import Object, Scene
from bovw.detection import YoloSettings, read_scenes
from bovw.detection.mirroring import find_mirror_pairs
from bovw.detection.yolo.batches import Batches
from bovw.detection.yolo.loss import NO_CLASS
from bovw.support.errors import InputError
from tests.detection.helpers import MIRROR_PAIRS, WEDGES

pytest_plugins = ["tests.detection.fixtures"]


def test_augmented_boxes_stay_on_their_objects():
    image = np.zeros((90, 160, 3), np.uint8)
    image[20:70, 5:60] = (255, 0, 0)
    Image.fromarray(image).save("a.png")
    scene = Scene("a", Path("a.png"), [Object("red", (5, 20, 60, 70))])
    squares, truths = Batches([scene], ["red"], YoloSettings(size=128, batch=24).checked())[0]
    for square, truth in zip(squares.astype(int), truths, strict=True):
        ys, xs = np.nonzero(square[..., 0] - square[..., 1] > 60)
        seen = [xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]
        np.testing.assert_allclose(truth.boxes[0] * 128, seen, atol=1.1)
    assert {truth.boxes[0, 0] < 0.4 for truth in truths} == {True, False}


def test_a_class_with_only_difficult_objects_is_no_target(tents):
    scene = Scene("a", tents / "test/001.png", [Object("bus", (5, 5, 99, 99), difficult=True)])
    _, truths = Batches([scene], ["cart"], YoloSettings(size=64, augment=False).checked())[0]
    assert truths[0].classes.tolist() == [NO_CLASS]


def test_a_bad_picture_in_a_worker_gives_a_plain_error():
    Path("a.png").write_bytes(b"no picture")
    batches = Batches([Scene("a", Path("a.png"))], [], YoloSettings(size=64).checked())
    with pytest.raises(InputError, match=r"^[^\n]*a\.png[^\n]*$"):
        next(batches.prepared(range(2), workers=1))


@pytest.mark.parametrize("names", [None, ["port"]])
def test_a_network_sees_no_paired_class_mirrored(names, wedges):
    scenes = read_scenes(wedges).of_classes(names)
    mirror_pairs = find_mirror_pairs(scenes, 2, as_one_class=False)
    for kind, scene in enumerate(scenes[:4]):
        auto, unmirrored = (
            Batches([scene], WEDGES, YoloSettings(size=64, mirror=mirror).checked(), mirror_pairs)[
                0
            ][0]
            for mirror in ("auto", "none")
        )
        assert np.array_equal(auto, unmirrored) == (WEDGES[kind] in MIRROR_PAIRS[0])
