import shutil
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.metrics import f1_score

from bovw.data.annotations import Object, Scene, read_scenes, read_validation
from bovw.data.copies import Fingerprints
from bovw.data.demo_scenes import write_demo_scenes
from bovw.detection import Detections, Evaluation
from bovw.detection.validation import Split, best_thresholds, hold_out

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


def test_near_copies_are_held_out_together():
    write_demo_scenes(Path("set"), 12, seed=0)
    scenes = read_scenes("set").scenes
    for scene in list(scenes):
        Image.open(scene.path).rotate(2).save(f"{scene.id}.jpg", quality=60)
        scenes.append(Scene(scene.id, Path(f"{scene.id}.jpg"), scene.objects))
    split = Split.choose(scenes, [], Fingerprints.of([s.path for s in scenes], 1), 0.4, seed=0)
    assert len(split.validation) == 10
    assert {s.id for s in split.validation}.isdisjoint(s.id for s in split.training)


def test_a_validation_split_is_used_only_if_training_lacks_its_scenes():
    write_demo_scenes(Path("set/train"), 3, seed=0)
    assert read_validation("set", read_scenes("set", purpose="train")) is None
    shutil.copytree("set/train", "set/valid")
    assert read_validation("set", read_scenes("set", purpose="train")).split == "valid"
    assert read_validation("set", read_scenes("set", "valid")) is None


def test_crowded_scenes_give_up_no_more_than_their_share_of_objects():
    scenes = [Scene(n, Path(), [Object("a", BOX)] * (1 if n < 60 else 30)) for n in range(100)]
    held = hold_out(scenes, np.r_[[0] * 60, 1:41], 0.2, seed=0, most_objects=300)
    assert sum(len(scenes[n].objects) for n in held) == 300
