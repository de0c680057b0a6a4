from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from bovw.data.annotations import Object, Scene
from bovw.detection import Detections, Evaluation
from bovw.detection.thresholds import best_thresholds

BOX = (0, 0, 10, 10)


def judged(is_object, scores, classes, names):
    """A scene for each detection, with or without the object under it."""
    cases = list(enumerate(zip(is_object, scores, classes, strict=True)))
    scenes = [Scene(n, Path(), [Object(names[c], BOX)] * int(hit)) for n, (hit, _, c) in cases]
    box = np.array([BOX], float)
    return Evaluation(
        scenes, [Detections(box, np.r_[s], np.r_[c], names) for _, (_, s, c) in cases]
    )


@given(st.integers(0, 10**6))
def test_no_threshold_has_a_better_f1(seed):
    rng = np.random.default_rng(seed)
    truth = np.arange(20) < 8
    scores = (rng.normal(size=20) + truth).round(1)
    (chosen,) = best_thresholds(judged(truth, scores, [0] * 20, ["a"]), -0.3)
    best = max(f1_score(truth, scores >= other) for other in set(scores))
    assert f1_score(truth, scores >= chosen) == best


def test_a_class_with_few_objects_takes_the_shared_threshold():
    evaluation = judged([1] * 5 + [0, 1], [0.75] * 5 + [0.25, 2], [0] * 6 + [1], ["a", "b", "c"])
    assert best_thresholds(evaluation, -0.3) == [0.5, 0.5, 0.5]
