"""Dense SIFT over several octaves, in three forms that share their gradients.

One vocabulary for all scales lets a texture or a part match at another size. Coarse scales are
read from a shrunken picture, so each costs less than the one before.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bovw.data.pixels import resize
from bovw.features.extractor import Described, Descriptors, Extractor, stretched_grey
from bovw.features.sift import CELLS, LENGTH, ORIENTATIONS, Sift, cell_lattice, span, upright_sift
from bovw.features.turned_sift import turned_sift
from bovw.support.parameters import parameter

#: The picture is shrunk until a cell has at most this many pixels.
_CELL = 4


@dataclass(kw_only=True, unsafe_hash=True)
class PyramidSift(Sift):
    """`upright` is plain SIFT, `unsigned` cannot tell dark from light, and `turned` has no up."""

    form: str = parameter("upright", "kind of SIFT", choices=("upright", "unsigned", "turned"))

    uses_pyramid = True

    @property
    def length(self) -> int:
        return LENGTH // 2 if self.form == "unsigned" else LENGTH

    @classmethod
    def smallest_size(cls, scale: int) -> int:
        return scale

    def sees(self) -> set[str]:
        return {"texture"} if self.form == "turned" else super().sees()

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
        grey, levels, described = stretched_grey(image), {}, dict[Extractor, Descriptors]()
        for extractor in extractors:
            side, found = extractor.square, []
            for scale in extractor.scales:
                if (side, scale) not in levels:
                    levels[side, scale] = _Level(resize(grey, side, side) if side else grey, scale)
                found.append(levels[side, scale].descriptors(extractor.form, extractor.step))
            described[extractor] = Descriptors.stacked(found)
        return described


@dataclass(kw_only=True, unsafe_hash=True)
class UnsignedSift(PyramidSift):
    """An outline is the same on a lighter and a darker ground, so few pictures go further."""

    form: str = parameter("unsigned", "kind of SIFT", choices=("unsigned",))

    title = "Dense SIFT, with opposite gradients counted together,"


class _Level:
    """The cells of one scale."""

    def __init__(self, grey: np.ndarray, scale: int) -> None:
        self.cell = cell = min(scale, _CELL)
        self.zoom, self.pitch = cell / scale, 2 if cell == _CELL else 1
        height, width = (max(round(side * self.zoom), span(cell)) for side in grey.shape)
        self.shape = height, width
        self.cells = cell_lattice(resize(grey, width, height), cell, self.pitch)
        self.upright: dict[int, Descriptors] = {}

    def descriptors(self, form: str, step: int) -> Descriptors:
        if form == "turned":
            return self._read(turned_sift, step)
        if step not in self.upright:
            self.upright[step] = self._read(upright_sift, step)
        plain = self.upright[step]
        return plain if form == "upright" else plain._replace(values=_unsigned(plain.values))

    def _read(self, sift: Callable[..., tuple[np.ndarray, np.ndarray]], step: int) -> Descriptors:
        hop = max(round(step * self.zoom / self.pitch), 1)
        found = sift(self.cells, self.shape, hop * self.pitch, self.cell, self.pitch)
        return Descriptors.joined([found], [CELLS * self.cell], self.shape)


def _unsigned(values: np.ndarray) -> np.ndarray:
    """The mean of each orientation and its opposite."""
    # A cell's first four bytes and its last four, each moved as one number.
    forward, backward = (
        half.copy().view(np.uint8) for half in values.view(np.uint32).reshape(-1, 2).T
    )
    means = (forward | backward) - ((forward ^ backward) >> 1)  # (a + b + 1) // 2 without overflow
    return means.reshape(len(values), LENGTH // 2)
