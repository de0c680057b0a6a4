"""The parameters and options of part models.

`mixture.py` explains the model's terms, and `rounds.py` those of its training. FFLD is the C++
detector whose model files and option names are used here.
"""

from dataclasses import dataclass

from bovw.detection.options import (
    CHECKPOINT_FORMAT,
    VALIDATION_HELP,
    Limits,
    Method,
    TrainingSettings,
)
from bovw.support.parameters import parameter

#: The format's name in the `.pictures` file beside a model. That file holds what FFLD's format has
#: no room for: the thresholds, and the fingerprints of the training pictures.
PICTURES_FORMAT = "bovw training pictures"


@dataclass(kw_only=True)
class PartSettings(TrainingSettings):
    """The settings of a part model. The defaults are FFLD's."""

    C: float = parameter(0.002, "the SVM's cost of a training error", 1e-6, 1e3)
    J: float = parameter(2.0, "weight of the positives' errors", 1e-3, 1e3)
    interval: int = parameter(5, "pyramid levels an octave", 1, 20)
    components: int = parameter(3, "window shapes, not counting their mirrors", 1, 10)
    padding: int = parameter(6, "cells by which a window may overhang the picture", 0, 32)
    three_d: bool = parameter(False, "let parts move in scale too")
    mirror: str = parameter("auto", "pair scans both facings", choices=("auto", "pair", "none"))
    overlap: float = parameter(0.7, "least IoU of a latent positive with its object", 0.01, 0.99)
    relabel: int = parameter(8, "training rounds, after half as many without parts", 1, 100)
    datamine: int = parameter(10, "most mining passes in a round", 1, 1000)
    cache: int = parameter(5000, "most negatives kept for each window shape", 100, 1_000_000)
    validation: float = parameter(0.2, VALIDATION_HELP, 0, 0.5)
    seed: int = parameter(0, "random seed", 0, 2**32 - 1)

    def facings(self) -> int:
        """The number of directions that each trained component is scanned in: 2 if mirrored."""
        return 2 if self.mirror == "pair" else 1


PARTS = Method(
    name="dpm",
    title="part model",
    detector="bovw.detection.parts.detector:PartDetector",
    settings=PartSettings,
    limits=Limits(shown=-0.5, kept=-1, curve=-1.5, overlap=0.5, measure="of its own area"),
    search={"interval": "5 for a part model", "padding": "6; for a part model"},
    files={"model": "a part model to go on from"},
    implied_by=("model", "three_d"),
    # FFLD's files begin with a number, perhaps after white space or a byte order mark.
    file_start=rb"[\s\0\x80-\xff]*[-\d]",
    side_files={".pictures": PICTURES_FORMAT, ".checkpoint": CHECKPOINT_FORMAT},
    learns_every_class=False,
    mirror_anyway="pair",
)
