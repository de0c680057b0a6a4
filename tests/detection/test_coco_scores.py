from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from bovw.data.annotations import Object, Scene
from bovw.detection import Detections, Evaluation

NAMES = ["a", "b", "c"]


def random_case(seed, n_detections):
    rng, scenes, found = np.random.default_rng(seed), [], []
    for number in range(4):
        corners = rng.integers(0, 150, (rng.integers(number == 0, 9), 2))
        boxes = np.hstack([corners, corners + rng.choice([20, 32, 60, 130], (len(corners), 1))])
        labels, crowds = rng.integers(0, 3, len(boxes)), rng.random(len(boxes)) < 0.15
        objects = [
            Object(NAMES[label], tuple(box), crowd, crowd, rng.choice([1, 0.5]))
            for box, label, crowd in zip(boxes.tolist(), labels, crowds.tolist(), strict=True)
        ]
        scenes.append(Scene(number, Path(), objects))
        boxes, labels = np.vstack([boxes, [0, 0, 50, 50]]), np.r_[labels, 0]
        near = rng.integers(0, len(boxes), n_detections)
        moved = boxes[near] + rng.integers(-7, 8, (n_detections, 4)).astype(float)
        classes = np.where(rng.random(n_detections) < 0.8, labels[near], 1)
        found.append(Detections(moved, rng.random(n_detections).round(2), classes, NAMES))
    return scenes, found


def by_pycocotools(scenes, found):
    def xywh(box):
        return [box[0], box[1], box[2] - box[0], box[3] - box[1]]

    objects = [(scene.id, item) for scene in scenes for item in scene.objects]
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": scene.id} for scene in scenes],
        "categories": [{"id": n} for n in range(3)],
        "annotations": [
            {"id": n, "image_id": id, "category_id": NAMES.index(o.label), "bbox": xywh(o.box)}
            | {"iscrowd": int(o.crowd), "area": np.prod(xywh(o.box)[2:]) * o.filled}
            for n, (id, o) in enumerate(objects, 1)
        ],
    }
    truth.createIndex()
    results = [
        {"image_id": scene.id, "category_id": int(index), "bbox": xywh(box), "score": score}
        for scene, own in zip(scenes, found, strict=True)
        for box, score, index in zip(*own, own.classes, strict=True)
    ]
    judge = COCOeval(truth, truth.loadRes(results), "bbox")
    judge.evaluate(), judge.accumulate(), judge.summarize()
    return [None if ap < 0 else ap for ap in judge.stats[[0, 3, 4, 5]]]


@given(st.integers(0, 10**6), st.sampled_from([1, 12, 40, 260]))
def test_every_size_has_the_ap_of_pycocotools(seed, n_detections):
    scenes, found = random_case(seed, n_detections)
    assert list(Evaluation(scenes, found).coco.values()) == pytest.approx(
        by_pycocotools(scenes, found)
    )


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
    found = Detections(boxes, np.ones(2), np.array([1, 2]), NAMES)
    matrix = Evaluation([Scene(0, Path(), objects)], [found]).confusion(0.5)
    assert np.argwhere(matrix).tolist() == [[0, 1], [1, 3], [3, 2]]
