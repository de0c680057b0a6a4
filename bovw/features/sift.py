"""Dense SIFT (Lowe 2004) on the grid of VLFeat's fast mode.

A descriptor is 4 × 4 cells of 8 orientations. With cells `b` pixels apart, the descriptor at grid
point (x, y) has its cells centred on (x + i·b, y + j·b) for i, j in 0..3. Grid points start at
(0, 0), are `step` apart, and go on while the last cell's centre is inside the image.

Departures from the paper: descriptors are upright, and the Gaussian window weights whole cells
instead of pixels. Departure from VLFeat: pixels beyond the border cast no vote.
"""

from dataclasses import dataclass
from functools import cache
from math import gcd
from typing import Self

import cv2
import numpy as np

from bovw.data.pixels import resize
from bovw.features.extractor import Descriptors, Extractor, stretched_grey
from bovw.features.gradients import orientation_votes
from bovw.features.settings import DescriptorSettings
from bovw.support.jit import kernel
from bovw.support.parameters import parameter

f32 = np.float32

CELLS = 4
ORIENTATIONS = 8
LENGTH = CELLS * CELLS * ORIENTATIONS
#: Mean gradient, on intensities in 0..1, below which a patch counts as blank.
MIN_CONTRAST = 0.005


@dataclass(kw_only=True, unsafe_hash=True)
class Sift(Extractor):
    """Dense SIFT at several scales."""

    step: int = DescriptorSettings.field("step")
    scales: tuple[int, ...] = DescriptorSettings.field("scales")
    square: int = parameter(
        0, "side of a square that the image is stretched to; 0 for none", 0, 2048
    )

    title = "Dense SIFT"

    @property
    def length(self) -> int:
        return LENGTH

    @classmethod
    def from_settings(cls, settings: DescriptorSettings) -> list[Self]:
        """An extractor for each shape of the picture and each band of scales."""
        squares = [0, settings.size] if settings.shape == "both" else [0]
        bands = [tuple(band.tolist()) for band in np.array_split(settings.scales, settings.bands)]
        return [cls(step=settings.step, scales=b, square=side) for side in squares for b in bands]

    @classmethod
    def smallest_size(cls, scale: int) -> int:
        return span(scale)

    def describe(self, image: np.ndarray) -> Descriptors:
        grey = stretched_grey(image)
        return self.describe_grey(resize(grey, self.square, self.square) if self.square else grey)

    def describe_grey(self, grey: np.ndarray) -> Descriptors:
        """The descriptors of the image as it is."""
        found = [dense_sift(grey, self.step, cell) for cell in self.scales]
        return Descriptors.joined(found, [CELLS * cell for cell in self.scales], grey.shape)


def dense_sift(
    image: np.ndarray, step: int, cell: int, min_contrast: float = MIN_CONTRAST
) -> tuple[np.ndarray, np.ndarray]:
    """Describe a grey uint8 image every `step` pixels, at the scale where cells are `cell` wide.

    Returns uint8 descriptors (n, 128), of length about 512, and their centres (n, 2) as x, y in
    pixels, row by row. Blank patches are left out; an image under `span(cell)` has no patches.
    """
    if min(image.shape) < span(cell):
        return np.empty((0, LENGTH), np.uint8), np.empty((0, 2), f32)
    # Every cell centre lies on a lattice of this pitch.
    pitch = gcd(step, cell)
    return upright_sift(
        cell_lattice(image, cell, pitch), image.shape, step, cell, pitch, min_contrast
    )


