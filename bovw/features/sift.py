"""Dense SIFT (Lowe 2004) on the grid of VLFeat's fast mode.

SIFT describes a square patch by its gradients. It divides the patch into 4 × 4 cells, and each
cell has a histogram of 8 orientations, in which a gradient counts by its strength. That makes 128
numbers. Dense SIFT does this at every point of a regular grid.

With cells `b` pixels apart, the descriptor at grid point (x, y) has its cells centred on
(x + i·b, y + j·b) for i, j in 0..3. Grid points start at (0, 0), are `step` apart, and go on while
the last cell's centre is inside the image.

Neighbouring patches share cells. So the cells' histograms are computed first, on a finer grid that
is called the lattice, whose points are `pitch` pixels apart. Start reading at `dense_sift`.

Departures from the paper: patches are upright, not turned to their main direction, and the Gaussian
window weights whole cells instead of pixels. Departure from the VLFeat library: pixels beyond the
border cast no vote.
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
#: A patch's centre lies this many cells from the centre of its first cell.
MIDDLE = (CELLS - 1) / 2
#: Mean gradient, on intensities in 0..1, below which a patch counts as blank.
MIN_CONTRAST = 0.005

#: The image is blurred by a Gaussian whose σ is a cell's width divided by this, as in VLFeat.
_MAGNIFICATION = 6
#: The σ, in cells, of the Gaussian window that makes a patch's outer cells count for less.
_WINDOW_SIGMA = 1.5
#: No entry of a unit descriptor may exceed this, so that one strong edge does not drown the rest.
_CAP = 0.2
#: A descriptor is scaled to this norm, at which its entries fit in bytes.
_NORM = 512
#: A cell's histogram is copied as this many pairs of floats, which is quicker than one by one.
_PAIRS = ORIENTATIONS // 2


@dataclass(kw_only=True, unsafe_hash=True)
class Sift(Extractor):
    """Dense SIFT at several scales. A scale is the width of a cell, in pixels."""

    step: int = DescriptorSettings.field("step")
    scales: tuple[int, ...] = DescriptorSettings.field("scales")
    square: int = parameter(
        0, "side of a square that the picture is stretched to; 0 for none", 0, 2048
    )

    title = "Dense SIFT"

    @property
    def length(self) -> int:
        return LENGTH

    @classmethod
    def from_settings(cls, settings: DescriptorSettings) -> list[Self]:
        """An extractor for each shape of the picture and each band, or group, of scales."""
        # 0 leaves the picture's shape as it is.
        squares = [0, settings.size] if settings.shape == "both" else [0]
        extractors = []
        for square in squares:
            for band in np.array_split(settings.scales, settings.bands):
                scales = tuple(band.tolist())
                extractors.append(cls(step=settings.step, scales=scales, square=square))
        return extractors

    @classmethod
    def smallest_size(cls, scale: int) -> int:
        return span(scale)

    def describe(self, image: np.ndarray) -> Descriptors:
        return self.describe_grey(self._reshaped(stretched_grey(image)))

    def describe_grey(self, grey: np.ndarray) -> Descriptors:
        """The descriptors of a grey image (H, W), which is not resized again."""
        by_scale = [dense_sift(grey, self.step, cell) for cell in self.scales]
        return Descriptors.joined(by_scale, [CELLS * cell for cell in self.scales], grey.shape)

    def _reshaped(self, grey: np.ndarray) -> np.ndarray:
        """The image, stretched to a square if this extractor asks for one."""
        return resize(grey, self.square, self.square) if self.square else grey


def dense_sift(
    image: np.ndarray, step: int, cell: int, min_contrast: float = MIN_CONTRAST
) -> tuple[np.ndarray, np.ndarray]:
    """Describe a grey uint8 image every `step` pixels, at the scale where cells are `cell` wide.

    Returns uint8 descriptors (n, 128), of norm about 512, and their centres (n, 2) as x, y in
    pixels, row by row. Blank patches are left out; an image under `span(cell)` has no patches.
    """
    if min(image.shape) < span(cell):
        return np.empty((0, LENGTH), np.uint8), np.empty((0, 2), f32)
    # With this pitch, the centre of every patch's every cell is a lattice point. So each cell's
    # histogram is computed once, however many patches share it.
    pitch = gcd(step, cell)
    lattice = cell_lattice(image, cell, pitch)
    return upright_sift(lattice, image.shape, step, cell, pitch, min_contrast)


def cell_lattice(image: np.ndarray, cell: int, pitch: int) -> np.ndarray:
    """The orientation histograms (rows, columns × 8) of a cell centred on every `pitch`th pixel.

    A pixel's weight in a cell falls linearly from 1 at the centre to 0 at `cell` pixels away, which
    plots as a triangle. That triangle is a weighted sum of narrow ones, which reach `pitch` pixels.
    So pixels vote only for their nearest lattice points, and a filter then sums the lattice.
    """
    smooth = cv2.GaussianBlur(image * f32(1 / 255), (0, 0), cell / _MAGNIFICATION)
    padded = cv2.copyMakeBorder(smooth, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    votes = orientation_votes(padded[None], ORIENTATIONS, pitch, shift=0.0, gain=f32(0.5))
    return _triangle_filter(votes, cell // pitch)


def upright_sift(
    lattice: np.ndarray,
    shape: tuple[int, ...],
    step: int,
    cell: int,
    pitch: int,
    min_contrast: float = MIN_CONTRAST,
) -> tuple[np.ndarray, np.ndarray]:
    """Read descriptors (n, 128) and centres (n, 2) off the `cell_lattice` of an image.

    `shape` is that image's shape. The other arguments are as in `dense_sift` and `cell_lattice`.
    """
    rows, columns = grid_shape(shape, step, cell)
    descriptors = np.empty((rows * columns, LENGTH), np.uint8)
    centres = np.empty((rows * columns, 2), f32)
    window = gaussian_window(cell)
    min_mass = f32(min_contrast * span(cell) ** 2)  # a patch's mass is the sum of its gradients
    count = _describe_grid(
        lattice, (rows, columns), step, cell, pitch, window, min_mass, descriptors, centres
    )
    return descriptors[:count], centres[:count]


def grid_shape(shape: tuple[int, ...], step: int, cell: int) -> tuple[int, int]:
    """How many rows and columns of grid points an image of this shape has."""
    height, width = shape
    rows = range(0, height - span(cell) + 1, step)
    columns = range(0, width - span(cell) + 1, step)
    return len(rows), len(columns)


def span(cell: int) -> int:
    """The smallest image side that holds a descriptor with this cell size."""
    return (CELLS - 1) * cell + 1


@cache
def gaussian_window(cell: int) -> np.ndarray:
    """The weight (128,) of each entry of a descriptor: the mean of a Gaussian over its cell."""
    within_cell = np.arange(1 - cell, cell) / cell
    cell_centres = np.arange(CELLS)[:, None] - MIDDLE
    weights = np.exp(-0.5 * ((within_cell + cell_centres) / _WINDOW_SIGMA) ** 2).mean(axis=1)
    return np.outer(weights, weights).repeat(ORIENTATIONS).astype(f32)


@kernel
def _triangle_filter(votes: np.ndarray, radius: int) -> np.ndarray:
    """Sum the histograms around each lattice point, with the weights 1 - |distance| / radius.

    Each row is summed down the columns into `line`, which has zeros at both ends, and then across.
    """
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
            weight = f32(1 - abs(source - y) / radius)
            row = votes[source]
            for i in range(length):
                inside[i] += weight * row[i]
        target = out[y]
        for shift in range(2 * radius - 1):
            weight = f32(1 - abs(shift - radius + 1) / radius)
            row = line[shift * ORIENTATIONS :]
            for i in range(length):
                target[i] += weight * row[i]
    return out


@kernel
def _describe_grid(
    lattice: np.ndarray,
    grid: tuple[int, int],
    step: int,
    cell: int,
    pitch: int,
    window: np.ndarray,
    min_mass: np.float32,
    descriptors: np.ndarray,
    centres: np.ndarray,
) -> int:
    """Fill `descriptors` and `centres` from each grid point's 16 cells, and return their count."""
    rows, columns = grid
    # The distances between grid points, and between a patch's cells, in lattice points.
    hop = step // pitch
    gap = cell // pitch
    line = np.empty((columns, len(window)), f32)
    # The loops below only copy histograms to `line`. A uint64 view moves two floats at a time.
    pairs_in = lattice.view(np.uint64)
    pairs_out = line.view(np.uint64)
    count = 0
    for y in range(rows):
        for j in range(CELLS):
            source = pairs_in[y * hop + j * gap]
            for x in range(columns):
                for i in range(CELLS):
                    start = np.uint64((x * hop + i * gap) * _PAIRS)
                    for k in range(_PAIRS):
                        pairs_out[x, (j * CELLS + i) * _PAIRS + k] = source[start + np.uint64(k)]
        count += normalise_row(
            line, y, step, cell, window, min_mass, descriptors[count:], centres[count:]
        )
    return count


