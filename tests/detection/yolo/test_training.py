# ruff: noqa: E402  it skips, before its imports, without PyTorch
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from bovw.detection import YoloSettings, load_detector, read_scenes, save_detector, train_yolo
from tests.detection.helpers import QUICK_NETWORK
from tests.helpers import ROOT, interrupted_at

pytest_plugins = ["tests.detection.fixtures"]


def trained_network(folder, checkpoint=None, **changes):
    settings = YoloSettings(**{"backbone": str(folder)} | QUICK_NETWORK | changes)
    return train_yolo(read_scenes(folder / "train").of_classes(), settings, 2, checkpoint)


@pytest.mark.parametrize(
    "changes",
    [{}, {"backbone": "scratch", "size": 448, "batch": 2, "learning_rate": 1e-4, "frozen": None}],
    ids=["resnet", "reference"],
)
def test_an_interrupted_run_resumes_to_the_same_network(changes, tents):
    changes = changes | {"iterations": 4, "validate_every": 2, "validation": 0.04}
    whole = trained_network(tents, "whole", **changes)
    with interrupted_at("Iterations 3"):
        trained_network(tents, "run", **changes)
    assert len(load_detector("run").curve) == 1
    assert trained_network(tents, "run", **changes).curve == whole.curve
    weights = [load_detector(name).network.state_dict() for name in ("whole", "run")]
    torch.testing.assert_close(*weights, atol=0, rtol=0)
    save_detector(whole, "m")
    picture = tents / "test/001.png"
    np.testing.assert_equal(load_detector("m").detect(picture, 0.01), whole.detect(picture, 0.01))


def test_pytorch_is_left_as_it_was_found(tents, bovw):
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    state = torch.get_rng_state()
    save_detector(trained_network(tents, iterations=1), "m")
    with interrupted_at("Scanning"):
        trained_network(tents, iterations=1)
    load_detector("m").detect_all([tents / "test/001.png"] * 2)
    assert bovw("detect", "test", tents / "test/001.png", "-m", "m", "--jobs", 1).status == 0
    threads = torch.get_num_threads()
    torch.set_num_threads(before)
    assert threads == 3
    assert torch.equal(torch.get_rng_state(), state)


def test_a_script_that_trains_needs_no_main_guard(tents):
    Path("script.py").write_text(
        "from bovw.detection import YoloSettings, read_scenes, train_yolo\n"
        f"settings = YoloSettings(backbone={str(tents)!r}, size=64, iterations=1)\n"
        f"train_yolo(read_scenes({str(tents / 'test')!r}).of_classes(), settings)\n"
    )
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, "script.py"], env=environment, check=True)
