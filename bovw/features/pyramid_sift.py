"""Dense SIFT on an image pyramid, in three forms that share their gradients.

Read sift.py first: it explains cells, scales and the lattice of histograms. Here the cells stay
small, and a coarse scale is read from a shrunken copy of the picture, which costs less. The pyramid
is the stack of those copies, with a level for each scale. All scales share one vocabulary, so a
texture or a part of an object can match at another size.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from bovw.data.pixels import resize
from bovw.features.extractor import Described, Descriptors, Extractor, stretched_grey
from bovw.features.rotation_invariant_sift import rotation_invariant_sift
from bovw.features.sift import CELLS, LENGTH, ORIENTATIONS, Sift, cell_lattice, span, upright_sift
from bovw.support.parameters import parameter

#: What model files call the rotation-invariant form.
ROTATION_INVARIANT = "turned"
#: The picture is shrunk until a cell is at most this many pixels wide.
_LARGEST_CELL = 4


@dataclass(kw_only=True, unsafe_hash=True)
class PyramidSift(Sift):
    """Dense SIFT whose coarse scales are read from a shrunken picture.

    The form "upright" is plain SIFT. The form "unsigned" counts opposite gradients together, so it
    cannot tell dark from light. The form "turned" is that of rotation_invariant_sift.py.
    """

    form: str = parameter(
        "upright", "kind of SIFT", choices=("upright", "unsigned", ROTATION_INVARIANT)
    )

    uses_pyramid = True

    @property
    def length(self) -> int:
        return LENGTH // 2 if self.form == "unsigned" else LENGTH

    @classmethod
    def smallest_size(cls, scale: int) -> int:
        return scale

    def sees(self) -> set[str]:
        return {"texture"} if self.form == ROTATION_INVARIANT else super().sees()

    def mirror(self) -> np.ndarray | None:
        if self.form == ROTATION_INVARIANT:
            return None
        # A mirror reverses each row of cells, and turns an orientation θ into 180° - θ.
        n_bins = self.length // CELLS**2
        entries = np.arange(self.length).reshape(CELLS, CELLS, n_bins)
        mirrored_bins = (ORIENTATIONS // 2 - np.arange(n_bins)) % n_bins
        return entries[:, ::-1, mirrored_bins].ravel()

    def describe(self, image: np.ndarray) -> Descriptors:
        return self.describe_together([self], image)[self]

    @classmethod
    def describe_together(cls, extractors: Sequence[Self], image: np.ndarray) -> Described:
        """The descriptors of several extractors, which share the levels of one pyramid."""
        grey = stretched_grey(image)
        levels: dict[tuple[int, int], _Level] = {}
        described: dict[Extractor, Descriptors] = {}
        for extractor in extractors:
            by_scale = []
            for scale in extractor.scales:
                key = extractor.square, scale
                if key not in levels:
                    levels[key] = _build_level(extractor._reshaped(grey), scale)
                by_scale.append(levels[key].descriptors(extractor.form, extractor.step))
            described[extractor] = Descriptors.stacked(by_scale)
        return described


@dataclass(kw_only=True, unsafe_hash=True)
class UnsignedSift(PyramidSift):
    """Dense SIFT that counts opposite gradients together, which is the default descriptor.

    An outline is then the same on a light and a dark background, so training needs fewer pictures.
    """

    form: str = parameter("unsigned", "kind of SIFT", choices=("unsigned",))

    # The last comma is meant: the report goes on with "describes it every 4 pixels".
    title = "Dense SIFT, with opposite gradients counted together,"


@dataclass(frozen=True)
class _Level:
    """One level of the pyramid: the cells' histograms in a picture that is shrunk by `zoom`."""

    zoom: float
    #: The shrunken picture's height and width.
    shape: tuple[int, int]
    #: The `cell_lattice`, with its cell width and pitch in the shrunken picture's pixels.
    lattice: np.ndarray
    cell: int
    pitch: int
    #: The upright descriptors that have been read, by step. The unsigned form reuses them.
    upright: dict[int, Descriptors] = field(default_factory=dict)

    def descriptors(self, form: str, step: int) -> Descriptors:
        """This level's descriptors, about `step` pixels apart in the unshrunken picture."""
        if form == ROTATION_INVARIANT:
            return self._read(rotation_invariant_sift, step)
        if step not in self.upright:
            self.upright[step] = self._read(upright_sift, step)
        upright = self.upright[step]
        if form == "unsigned":
            return upright._replace(values=_merge_opposite_bins(upright.values))
        return upright

    def _read(self, sift: Callable[..., tuple[np.ndarray, np.ndarray]], step: int) -> Descriptors:
        # Grid points must lie on the lattice, so the step is rounded to a multiple of the pitch.
        shrunken_step = self.pitch * max(round(step * self.zoom / self.pitch), 1)
        found = sift(self.lattice, self.shape, shrunken_step, self.cell, self.pitch)
        return Descriptors.joined([found], [CELLS * self.cell], self.shape)


def _build_level(grey: np.ndarray, scale: int) -> _Level:
    """The level for cells that are `scale` pixels wide in this grey image."""
    cell = min(scale, _LARGEST_CELL)
    zoom = cell / scale
    # The rotation-invariant form needs lattice points that are at most half a cell apart.
    pitch = cell // 2 if cell == _LARGEST_CELL else 1
    height, width = (max(round(side * zoom), span(cell)) for side in grey.shape)
    lattice = cell_lattice(resize(grey, width, height), cell, pitch)
    return _Level(zoom, (height, width), lattice, cell, pitch)


def _merge_opposite_bins(values: np.ndarray) -> np.ndarray:
    """Shorten descriptors (n, 128) to (n, 64): the mean of each orientation and its opposite."""
    # A cell has 8 bins of one byte, and bin k + 4 is opposite bin k. Viewing 4 bins as one uint32
    # is a fast way to separate bins 0-3 from bins 4-7.
    halves = values.view(np.uint32).reshape(-1, 2)
    forward = halves[:, 0].copy().view(np.uint8)
    backward = halves[:, 1].copy().view(np.uint8)
    means = (forward | backward) - ((forward ^ backward) >> 1)  # (a + b + 1) // 2 without overflow
    return means.reshape(len(values), LENGTH // 2)
