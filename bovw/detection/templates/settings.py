"""The parameters and options of templates.

`scanning.py` explains a template, `learning.py` mining, and `rescoring.py` the rescorer.
"""

from dataclasses import dataclass

from bovw.detection.options import VALIDATION_HELP, Limits, Method, TrainingSettings
from bovw.support.parameters import parameter

_MIRROR_HELP = (
    "augment trains on mirrored objects too, pair trains one facing and scans both; auto mirrors "
    "unless that turns a class into another"
)


@dataclass(kw_only=True)
class DetectorSettings(TrainingSettings):
    """The settings of HOG templates. A 0, where allowed, lets the training boxes choose."""

    stage: str = parameter(
        "mined",
        "the mean template, an SVM on random negatives, or one on mined hard negatives",
        choices=("mean", "svm", "mined"),
    )
    C: float = parameter(0.03, "the SVM's cost of a training error", 1e-6, 1e3)
    J: float = parameter(1.0, "weight of the positives' errors", 1e-3, 1e3)
    cell: int = parameter(0, "HOG cell size in pixels; 0 chooses 4 or 8", 0, 32)
    interval: int = parameter(4, "pyramid levels an octave", 1, 20)
    components: int = parameter(0, "window shapes, not counting mirrors; 0 chooses up to 3", 0, 10)
    min_size: float = parameter(0.0, "smallest object to find, in pixels; 0 chooses", 0, 1e5)
    max_size: float = parameter(0.0, "largest object to find, in pixels; 0 chooses", 0, 1e5)
    mirror: str = parameter("auto", _MIRROR_HELP, choices=("auto", "augment", "pair", "none"))
    rounds: int = parameter(5, "mining rounds, each on twice the scenes of the last", 1, 20)
    cache: int = parameter(8000, "most negatives kept for each window shape", 100, 1_000_000)
    rescore: bool = parameter(True, "judge the best windows again with a colour-aware SVM")
    validation: float = parameter(0.2, VALIDATION_HELP, 0, 0.5)
    seed: int = parameter(0, "random seed", 0, 2**32 - 1)

    def has_rescorer(self) -> bool:
        """Whether a rescorer is trained. It learns from the false alarms that mining finds."""
        return self.rescore and self.stage == "mined"


TEMPLATES = Method(
    name="hog",
    title="HOG detector",
    detector="bovw.detection.templates.detector:Detector",
    settings=DetectorSettings,
    limits=Limits(shown=-0.3, kept=-1, curve=-1.5, overlap=0.25),
    search=dict.fromkeys(["min_size", "max_size", "interval"], "the template's"),
    switches={"tune": "choose C on the validation scenes"},
)
