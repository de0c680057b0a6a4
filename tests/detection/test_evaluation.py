import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from bovw.data.annotations import Object, Scene
from bovw.detection import Detections, Evaluation
from bovw.detection.drawing import BLUE, GREEN, RED
from bovw.support.errors import InputError
from tests.detection.helpers import RANDOM_NAMES, SEEDS, random_boxes, random_case, scene_of, xywh


@given(SEEDS, st.integers(0, 2))
def test_ap_matches_pycocotools(seed, n_crowds):
    rng, scenes, detections = np.random.default_rng(seed), [], []
    truth, results = [], []
    for number in range(7):  # one object a scene: where objects overlap, COCO matches differently
        box = random_boxes(rng, 1)
        guesses = np.vstack([box + rng.normal(0, 1, (2, 4)).clip(-2, 2), random_boxes(rng, 4)])
        found = Detections(guesses, rng.random(6)).take(slice(rng.integers(4), None))
        boxes = np.vstack([box, random_boxes(rng, n_crowds) + np.array([0, 0, 20, 20])])
        scenes.append(scene_of(boxes, crowds=range(1, 3)))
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
    result = Evaluation([scene_of(layers[0])], [Detections(layers[1], np.ones(4))])
    assert result.dice(0) == pytest.approx(2 * (true & detected).sum() / pixels.sum())


@given(st.integers(0, 10**6))
def test_the_confusion_matrix_accounts_for_every_object_and_box(seed):
    evaluation, thresholds = Evaluation(*random_case(seed, 15)), [0.2, 0.5, 0.7]
    matrix = evaluation.confusion(thresholds)
    for index, own in enumerate(evaluation.by_class.values()):
        hits, alarms = own.counts(thresholds[index])
        assert matrix[index, index] == hits
        assert matrix[index].sum() == own.n_objects
        assert matrix[:, index].sum() == hits + alarms


def test_a_wrong_class_a_miss_and_a_false_alarm_each_have_their_cell():
    objects = [Object("a", (0, 0, 10, 10)), Object("b", (20, 0, 30, 10))]
    boxes = np.array([[0, 0, 10, 10], [50, 0, 60, 10.0]])
    found = Detections(boxes, np.ones(2), np.array([1, 2]), RANDOM_NAMES)
    matrix = Evaluation([Scene(0, Path(), objects)], [found]).confusion(0.5)
    assert np.argwhere(matrix).tolist() == [[0, 1], [1, 3], [3, 2]]


def a_hit_a_miss_and_two_false_alarms(**threshold):
    Image.new("RGB", (200, 80)).save("scene.png")
    objects = [Object("a", (10, 30, 40, 70)), Object("b", (60, 30, 90, 70))]
    boxes = np.array([[10.0, 30, 40, 70], [110, 30, 140, 70], [160, 30, 190, 70]])
    found = Detections(boxes, np.array([0.9, 0.7, 0.1]), np.array([0, 0, 1]), ["a", "b", "c"])
    return Evaluation([Scene(0, Path("scene.png"), objects)], [found], **threshold)


def test_the_frame_counts_each_class_at_the_threshold():
    frame = a_hit_a_miss_and_two_false_alarms(threshold=0.5).to_frame()
    assert frame.index.tolist() == ["a", "b", "c"]
    assert frame[["hits", "false_alarms"]].to_numpy().tolist() == [[1, 1], [0, 0], [0, 0]]
    np.testing.assert_equal(frame["ap"].to_numpy(), [1, 0, np.nan])
    assert a_hit_a_miss_and_two_false_alarms().to_frame()["false_alarms"].tolist() == [1, 1, 0]


def test_a_scene_is_drawn_in_the_colours_of_its_verdicts():
    drawn = a_hit_a_miss_and_two_false_alarms(threshold=0.5).draw(0)
    assert [tuple(drawn[50, x]) for x in (10, 60, 110, 160)] == [GREEN, BLUE, RED, (0, 0, 0)]


def test_a_notebook_shows_the_mean_ap_and_the_classes():
    html = a_hit_a_miss_and_two_false_alarms()._repr_html_()
    assert "is 0.500" in html
    assert "<th>c</th>" in html
