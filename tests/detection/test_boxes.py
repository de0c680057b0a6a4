import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask

from bovw.detection import Detections, suppress
from bovw.detection.boxes import covered, cut_out, iou
from bovw.detection.drawing import YELLOW
from bovw.support.errors import InputError
from tests.detection.helpers import SEEDS, random_boxes, xywh


@given(SEEDS)
def test_overlaps_match_pycocotools(seed):
    a, b = np.split(random_boxes(np.random.default_rng(seed), 12), 2)
    np.testing.assert_allclose(iou(a, b), mask.iou(xywh(a), xywh(b), [0] * 6))
    np.testing.assert_allclose(covered(a, b), mask.iou(xywh(b), xywh(a), [1] * 6).T)


@given(SEEDS, st.floats(0.05, 0.9), st.sampled_from([iou, covered]))
def test_a_box_is_dropped_exactly_when_a_better_kept_one_overlaps_it(seed, limit, overlap):
    rng = np.random.default_rng(seed)
    found = Detections(random_boxes(rng, 30), rng.random(30))
    kept = suppress(found, limit, by_own_area=overlap is covered)
    beaten = (overlap(found.boxes[kept], found.boxes) >= limit) & (
        found.scores[kept, None] > found.scores
    )
    assert set(kept) == set(np.flatnonzero(~beaten.any(axis=0)))


@pytest.mark.parametrize("side", [5, 10, 80])
def test_cutting_out_keeps_the_geometry(side):
    ramp = np.tile(np.arange(200, dtype=np.float32) + 0.5, (200, 1))
    patch = cut_out(ramp, np.array([50, 50, 50 + side, 50 + side]), (10, 10), 2)
    np.testing.assert_allclose(patch[5], 50 + (np.arange(-2, 12) + 0.5) * side / 10, atol=0.3)


def two_detections(source=None):
    boxes = np.array([[10.0, 30, 50, 70], [60, 30, 90, 70]])
    scores = np.array([0.9, 0.25])
    return Detections(boxes, scores, np.array([1, 0]), ["cat", "<dog>"], source=source)


def test_the_frame_has_a_row_for_each_detection_with_its_class_name():
    frame = two_detections().to_frame()
    assert list(frame) == ["class", "score", "left", "top", "right", "bottom"]
    assert frame.to_numpy().tolist() == [
        ["<dog>", 0.9, 10, 30, 50, 70],
        ["cat", 0.25, 60, 30, 90, 70],
    ]
    assert two_detections().above(1).to_frame().shape == (0, 6)


def test_chosen_detections_are_drawn_on_a_copy_of_their_picture():
    picture = np.zeros((80, 100, 3), np.uint8)
    drawn = two_detections(picture).above(0.5).draw()
    assert tuple(drawn[50, 10]) == YELLOW
    assert not drawn[50, 60].any()
    assert not picture.any()


def test_detections_without_a_picture_are_drawn_on_a_given_one():
    assert two_detections().draw(np.zeros((80, 100), np.uint8)).shape == (80, 100, 3)
    with pytest.raises(InputError, match="give draw their picture"):
        two_detections().draw()


def test_a_notebook_shows_the_drawing_and_the_table():
    html = two_detections(np.zeros((80, 100, 3), np.uint8))._repr_html_()
    assert html.startswith('<img src="data:image/jpeg')
    assert "&lt;dog&gt;" in html
    assert "<img" not in two_detections()._repr_html_()
