import shutil
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bovw.data.annotations import Object, Scene, read_validation
from bovw.data.copies import Fingerprints
from bovw.data.demo_scenes import write_demo_scenes
from bovw.detection import read_scenes
from bovw.detection.validation import ValidationSplit, choose_split, hold_out

BOX = (0, 0, 10, 10)


def test_near_copies_are_held_out_together():
    write_demo_scenes(Path("set"), 12, seed=0)
    scenes = read_scenes("set").scenes
    for scene in list(scenes):
        Image.open(scene.path).rotate(2).save(f"{scene.id}.jpg", quality=60)
        scenes.append(Scene(scene.id, Path(f"{scene.id}.jpg"), scene.objects))
    split = choose_split(scenes, [], Fingerprints.of([s.path for s in scenes], 1), 0.4, seed=0)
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


@given(st.lists(st.sampled_from("aaaab-c"), min_size=1, max_size=40), st.floats(0, 0.5))
def test_validation_takes_no_class_away_from_training(labels, share):
    scenes = [
        Scene(n, Path(), [Object(c, (0, 0, 1, 1))] * (c != "-")) for n, c in enumerate(labels)
    ]
    training, held, _ = ValidationSplit.of(
        scenes, hold_out(scenes, np.arange(len(scenes)), share, 0)
    )
    assert {o.label for scene in training for o in scene.objects} == set(labels) - {"-"}
    assert sorted(s.id for s in training + held) == list(range(len(scenes)))
