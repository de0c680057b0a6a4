import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from bovw.detection import Evaluation
from tests.detection.helpers import RANDOM_NAMES, random_case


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
            {
                "id": n,
                "image_id": id,
                "category_id": RANDOM_NAMES.index(o.label),
                "bbox": xywh(o.box),
            }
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