def cell_lattice(image: np.ndarray, cell: int, pitch: int) -> np.ndarray:
    """The orientation histograms (rows, columns × 8) of a cell centred on every `pitch`th pixel.

    A triangle `cell` pixels wide is a sum of triangles `pitch` wide, so pixels vote once and only
    the small lattice is filtered.
    """
    smooth = cv2.GaussianBlur(image * f32(1 / 255), (0, 0), cell / 6)
    padded = cv2.copyMakeBorder(smooth, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    votes = orientation_votes(padded[None], ORIENTATIONS, pitch, 0.0, f32(0.5))
    return _triangle_filter(votes, cell // pitch)


def upright_sift(
    cells: np.ndarray,
    shape: tuple[int, ...],
    step: int,
    cell: int,
    pitch: int,
    min_contrast: float = MIN_CONTRAST,
) -> tuple[np.ndarray, np.ndarray]:
    """`dense_sift`, from the `cell_lattice` of an image of this shape."""
    grid = rows, columns = grid_shape(shape, step, cell)
    descriptors = np.empty((rows * columns, LENGTH), np.uint8)
    centres = np.empty((rows * columns, 2), f32)
    min_mass = f32(min_contrast * span(cell) ** 2)
    count = _gather(cells, grid, step, cell, pitch, window(cell), min_mass, descriptors, centres)
    return descriptors[:count], centres[:count]


def grid_shape(shape: tuple[int, ...], step: int, cell: int) -> tuple[int, int]:
    """The rows and columns of grid points in an image of this shape."""
    rows, columns = (len(range(0, side - span(cell) + 1, step)) for side in shape)
    return rows, columns


def span(cell: int) -> int:
    """The smallest image side that holds a descriptor with this cell size."""
    return (CELLS - 1) * cell + 1


@cache
def window(cell: int) -> np.ndarray:
    """The mean over each cell of a Gaussian with σ = 1.5 cells, for each of the 128 entries."""
    offsets = np.arange(1 - cell, cell) / cell + (np.arange(CELLS)[:, None] - 1.5)
    weights = np.exp(-0.5 * (offsets / 1.5) ** 2).mean(axis=1)
    return np.outer(weights, weights).repeat(ORIENTATIONS).astype(f32)


@kernel
def _triangle_filter(votes: np.ndarray, radius: int) -> np.ndarray:
    """Weight lattice points by 1 - |distance| / radius, down and then across."""
    if radius == 1:
        return votes
    rows, length = votes.shape
    margin = (radius - 1) * ORIENTATIONS
    out = np.zeros((rows, length), f32)
    line = np.empty(length + 2 * margin, f32)
    inside = line[margin:]
    for y in range(rows):
        for i in range(line.size):
            line[i] = 0
        for source in range(max(0, y - radius + 1), min(rows, y + radius)):
            weight, row = f32(1 - abs(source - y) / radius), votes[source]
            for i in range(length):
                inside[i] += weight * row[i]
        target = out[y]
        for shift in range(2 * radius - 1):
            weight, row = f32(1 - abs(shift - radius + 1) / radius), line[shift * ORIENTATIONS :]
            for i in range(length):
                target[i] += weight * row[i]
    return out


@kernel
def _gather(
    cells: np.ndarray,
    grid: tuple[int, int],
    step: int,
    cell: int,
    pitch: int,
    window: np.ndarray,
    min_mass: np.float32,
    descriptors: np.ndarray,
    centres: np.ndarray,
) -> int:
    """Collect each point's cells, and `finish` them. Returns the count."""
    rows, columns = grid
    hop, gap = step // pitch, cell // pitch
    line = np.empty((columns, len(window)), f32)
    pairs_in, pairs_out = cells.view(np.uint64), line.view(np.uint64)  # copy two floats at a time
    count = 0
    for y in range(rows):
        for j in range(CELLS):
            source = pairs_in[y * hop + j * gap]
            for x in range(columns):
                for i in range(CELLS):
                    start = np.uint64((x * hop + i * gap) * 4)
                    for k in range(4):
                        pairs_out[x, (j * CELLS + i) * 4 + k] = source[start + np.uint64(k)]
        count += finish(line, y, step, cell, window, min_mass, descriptors[count:], centres[count:])
    return count


@kernel
def finish(
    line: np.ndarray,
    y: int,
    step: int,
    cell: int,
    window: np.ndarray,
    min_mass: np.float32,
    descriptors: np.ndarray,
    centres: np.ndarray,
) -> int:
    """Normalise row y of the grid, cap it at 0.2 and normalise again. Blanks are not counted."""
    # A whole row passes through each stage together, so the processor overlaps its square roots.
    columns, count = len(line), 0
    masses, caps, scales = np.empty(columns, f32), np.empty(columns, f32), np.empty(columns, f32)
    for x in range(columns):
        mass = energy = f32(0)
        for k in range(len(window)):
            value = line[x, k] * window[k]
            line[x, k] = value
            mass += value
            energy += value * value
        masses[x], caps[x] = mass, f32(0.2) * np.sqrt(energy)
    for x in range(columns):
        cap, energy = caps[x], f32(1e-30)
        for k in range(len(window)):
            value = min(line[x, k], cap)
            energy += value * value
        scales[x] = f32(512) / np.sqrt(energy)
    for x in range(columns):
        if masses[x] >= min_mass:
            scale = scales[x]
            top = min(caps[x] * scale, f32(255))
            for k in range(len(window)):
                descriptors[count, k] = np.int32(min(line[x, k] * scale, top) + f32(0.5))
            centres[count, 0] = x * step + 1.5 * cell
            centres[count, 1] = y * step + 1.5 * cell
            count += 1
    return count
