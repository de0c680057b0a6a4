"""Every parameter of detector training."""

from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, Self

from bovw.support.errors import InputError
from bovw.support.parameters import Parameter, parameter

_COST, _POSITIVES_WEIGHT = "the SVM's cost of a training error", "weight of the positives' errors"
_MIRROR = (
    "augment trains on mirrored objects too, pair trains one facing and scans both; auto mirrors "
    "unless that turns a class into another"
)
_INTERVAL, _CACHE = "pyramid levels an octave", "most negatives kept for each window shape"


@dataclass(kw_only=True)
class MethodSettings:
    """The parameters of one kind of detector."""

    @classmethod
    def rules(cls) -> dict[str, Parameter]:
        """Each parameter's meaning and allowed values."""
        return {field.name: field.metadata["parameter"] for field in fields(cls)}

    def values(self) -> dict[str, Any]:
        """Every value, checked."""
        return {name: rule.check(name, getattr(self, name)) for name, rule in self.rules().items()}

    def checked(self) -> Self:
        """A copy with those values."""
        return type(self)(**self.values())


@dataclass(kw_only=True)
class DetectorSettings(MethodSettings):
    """For HOG templates. Where 0 is allowed, it leaves the choice to the training boxes."""

    stage: str = parameter(
        "mined",
        "the mean template, an SVM on random negatives, or one on mined hard negatives",
        choices=("mean", "svm", "mined"),
    )
    C: float = parameter(0.03, _COST, 1e-6, 1e3)
    J: float = parameter(1.0, _POSITIVES_WEIGHT, 1e-3, 1e3)
    cell: int = parameter(0, "HOG cell size in pixels; 0 chooses 4 or 8", 0, 32)
    interval: int = parameter(4, _INTERVAL, 1, 20)
    components: int = parameter(0, "window shapes, not counting mirrors; 0 chooses up to 3", 0, 10)
    min_size: float = parameter(0.0, "smallest object to find, in pixels; 0 chooses", 0, 1e5)
    max_size: float = parameter(0.0, "largest object to find, in pixels; 0 chooses", 0, 1e5)
    mirror: str = parameter("auto", _MIRROR, choices=("auto", "augment", "pair", "none"))
    rounds: int = parameter(5, "mining rounds, each on twice the scenes of the last", 1, 20)
    cache: int = parameter(8000, _CACHE, 100, 1_000_000)
    rescore: bool = parameter(True, "judge the best windows again with a colour-aware SVM")
    seed: int = parameter(0, "random seed", 0, 2**32 - 1)


@dataclass(kw_only=True)
class PartSettings(MethodSettings):
    """The defaults are FFLD's."""

    C: float = parameter(0.002, _COST, 1e-6, 1e3)
    J: float = parameter(2.0, _POSITIVES_WEIGHT, 1e-3, 1e3)
    interval: int = parameter(5, _INTERVAL, 1, 20)
    components: int = parameter(3, "window shapes, not counting their mirrors", 1, 10)
    padding: int = parameter(6, "cells by which a window may overhang the picture", 0, 32)
    three_d: bool = parameter(False, "let parts move in scale too")
    mirror: str = parameter("auto", _MIRROR, choices=("auto", "pair", "none"))
    overlap: float = parameter(0.7, "least IoU of a latent positive with its object", 0.01, 0.99)
    relabel: int = parameter(8, "training rounds, after half as many without parts", 1, 100)
    datamine: int = parameter(10, "most mining passes in a round", 1, 1000)
    cache: int = parameter(5000, _CACHE, 100, 1_000_000)
    seed: int = parameter(0, "random seed", 0, 2**32 - 1)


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
_FIXED = {"size": 448, "stride": 32, "anchors": False, "frozen": 0, "neighbours": False}
_unset = partial(parameter, start_unset=True)


@dataclass(kw_only=True)
class YoloSettings(MethodSettings):
    """A parameter that is left as None gets the default for the backbone."""

    backbone: str = parameter(
        "resnet18",
        "scratch, resnet18, resnet34, resnet50, or another ResNet's repository, folder or file",
    )
    size: int = _unset(0, "side of the network's square, a multiple of 32; 0 chooses", 0, 4096)
    stride: int = _unset(16, "pixels to a grid cell: 16 or 32", 16, 32)
    anchors: bool = _unset(True, "start each box from a size that k-means finds")
    frozen: int = _unset(2, "how many of the backbone's 4 stages keep their weights", 0, 4)
    augment: bool = _unset(True, "zoom, shift, mirror and recolour the training scenes")
    mirror: str = parameter("auto", _MIRROR, choices=("auto", "augment", "none"))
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
    validation: float = parameter(0.1, "share of the scenes held out to validate on", 0, 0.5)
    validate_every: int = _unset(0, "steps between validations; 0 chooses", 0, 10**8)
    device: str = parameter("auto", "cpu, cuda, cuda:1, mps ...; auto takes a GPU if there is one")
    seed: int = parameter(0, "random seed", 0, 2**32 - 1)

    def values(self) -> dict[str, Any]:
        defaults = {name: rule.default for name, rule in self.rules().items()}
        given = {name: value for name, value in vars(self).items() if value is not None}
        if self.backbone == "scratch":
            defaults |= REFERENCE | _FIXED
            if changed := [
                name for name in _FIXED if given.get(name, _FIXED[name]) != _FIXED[name]
            ]:
                raise InputError(f"{changed[0]} is fixed for the backbone scratch; drop it.")
        values = MethodSettings.values(replace(self, **defaults | given))
        if values["size"] % 32 or values["stride"] % 16:
            raise InputError("size must be a multiple of 32, and stride 16 or 32.")
        return values

    def loss_weights(self) -> list[float]:
        """In the order of the loss's four errors."""
        return [self.background_weight, self.object_weight, self.box_weight, self.class_weight]


#: The settings of each `--method`.
METHODS: dict[str, type[MethodSettings]] = {
    "hog": DetectorSettings,
    "dpm": PartSettings,
    "yolo": YoloSettings,
}
