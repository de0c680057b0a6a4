import json
import shutil
from inspect import signature
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from bovw import detection
from bovw.data.decode import read_image
from bovw.detection import (
    PartSettings,
    YoloSettings,
    load_detector,
    read_scenes,
    train_detector,
)
from bovw.support.errors import InputError
from tests.detection.helpers import PART_OPTIONS, ap_on
from tests.helpers import ROOT, write_carts

pytest_plugins = ["tests.detection.fixtures"]


def test_a_root_is_read_by_its_splits(bovw, demo):
    done = bovw("detect", "train", demo, "-r", "m", "--stage", "mean")
    assert "14 scenes of the split train" in done.out
    assert "Read 14 scenes of the split train with" in done.err
    done = bovw("detect", "test", demo, "-m", "m", "--json")
    facts = json.loads(done.out)
    assert (facts["split"], facts["n_scenes"], facts["training_copies"]) == ("test", 12, 0)
    assert "Read 12 scenes of the split test with" in done.err
    assert "warning" not in done.err
    done = bovw("detect", "test", demo, "-m", "m", "--split", "train", "--json")
    assert json.loads(done.out)["training_copies"] == 14
    assert "training or validation had 14 of these 14 pictures" in done.err


def test_training_from_crops(bovw, demo):
    Path("sign").mkdir(), Path("empty").mkdir()
    for scene in read_scenes(demo / "train").scenes:
        image = read_image(scene.path, colour=True).copy()
        for left, top, right, bottom in scene.boxes.astype(int):
            Image.fromarray(image[top:bottom, left:right]).save(f"sign/{scene.id}_{left}.png")
            image[top:bottom, left:right] = 128
        Image.fromarray(image).save(f"empty/{scene.id}.png")
    assert "--negatives" in bovw("detect", "train", "sign", "-r", "m").error
    assert (
        bovw("detect", "train", "sign", "--negatives", "empty", "-r", "m", "--rounds=3").status == 0
    )
    assert ap_on(load_detector("m"), read_scenes(demo / "test").scenes) > 0.85
    tuned = bovw(
        "detect", "train", "sign", "--negatives", "empty", "-r", "t", "--rounds=1", "--tune"
    )
    assert tuned.out.count("<- best") == 1
    assert max(load_detector("t").history["validation_ap"].values()) > 0.8


def test_a_damaged_validation_picture_is_named_before_the_training(export, bovw):
    shutil.copytree(export / "set", "set")
    picture = Path("set/valid/images/2.png")
    picture.write_bytes(picture.read_bytes()[:2000])
    done = bovw("detect", "train", "set", "-r", "m")
    assert "2.png" in done.error
    assert "Mining" not in done.err


def test_the_command_says_what_it_decided(wedges, bovw):
    train = ["detect", "train", wedges, "-r", "m", "--stage", "mean", "--json"]
    done = bovw(*train, "-n", "port", "-z", 0)
    assert "port / starboard are each other's mirror images" in done.err
    assert json.loads(done.out)["mirror"] == "none"
    done = bovw(*train, "-n", "flag")
    assert "Mirrored objects were learned too" in done.err
    assert json.loads(done.out)["mirror"] == "augment"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--method", "dpm", "--stage", "svm"], "--stage is not an option of --method dpm"),
        (["--method", "dpm", "--tune"], "--tune is not an option"),
        (["-l", 2], "--relabel is not an option of --method hog"),
        (["--method", "dpm", "-x", 0], "components must be a whole number from 1"),
        (["-m", ROOT / "tests/fixtures/v1_detector.npz"], "is not a part model"),
        (["--method", "dpm", "-v", 0.99, *PART_OPTIONS], "No window overlaps any cart by 0.99"),
    ],
)
def test_training_refuses_what_it_cannot_do(words, message, carts, bovw):
    assert message in bovw("detect", "train", carts / "train", "-r", "m.txt", *words).error
    assert not Path("m.txt").exists()


def test_a_model_is_not_trained_over_itself(carts, bovw):
    words = ["-m", carts / "cart.txt", "-r", carts / "cart.txt"]
    assert "one of the inputs" in bovw("detect", "train", carts / "train", *words).error


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--size", 100], "multiple of 32"),
        (["--backbone", "scratch", "--size", 320], "size is fixed for the backbone scratch"),
        (["--backbone", "none.safetensors"], "no weights at none.safetensors"),
        (["--backbone", ROOT / "README.md"], "not a plain ResNet"),
        (["-x", 2], "--components is not an option of --method yolo"),
        (["--mirror", "pair"], "one of auto, augment, none"),
    ],
)
def test_training_a_network_refuses_what_it_cannot_do(words, message, tents, bovw):
    done = bovw("detect", "train", tents / "train", "--method", "yolo", "-r", "m", *words)
    assert message in done.error


@pytest.mark.parametrize("ending", ["", ".checkpoint", ".best", ".map.png"])
def test_no_file_of_a_run_replaces_its_backbone(ending, tents, bovw):
    Path(f"m{ending}").write_bytes(b"weights")
    words = ["--method", "yolo", "--backbone", f"m{ending}", "-r", "m"]
    assert "one of the inputs" in bovw("detect", "train", tents / "train", *words).error


def test_the_command_trains_the_templates_that_python_does(bovw):
    write_carts(Path("carts"), 4, seed=0)
    assert bovw("detect", "train", "carts", "-r", "m").status == 0
    from_shell = load_detector("m")
    from_python = train_detector(read_scenes("carts").of_classes())
    assert from_shell.history == from_python.history
    picture = "carts/001.png"
    assert len(from_python.detect(picture).scores)
    np.testing.assert_equal(from_shell.detect(picture), from_python.detect(picture))


@pytest.mark.parametrize(
    ("method", "function", "settings"),
    [("dpm", "train_parts", PartSettings), ("yolo", "train_yolo", YoloSettings)],
)
def test_the_command_passes_on_the_defaults_of_python(
    method, function, settings, bovw, monkeypatch
):
    if method == "yolo":
        pytest.importorskip("torch")
    parameters = signature(getattr(detection, function)).parameters
    passed = {}

    def record(**arguments):
        passed.update(arguments)
        raise InputError("Recorded.")

    monkeypatch.setattr(f"bovw.cli.detect_methods.{function}", record)
    write_carts(Path("carts"), 4, seed=0)
    assert "Recorded" in bovw("detect", "train", "carts", "--method", method, "-r", "m").error
    assert passed.pop("scenes") == read_scenes("carts").of_classes()
    assert passed.pop("settings") == settings().checked()
    assert passed.pop("validation") == []
    changed = {name for name, value in passed.items() if value != parameters[name].default}
    assert changed <= {"name", "checkpoint", "on_validation"}
