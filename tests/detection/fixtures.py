"""Generated data sets and small trained detectors, which the tests of the commands share too.

PYTEST_DONT_REWRITE: the search for doctests imports this module before it becomes a plugin.
"""

import pytest

from bovw.cli import main
from bovw.data.demo_scenes import write_demo_scenes
from bovw.detection import read_scenes, save_detector
from tests.detection.helpers import (
    EXPORT_CLASSES,
    TINY_RESNET,
    trained_parts,
    trained_templates,
    write_split,
    write_wedges,
)
from tests.helpers import write_carts


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    write_demo_scenes(folder / "train", 14, seed=0)
    write_demo_scenes(folder / "test", 12, seed=1)
    save_detector(trained_templates(folder), folder / "sign.npz")
    return folder


@pytest.fixture(scope="session")
def export(tmp_path_factory):
    root = tmp_path_factory.mktemp("export")
    for seed, (split, count) in enumerate({"train": 12, "valid": 6, "test": 5}.items()):
        write_split(root / "set" / split, count, seed)
    (root / "set/classes.txt").write_text("\n".join([*EXPORT_CLASSES, "stray"]))
    assert main(["detect", "train", str(root / "set"), "-r", str(root / "m"), "--rounds=2"]) == 0
    return root


@pytest.fixture(scope="session")
def carts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("carts")
    write_carts(folder / "train", 16, seed=0)
    write_carts(folder / "test", 12, seed=1)
    save_detector(trained_parts(folder), folder / "cart.txt")
    return folder


@pytest.fixture(scope="session")
def wedges(tmp_path_factory):
    return write_wedges(tmp_path_factory.mktemp("wedges") / "seen", 32, seed=0)


@pytest.fixture(scope="session")
def fresh_wedges(tmp_path_factory):
    return read_scenes(write_wedges(tmp_path_factory.mktemp("wedges") / "fresh", 16, seed=1))


@pytest.fixture(scope="session")
def tents(tmp_path_factory):
    """Scenes of carts and tents, and a small untrained ResNet in the place of a pretrained one."""
    torch = pytest.importorskip("torch")
    from safetensors.torch import save_file

    from bovw.detection.yolo.resnet import ResNet, ResNetShape

    folder = tmp_path_factory.mktemp("tents")
    write_carts(folder / "train", 60, 0, ("cart", "tent"))
    write_carts(folder / "test", 16, 1, ("cart", "tent"))
    torch.manual_seed(0)
    save_file(ResNet(ResNetShape(*TINY_RESNET)).state_dict(), folder / "model.safetensors")
    return folder
