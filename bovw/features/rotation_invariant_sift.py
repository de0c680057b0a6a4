"""Dense SIFT that is the same however the picture is rotated or mirrored.

Read sift.py first: it explains cells and the lattice of histograms. Here each patch is read along
its own main direction, as in Lowe 2004, so the patch turns with the picture.

Departure from the paper: the main direction is not the peak of a histogram, but an average of the
gradients' directions, which is steadier on lines and stripes; see `_main_direction`.
"""

import numpy as np

from bovw.features.gradients import angle_in_turns
from bovw.features.sift import (
    CELLS,
    LENGTH,
    MIDDLE,
    MIN_CONTRAST,
    ORIENTATIONS,
    gaussian_window,
    grid_shape,
    normalise_row,
    span,
)
from bovw.support.jit import kernel

f32 = np.float32

#: An angle is a whole number of steps, of which a circle has this many.
_ANGLES = 64
_ANGLES_PER_BIN = _ANGLES // ORIENTATIONS
_RADIANS = np.arange(_ANGLES) * 2 * np.pi / _ANGLES
_COSINES = np.cos(_RADIANS).astype(f32)
_SINES = np.sin(_RADIANS).astype(f32)

#: A patch's direction is found in its middle, which is this share of its width.
_DIRECTION_WIDTH = 0.6
_PATCH_CELLS = CELLS * CELLS
#: The cells are numbered in reading order. Flipping these bits of a number turns row j into 3 - j.
_ROW_BITS = 0b1100


def rotation_invariant_sift(
    lattice: np.ndarray, shape: tuple[int, ...], step: int, cell: int, pitch: int
) -> tuple[np.ndarray, np.ndarray]:
    """Read descriptors (n, 128) and centres (n, 2) off the `cell_lattice` of an image.

    `shape` is that image's shape. `pitch`, the distance between lattice points, must be at most
    half a cell.
    """
    rows, columns = grid_shape(shape, step, cell)
    descriptors = np.empty((rows * columns, LENGTH), np.uint8)
    centres = np.empty((rows * columns, 2), f32)
    histograms = lattice.reshape(len(lattice), -1, ORIENTATIONS)
    window = gaussian_window(cell)
    # A patch whose gradients add up to less than this is blank.
    min_mass = f32(MIN_CONTRAST * span(cell) ** 2)
    count = _describe_grid(
        histograms, (rows, columns), step, cell, pitch, window, min_mass, descriptors, centres
    )
    return descriptors[:count], centres[:count]


@kernel
def _describe_grid(
    histograms: np.ndarray,
    grid: tuple[int, int],
    step: int,
    cell: int,
    pitch: int,
    window: np.ndarray,
    min_mass: np.float32,
    descriptors: np.ndarray,
    centres: np.ndarray,
) -> int:
    """Fill `descriptors` and `centres` from each grid point's patch, and return their count."""
    rows, columns = grid
    line = np.empty((columns, LENGTH), f32)
    patch = np.empty((_PATCH_CELLS, ORIENTATIONS), f32)
    gap = f32(cell / pitch)  # between a patch's cells, in lattice points
    count = 0
    for y in range(rows):
        for x in range(columns):
            centre_x = f32((x * step + MIDDLE * cell) / pitch)
            centre_y = f32((y * step + MIDDLE * cell) / pitch)
            # The patch is read twice: upright to find its direction, and then along that.
            _read_patch(histograms, centre_x, centre_y, gap * f32(_DIRECTION_WIDTH), 0, patch)
            angle = _main_direction(patch, window)
            _read_patch(histograms, centre_x, centre_y, gap, angle, patch)
            _rotate_bins(patch, angle, line[x])
        count += normalise_row(
            line, y, step, cell, window, min_mass, descriptors[count:], centres[count:]
        )
    return count


@kernel
def _read_patch(
    histograms: np.ndarray,
    x: np.float32,
    y: np.float32,
    gap: np.float32,
    angle: int,
    patch: np.ndarray,
) -> None:
    """Fill `patch` (16, 8) with the histograms nearest to 4 × 4 points, which are `gap` apart.

    The points are centred on (x, y), and rotated about it by `angle`.
    """
    cos = gap * _COSINES[angle]
    sin = gap * _SINES[angle]
    last_row = len(histograms) - 1
    last_column = histograms.shape[1] - 1
    for j in range(CELLS):
        for i in range(CELLS):
            along = f32(i - MIDDLE)
            beside = f32(j - MIDDLE)
            column = min(max(int(x + cos * along - sin * beside + f32(0.5)), 0), last_column)
            row = min(max(int(y + sin * along + cos * beside + f32(0.5)), 0), last_row)
            for k in range(ORIENTATIONS):
                patch[j * CELLS + i, k] = histograms[np.uint32(row), np.uint32(column), k]


@kernel
def _main_direction(patch: np.ndarray, window: np.ndarray) -> int:
    """The angle, from 0 to 63, in which most of the patch's gradients point.

    Opposite gradients, as on the two sides of a line, would cancel in a sum. Doubling their angles
    makes them agree: 10° and 190° both become 20°. Half the angle of that doubled sum is the axis
    along which the gradients lie.
    """
    sum_x, sum_y = f32(0), f32(0)
    doubled_x, doubled_y = f32(0), f32(0)
    for k in range(ORIENTATIONS):
        strength = f32(0)
        for place in range(_PATCH_CELLS):
            cell_weight = window[place * ORIENTATIONS]  # the same for all of a cell's 8 bins
            strength += patch[place, k] * cell_weight
        bin_angle = _ANGLES_PER_BIN * k
        sum_x += strength * _COSINES[bin_angle]
        sum_y += strength * _SINES[bin_angle]
        doubled_x += strength * _COSINES[2 * bin_angle % _ANGLES]
        doubled_y += strength * _SINES[2 * bin_angle % _ANGLES]
    angle = int(angle_in_turns(doubled_x, doubled_y) * f32(_ANGLES / 2) + f32(0.5))
    # The plain sum chooses between the two ends of the axis.
    if sum_x * _COSINES[angle] + sum_y * _SINES[angle] < 0:
        angle += _ANGLES // 2
    return angle % _ANGLES


@kernel
def _rotate_bins(patch: np.ndarray, angle: int, out: np.ndarray) -> None:
    """Copy `patch` (16, 8) to `out` (128,), with its orientations counted from `angle`.

    A patch whose lower half has the stronger gradients is flipped upside down. A patch and its
    mirror image then give the same descriptor.
    """
    upper_minus_lower = f32(0)
    for place in range(_PATCH_CELLS // 2):
        for k in range(ORIENTATIONS):
            upper_minus_lower += patch[place, k] - patch[_PATCH_CELLS // 2 + place, k]
    is_unflipped = upper_minus_lower >= 0

    # The angle lies between two bins, so each new bin is interpolated from two old ones.
    first_bin = angle // _ANGLES_PER_BIN
    share = f32(angle % _ANGLES_PER_BIN / _ANGLES_PER_BIN)
    for k in range(ORIENTATIONS):
        offset = k if is_unflipped else ORIENTATIONS - k
        low = np.uint32((first_bin + offset) % ORIENTATIONS)
        high = np.uint32((low + 1) % ORIENTATIONS)
        for place in range(_PATCH_CELLS):
            upside_down = place ^ _ROW_BITS  # the same column, in the opposite row
            source = np.uint32(place if is_unflipped else upside_down)
            value = patch[source, low]
            out[place * ORIENTATIONS + k] = value + share * (patch[source, high] - value)
