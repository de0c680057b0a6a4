"""Dense SIFT over several octaves, in three forms that share their gradients.

One vocabulary for all scales lets a texture or a part match at another size. Coarse scales are
read from a shrunken picture, so each costs less than the one before.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bovw.data.pixels import resize
from bovw.features.extractor import Described, Descriptors, Extractor, stretched_grey
from bovw.features.settings import DescriptorSettings
from bovw.features.sift import CELLS, LENGTH, ORIENTATIONS, cell_lattice, span, upright_sift
from bovw.features.turned_sift import turned_sift
from bovw.support.jit import kernel
from bovw.support.parameters import parameter

#: The picture is shrunk until a cell has at most this many pixels.
_CELL = 4


@dataclass(kw_only=True, unsafe_hash=True)
class PyramidSift(Extractor):
    """`upright` is plain SIFT, `unsigned` takes dark on light for light on dark, and `turned` has no up."""

    form: str = parameter("upright", "kind of SIFT", choices=("upright", "unsigned", "turned"))
    step: int = DescriptorSettings.field("step")
    scales: tuple[int, ...] = DescriptorSettings.field("scales")

    @property
    def length(self) -> int:
        return LENGTH // 2 if self.form == "unsigned" else LENGTH

    @classmethod
    def from_settings(cls, settings: DescriptorSettings) -> list[Self]:
        return [cls(step=settings.step, scales=settings.scales)]

    def mirror(self) -> np.ndarray | None:
        if self.form == "turned":
            return None
        bins = self.length // CELLS**2
        entries = np.arange(self.length).reshape(CELLS, CELLS, bins)
        return entries[:, ::-1, (ORIENTATIONS // 2 - np.arange(bins)) % bins].ravel()

    def describe(self, image: np.ndarray) -> Descriptors:
        return self.describe_together([self], image)[self]

    @classmethod
    def describe_together(cls, extractors: Sequence[Self], image: np.ndarray) -> Described:
        grey, described = stretched_grey(image), dict[Extractor, Descriptors]()
        for step, scales in {(extractor.step, extractor.scales) for extractor in extractors}:
            forms = {extractor.form for extractor in extractors}
            levels = [_level(grey, step, scale, forms) for scale in scales]
            for form in forms:
                key = cls(form=form, step=step, scales=scales)
                described[key] = Descriptors.stacked([level[form] for level in levels])
        return described


def _level(grey: np.ndarray, step: int, scale: int, forms: set[str]) -> dict[str, Descriptors]:
    cell = min(scale, _CELL)
    width, height = (max(round(side * cell / scale), span(cell)) for side in grey.shape[::-1])
    pitch = 2 if cell == _CELL else 1
    cells = cell_lattice(resize(grey, width, height), cell, pitch)
    geometry = (height, width), pitch * max(round(step * cell / scale / pitch), 1), cell, pitch
    found = {}
    if "turned" in forms:
        found["turned"] = turned_sift(cells, *geometry)
    if forms != {"turned"}:
        values, centres = found["upright"] = upright_sift(cells, *geometry)
        if "unsigned" in forms:
            found["unsigned"] = _unsigned(values), centres
    return {form: Descriptors.joined([found[form]], [CELLS * cell], geometry[0]) for form in forms}


@kernel
def _unsigned(values: np.ndarray) -> np.ndarray:
    """The mean of each orientation and its opposite."""
    cells = values.reshape(-1, ORIENTATIONS)
    means = np.empty((len(cells), ORIENTATIONS // 2), np.uint8)
    for n in range(len(cells)):
        for k in range(ORIENTATIONS // 2):
            means[n, k] = (cells[n, k] + cells[n, k + ORIENTATIONS // 2] + 1) // 2
    return means.reshape(len(values), LENGTH // 2)
