import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scipy.signal import correlate

from bovw.data.annotations import Object, Scene
from bovw.detection import Detections, Evaluation, suppress
from bovw.detection.boxes import covered, cut_out, iou
from bovw.detection.windows.correlation import response
from bovw.detection.windows.negatives import is_clear
from bovw.support.errors import InputError

SEEDS = st.integers(0, 999)


def random_boxes(rng, count):
    corners = rng.integers(0, 60, (count, 2))
    return np.hstack([corners, corners + rng.integers(5, 40, (count, 2))]).astype(float)


def xywh(boxes):
    return np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])


def scene(boxes, difficult=(), crowds=()):
    return Scene(
        "s",
        Path("s"),
        [
            Object("a", tuple(b), i in (*difficult, *crowds), i in crowds)
            for i, b in enumerate(boxes)
        ],
    )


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


@given(SEEDS, st.integers(0, 2))
def test_ap_matches_pycocotools(seed, n_crowds):
    rng, scenes, detections = np.random.default_rng(seed), [], []
    truth, results = [], []
    for number in range(7):  # one object a scene: where objects overlap, COCO matches differently
        box = random_boxes(rng, 1)
        guesses = np.vstack([box + rng.normal(0, 1, (2, 4)).clip(-2, 2), random_boxes(rng, 4)])
        found = Detections(guesses, rng.random(6)).take(slice(rng.integers(4), None))
        boxes = np.vstack([box, random_boxes(rng, n_crowds) + np.array([0, 0, 20, 20])])
        scenes.append(scene(boxes, crowds=range(1, 3)))
        detections.append(found)
        facts = {"image_id": number, "category_id": 1}
        truth += [
            {"id": 3 * number + n + 1, "bbox": list(b), "area": 1, "iscrowd": int(n > 0), **facts}
            for n, b in enumerate(xywh(boxes))
        ]
        results += [
            {"bbox": list(b), "score": s, **facts}
            for b, s in zip(xywh(found.boxes), found.scores, strict=True)
        ]
    coco = COCO()
    coco.dataset = {
        "images": [{"id": n} for n in range(7)],
        "annotations": truth,
        "categories": [{"id": 1}],
        "info": {},
    }
    coco.createIndex()
    reference = COCOeval(coco, coco.loadRes(results), "bbox")
    reference.params.iouThrs = np.array([0.5])
    reference.evaluate()
    reference.accumulate()
    expected, ours = (
        reference.eval["precision"][0, :, 0, 0, -1].mean(),
        Evaluation(scenes, detections),
    )
    assert ours.sampled_ap(101) == pytest.approx(expected)
    assert ours.ap == pytest.approx(expected, abs=0.011)


def test_the_pascal_rules():
    a, b, missed, hard = ([x, 0, x + 10, 10] for x in (0, 20, 40, 60))
    found = Detections(np.array([a, hard, a, hard, b], float), np.array([5, 4, 3, 2, 1]))
    result = Evaluation([scene([a, b, missed, hard], difficult=[3])], [found])
    assert result.ap == pytest.approx((1 + 2 / 3) / 3)
    assert result.sampled_ap() == pytest.approx((4 + 3 * 2 / 3) / 11)
    assert result.counts(2) == (1, 1)
    assert result.dice(2) == pytest.approx(2 * 100 / (100 + 300))


def test_an_overlap_of_exactly_half_is_a_hit():
    found = Detections(np.array([[0.0, 0, 10, 5]]), np.ones(1))
    assert Evaluation([scene([[0, 0, 10, 10]])], [found]).ap == 1


def test_a_window_inside_a_crowd_is_no_negative():
    windows = np.array([[10.0, 10, 20, 20], [200, 10, 210, 20]])
    assert is_clear(windows, scene([[0, 0, 100, 100]], crowds=[0])).tolist() == [False, True]


def test_a_car_is_not_scored_as_a_person():
    boxes = np.array([[0.0, 0, 10, 10], [20, 0, 30, 10], [20, 0, 30, 10]])
    found = Detections(boxes, np.array([3, 2, 1]), np.array([0, 1, 0]), ["car", "Person", "bus"])
    person, car = Object("person", tuple(boxes[0])), Object("car", tuple(boxes[1]))

    def judged(*objects):
        return Evaluation(
            [Scene("s", Path("s"), list(objects))], [pickle.loads(pickle.dumps(found))]
        )

    assert (judged(person).ap, judged(person).counts(0)) == (0, (0, 1))
    assert (judged(car).ap, judged(car).counts(0)) == (0.5, (1, 1))
    assert (judged(person, car).ap, judged(person, car).counts(0)) == (0.25, (1, 2))
    with pytest.raises(InputError, match="The scenes show dog"):
        judged(car._replace(label="dog")).counts(0)


@given(SEEDS)
def test_dice_counts_pixels(seed):
    layers = np.split(random_boxes(np.random.default_rng(seed), 8), 2)
    true, detected = pixels = np.zeros((2, 100, 100), bool)
    for canvas, boxes in zip(pixels, layers, strict=True):
        for left, top, right, bottom in boxes.astype(int):
            canvas[top:bottom, left:right] = True
    result = Evaluation([scene(layers[0])], [Detections(layers[1], np.ones(4))])
    assert result.dice(0) == pytest.approx(2 * (true & detected).sum() / pixels.sum())


@given(SEEDS, st.integers(1, 6), st.integers(1, 9))
def test_the_scanner_is_a_correlation(seed, rows, columns):
    rng = np.random.default_rng(seed)
    features, weights = (rng.random(s, np.float32) for s in [(7, 11, 32), (rows, columns, 32)])
    expected = correlate(features, weights, "valid")[..., 0]
    np.testing.assert_allclose(response(features, weights), expected, rtol=1e-4)


@pytest.mark.parametrize("side", [5, 10, 80])
def test_cutting_out_keeps_the_geometry(side):
    ramp = np.tile(np.arange(200, dtype=np.float32) + 0.5, (200, 1))
    patch = cut_out(ramp, np.array([50, 50, 50 + side, 50 + side]), (10, 10), 2)
    np.testing.assert_allclose(patch[5], 50 + (np.arange(-2, 12) + 0.5) * side / 10, atol=0.3)
