"""The parameters and options of YOLO networks.

A backbone is a network that was pretrained to classify pictures, on which the detector is built.
With `--backbone scratch` there is none, and the small "reference" network of `networks.py` is
trained from random weights. `grid.py` explains cells and anchors, and `loss.py` targets.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from bovw.detection.options import (
    CHECKPOINT_FORMAT,
    DETECTOR_FORMAT,
    VALIDATION_HELP,
    Limits,
    Method,
    TrainingSettings,
)
from bovw.support.errors import InputError
from bovw.support.parameters import parameter, show

#: The Hugging Face repository of each named backbone.
REPOSITORIES = {f"resnet{depth}": f"timm/resnet{depth}.a1_in1k" for depth in (18, 34, 50)}
#: What `--backbone scratch` changes: the reference network's settings.
REFERENCE = {
    "iterations": 200_000,
    "learning_rate": 1e-4,
    "validate_every": 1000,
    "augment": False,
    "graded": False,
    "cross_entropy": False,
    "box_weight": 1.0,
    "class_weight": 1.0,
}
#: What the reference network does not let anyone change.
_FIXED = {"size": 448, "stride": 32, "anchors": False, "frozen": 0, "neighbours": False}
#: Declares a parameter that starts as None, since its default depends on the backbone.
_unset = partial(parameter, start_unset=True)


@dataclass(kw_only=True)
class YoloSettings(TrainingSettings):
    """The settings of a YOLO network. One that is left as None gets its backbone's default."""

    backbone: str = parameter(
        "resnet18",
        "scratch, resnet18, resnet34, resnet50, or another ResNet's repository, folder or file",
    )
    size: int = _unset(0, "side of the network's square, a multiple of 32; 0 chooses", 0, 4096)
    stride: int = _unset(16, "pixels to a grid cell: 16 or 32", 16, 32)
    anchors: bool = _unset(True, "start each box from a size that k-means finds")
    frozen: int = _unset(2, "how many of the backbone's 4 stages keep their weights", 0, 4)
    augment: bool = _unset(True, "zoom, shift, mirror and recolour the training scenes")
    mirror: str = parameter("auto", "augment mirrors scenes", choices=("auto", "augment", "none"))
    iterations: int = _unset(0, "training steps; 0 chooses 15 passes over the scenes", 0, 10**8)
    batch: int = parameter(8, "scenes a step", 2, 4096)
    learning_rate: float = _unset(2e-3, "the highest learning rate", 1e-8, 1)
    neighbours: bool = _unset(True, "the two cells nearest to an object's centre are targets too")
    graded: bool = _unset(True, "draw a target's confidence toward its IoU instead of 1")
    cross_entropy: bool = _unset(True, "use -log p instead of the squared error for classes")
    background_weight: float = _unset(1.0, "loss weight of non-targets' confidence", 0, 1e3)
    object_weight: float = _unset(1.0, "loss weight of targets' confidence", 0, 1e3)
    box_weight: float = _unset(0.25, "loss weight of coordinates", 0, 1e3)
    class_weight: float = _unset(0.15, "loss weight of classes", 0, 1e3)
    validation: float = parameter(0.1, VALIDATION_HELP, 0, 0.5)
    validate_every: int = _unset(0, "steps between validations; 0 chooses", 0, 10**8)
    device: str = parameter("auto", "cpu, cuda, cuda:1, mps ...; auto takes a GPU if there is one")
    seed: int = parameter(0, "random seed", 0, 2**32 - 1)

    def when_unset(self) -> dict[str, Any]:
        defaults = {name: rule.default for name, rule in self.rules().items()}
        if self.backbone == "scratch":
            return defaults | REFERENCE | _FIXED
        return defaults

    def check(self) -> None:
        for name, value in _FIXED.items():
            if self.backbone == "scratch" and getattr(self, name) != value:
                raise InputError(f"{name} is fixed for the backbone scratch; drop it.")
        if self.size % 32 or self.stride % 16:
            raise InputError("size must be a multiple of 32, and stride 16 or 32.")

    def looks_for_mirror_pairs(self) -> bool:
        return self.mirror == "auto" and self.augment

    def input_files(self) -> list[Path]:
        if self.backbone in (*REPOSITORIES, "scratch"):
            return []
        backbone = Path(self.backbone).expanduser()
        return [backbone, backbone / "model.safetensors"]

    def loss_weights(self) -> list[float]:
        """The weights of the loss's four terms, in the order of `LossTerms`."""
        return [self.background_weight, self.object_weight, self.box_weight, self.class_weight]


YOLO = Method(
    name="yolo",
    title="YOLO network",
    detector="bovw.detection.yolo.detector:YoloDetector",
    settings=YoloSettings,
    limits=Limits(shown=0.25, kept=0.05, curve=0.002, overlap=0.45),
    search={"device": "auto; for a network"},
    other_defaults={name: f"{show(value)} for scratch" for name, value in REFERENCE.items()},
    side_files={".checkpoint": CHECKPOINT_FORMAT, ".best": DETECTOR_FORMAT, ".map.png": None},
    unmirrored="scenes that show them were not",
)
