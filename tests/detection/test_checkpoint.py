"""The fixtures are runs that the first release began, and the results that it ended them with."""

import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from bovw.detection import PartDetector, PartSettings, YoloSettings, read_scenes, train_parts
from bovw.detection.checkpoint import Checkpoint
from bovw.detection.parts.mixture import Component, Part, with_mirrors
from bovw.detection.preparation import prepare_scenes
from bovw.support.errors import InputError
from bovw.support.parameters import parameter
from tests.detection.helpers import QUICK_PARTS
from tests.helpers import ROOT, interrupted_at, spoil_header, write_carts

pytest_plugins = ["tests.detection.fixtures"]


FIXTURES = ROOT / "tests/fixtures"


@pytest.fixture
def scenes():
    """A run knows its pictures by their sizes, and a bitmap's depends on no compressor."""
    write_carts(Path("carts"), 8, seed=0)
    for path in list(Path("carts").glob("*.png")):
        cv2.imwrite(str(path.with_suffix(".bmp")), cv2.imread(str(path)))
        path.unlink()
    return read_scenes("carts").of_classes()


def resumed(name):
    with np.load(FIXTURES / "v1_resumed.npz") as file:
        return file[name]


def resume_parts(scenes):
    costs = np.array([-0.01, 0, -0.01, 0, -0.01, 0])
    parts = [Part(np.full((2, 2, 32), 0.01), anchor, costs) for anchor in ((0, 0), (3, 2))]
    start = PartDetector("cart", with_mirrors([Component(np.full((4, 5, 32), 0.01), parts, 0)]))
    settings = PartSettings(relabel=2, interval=3, padding=1, cache=100, C=0.02, overlap=0.5)
    return train_parts(scenes, "cart", settings, 1, start, "run")


def resume_network(scenes):
    pytest.importorskip("torch")
    from bovw.detection import train_yolo

    schedule = {"batch": 4, "iterations": 4, "validate_every": 2, "device": "cpu"}
    # There is no such backbone, so the network can only come from the checkpoint.
    settings = YoloSettings(backbone="tiny.safetensors", size=64, frozen=4, **schedule)
    return train_yolo(scenes, settings, 1, "run")


def test_a_part_model_goes_on_from_the_first_release(scenes):
    shutil.copy(FIXTURES / "v1_parts.checkpoint", "run")
    with interrupted_at("Resuming"):
        resume_parts(scenes)
    detector = resume_parts(scenes)
    np.testing.assert_allclose(detector.components[0].vector(), resumed("vector"), atol=0.005)


def test_a_network_goes_on_from_the_first_release(scenes):
    shutil.copy(FIXTURES / "v1_network.checkpoint", "run")
    losses = np.array(resume_network(scenes).curve)[:, :2]
    np.testing.assert_allclose(losses, resumed("curve")[:, :2], rtol=0.01)


@pytest.mark.parametrize(
    ("kind", "place", "value"),
    [
        ("parts", "finished", "no"),
        ("parts", "rounds", -1),
        ("parts", "held", [-1]),
        ("parts", "components", []),
        ("parts", "components 0 bias", None),
        ("parts", "components 0 root 0", 10**9),
        ("network", "held", [99]),
        ("parts", "twins", [[1, 2]]),
        ("network", "classes", ["tent"]),
        ("network", "curve", []),
        ("network", "curve 0 0", 99),
        ("network", "best_thresholds", [0.5, 0.5]),
    ],
)
def test_a_wrong_value_in_the_header_is_refused(kind, place, value, scenes):
    spoil_header(f"v1_{kind}.checkpoint", place, value, "run")
    resume = resume_parts if kind == "parts" else resume_network
    with pytest.raises(InputError, match="run is damaged"):
        resume(scenes)


def test_a_later_parameter_resumes_only_at_its_default(scenes):
    @dataclass(kw_only=True)
    class Later(PartSettings):
        views: int = parameter(3, "a later parameter", 1, 9)

    data = prepare_scenes(scenes, [], PartSettings(), 1, as_one_class=True, mirror_pairs=[])
    Checkpoint("run", {}, PartSettings()).save(data, {}, {})
    assert Checkpoint("run", {}, Later()).is_resumable()
    with pytest.raises(InputError, match="differs in views"):
        Checkpoint("run", {}, Later(views=1)).is_resumable()


def test_a_run_from_before_auto_resumes_mirrored(wedges):
    scenes, settings = read_scenes(wedges).of_class("port"), PartSettings(**QUICK_PARTS)
    with interrupted_at("Round 3"):
        train_parts(scenes, "port", replace(settings, mirror="pair"), checkpoint="run.npz")
    with np.load("run.npz") as file:
        arrays = dict(file)
    header = json.loads(arrays["header"].tobytes())
    del header["twins"], header["run"]["mirror"]
    np.savez(
        Path("run.npz"), **arrays | {"header": np.frombuffer(json.dumps(header).encode(), "B")}
    )
    with pytest.raises(InputError, match="differs in mirror"):
        train_parts(scenes, "port", replace(settings, mirror="none"), checkpoint="run.npz")
    assert len(train_parts(scenes, "port", settings, checkpoint="run.npz").components) == 2
