from contextlib import contextmanager
from pathlib import Path

import pytest

from bovw.detection import (
    Evaluation,
    PartSettings,
    evaluate,
    load_detector,
    read_scenes,
    save_detector,
    train_parts,
)
from bovw.support.errors import InputError
from bovw.support.progress import shown_by
from tests.detection.helpers import PART_OPTIONS, QUICK_PARTS, trained_parts
from tests.helpers import interrupted_at

pytest_plugins = ["tests.detection.fixtures"]


def test_a_trained_model_finds_objects_facing_either_way(carts):
    detector, scenes = (
        load_detector(carts / "cart.txt"),
        read_scenes(carts / "test").of_class("cart"),
    )
    assert [len(component.parts) for component in detector.components] == [8, 8]
    assert detector.components[1].mirrors(detector.components[0])
    assert Evaluation(scenes, detector.detect_all([scene.path for scene in scenes])).ap > 0.9


@contextmanager
def silent():
    yield lambda done: None


def test_an_interrupted_run_resumes_to_the_same_model(carts):
    for title in ("Round 2", "Round 3"):
        with interrupted_at(title):
            trained_parts(carts, checkpoint="run")
    with pytest.raises(InputError, match="unfinished run that differs in J"):
        trained_parts(carts, checkpoint="run", J=3)
    with shown_by(lambda name, steps: pytest.fail(name) if "Round 2" in name else silent()):
        save_detector(trained_parts(carts, n_jobs=1, checkpoint="run"), "resumed.txt")
    assert Path("resumed.txt").read_text() == (carts / "cart.txt").read_text()


def test_a_part_model_of_a_paired_class_has_no_mirrored_components(wedges, fresh_wedges, bovw):
    train = ["detect", "train", wedges, "-n", "port", "--method", "dpm", *PART_OPTIONS]
    with interrupted_at("Round 2"):
        scenes = read_scenes(wedges).of_classes(["port"])
        train_parts(scenes, "port", PartSettings(**QUICK_PARTS), checkpoint="port.txt.checkpoint")
    assert "Resuming" in bovw(*train, "-r", "port.txt").err
    detector = load_detector("port.txt")
    assert len(detector.components) == 1
    assert evaluate(detector, fresh_wedges).ap > 0.95
    with pytest.raises(InputError, match="followed by its mirror image"):
        train_parts(scenes, "port", PartSettings(mirror="pair"), start=detector)
    assert (
        len(train_parts(scenes, "port", PartSettings(**QUICK_PARTS), start=detector).components)
        == 1
    )
