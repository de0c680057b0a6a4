"""The parameters that choose a picture's descriptors."""

from dataclasses import dataclass
from typing import Any

from bovw.features import EXTRACTORS, extractor_class
from bovw.support.errors import InputError
from bovw.support.parameters import Parameters, parameter

#: The sparse grid that courses use with `cv2.SIFT`. On the default grid, that would be too slow.
CLASSIC_GRID: dict[str, Any] = {"step": 10, "scales": (4, 8, 12, 16)}


@dataclass(kw_only=True, eq=False)
class DescriptorSettings(Parameters):
    """The settings that lead from a picture to its local descriptors."""

    size: int = parameter(160, "S: pictures are resized to S x S pixels", 8, 2048)
    shape: str = parameter(
        "keep",
        "stretch to a square, keep the aspect ratio at the same area, or describe both",
        choices=("square", "keep", "both"),
    )
    descriptor: str = parameter("unsigned", "the kind of local descriptor", choices=EXTRACTORS)
    step: int = parameter(4, "pixels between grid points", 1, 2048)
    scales: tuple[int, ...] = parameter(
        (3, 4, 6, 8, 12), "SIFT cell sizes in pixels (keypoint sizes with opencv)", 1, 512
    )
    bands: int = parameter(1, "groups of neighbouring scales, each encoded apart", 1, 16)
    colour: float = parameter(0.15, "share of the vector given to colour descriptors", 0, 1)
    backbone: str = parameter(
        "facebook/dinov2-small", "the pretrained network: a Hugging Face repository or a folder"
    )
    precision: str = parameter(
        "int8",
        "the number format of the network's linear layers on a CPU",
        choices=("int8", "float32"),
    )

    def check(self) -> None:
        super().check()
        extractor_class(self.descriptor).check_settings(self)
        if self.bands > len(self.scales):
            raise InputError(
                f"{self.bands} bands need as many scales, not {len(self.scales)}; lower bands."
            )