@kernel
def normalise_row(
    line: np.ndarray,
    y: int,
    step: int,
    cell: int,
    window: np.ndarray,
    min_mass: np.float32,
    descriptors: np.ndarray,
    centres: np.ndarray,
) -> int:
    """Turn `line` (columns, 128), the raw histograms of the patches in row y, into descriptors.

    Each patch is weighted by the window, normalised, capped and normalised again. A patch whose
    entries sum to less than `min_mass` is blank. The other patches are written to `descriptors`
    and `centres`, and their count is returned.
    """
    # A whole row passes through each stage together, so the processor overlaps its square roots.
    columns = len(line)
    masses = np.empty(columns, f32)
    caps = np.empty(columns, f32)
    scales = np.empty(columns, f32)
    # 1. Apply the window. Scaling the cap by the patch's norm spares the first normalisation.
    for x in range(columns):
        mass = f32(0)
        energy = f32(0)
        for k in range(len(window)):
            value = line[x, k] * window[k]
            line[x, k] = value
            mass += value
            energy += value * value
        masses[x] = mass
        caps[x] = f32(_CAP) * np.sqrt(energy)
    # 2. Find the scale that gives the capped patch the norm `_NORM`.
    for x in range(columns):
        cap = caps[x]
        energy = f32(1e-30)
        for k in range(len(window)):
            value = min(line[x, k], cap)
            energy += value * value
        scales[x] = f32(_NORM) / np.sqrt(energy)
    # 3. Scale, cap and round the patches that are not blank.
    count = 0
    for x in range(columns):
        if masses[x] >= min_mass:
            scale = scales[x]
            top = min(caps[x] * scale, f32(255))
            for k in range(len(window)):
                descriptors[count, k] = np.int32(min(line[x, k] * scale, top) + f32(0.5))
            centres[count, 0] = x * step + MIDDLE * cell
            centres[count, 1] = y * step + MIDDLE * cell
            count += 1
    return count
