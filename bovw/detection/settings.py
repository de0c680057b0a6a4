"""Every parameter of detector training."""

from dataclasses import dataclass, fields
from typing import Any

from bovw.parameters import Parameter, parameter


@dataclass(kw_only=True)
class DetectorSettings:
    """Where 0 is allowed, it leaves the choice to the training boxes."""

    stage: str = parameter(
        "mined",
        "the mean template, an SVM on random negatives, or one on mined hard negatives",
        choices=("mean", "svm", "mined"),
    )
    C: float = parameter(0.03, "the SVM's cost of a training error", 1e-6, 1e3)
    J: float = parameter(1.0, "weight of the positives' errors", 1e-3, 1e3)
    cell: int = parameter(0, "HOG cell size in pixels; 0 chooses 4 or 8", 0, 32)
    interval: int = parameter(4, "pyramid levels an octave", 1, 20)
    components: int = parameter(0, "window shapes; 0 chooses up to 3", 0, 10)
    min_size: float = parameter(0.0, "smallest object to find, in pixels; 0 chooses", 0, 1e5)
    max_size: float = parameter(0.0, "largest object to find, in pixels; 0 chooses", 0, 1e5)
    mirror: str = parameter(
        "augment",
        "train on mirrored objects too, train a mirrored pair of templates, or neither",
        choices=("augment", "pair", "none"),
    )
    rounds: int = parameter(5, "mining rounds, each on twice the scenes of the last", 1, 20)
    cache: int = parameter(8000, "most negatives kept for each template", 100, 1_000_000)
    rescore: bool = parameter(True, "judge the best windows again with a colour-aware SVM")
    seed: int = parameter(0, "random seed", 0, 2**32 - 1)

    def values(self) -> dict[str, Any]:
        """Every value, checked."""
        return {name: rule.check(name, getattr(self, name)) for name, rule in PARAMETERS.items()}


PARAMETERS: dict[str, Parameter] = {
    f.name: f.metadata["parameter"] for f in fields(DetectorSettings)
}
