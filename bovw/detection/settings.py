"""Every parameter of detector training."""

from dataclasses import dataclass, fields
from typing import Any, Self

from bovw.parameters import Parameter, parameter

_COST, _POSITIVES_WEIGHT = "the SVM's cost of a training error", "weight of the positives' errors"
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
    mirror: str = parameter(
        "augment",
        "train on mirrored objects too, train a mirrored pair of templates, or neither",
        choices=("augment", "pair", "none"),
    )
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
    overlap: float = parameter(0.7, "least IoU of a latent positive with its object", 0.01, 0.99)
    relabel: int = parameter(8, "training rounds, after half as many without parts", 1, 100)
    datamine: int = parameter(10, "most mining passes in a round", 1, 1000)
    cache: int = parameter(5000, _CACHE, 100, 1_000_000)
    seed: int = parameter(0, "random seed", 0, 2**32 - 1)


#: The settings of each `--method`.
METHODS: dict[str, type[MethodSettings]] = {"hog": DetectorSettings, "dpm": PartSettings}
