"""Dense SIFT that is the same however the picture is turned or mirrored.

Each patch is read along its own main direction, as in Lowe 2004. Departure from the paper: that
direction is the axis of the summed doubled angles, which is steadier than a histogram's peak on
lines and stripes, and points to where most gradients do.
"""

import numpy as np

from bovw.features.gradients import turns
from bovw.features.sift import (
    CELLS,
    LENGTH,
    MIN_CONTRAST,
    ORIENTATIONS,
    finish,
    grid_shape,
    span,
    window,
)
from bovw.support.jit import kernel

f32 = np.float32

_ANGLES = 64
_TURNS = np.arange(_ANGLES) * 2 * np.pi / _ANGLES
_COSINES, _SINES = np.cos(_TURNS).astype(f32), np.sin(_TURNS).astype(f32)


def turned_sift(
    cells: np.ndarray, shape: tuple[int, ...], step: int, cell: int, pitch: int
) -> tuple[np.ndarray, np.ndarray]:
    """As `upright_sift`. The lattice's pitch must be at most half a cell."""
    grid = rows, columns = grid_shape(shape, step, cell)
    descriptors = np.empty((rows * columns, LENGTH), np.uint8)
    centres = np.empty((rows * columns, 2), f32)
    min_mass, lattice = f32(MIN_CONTRAST * span(cell) ** 2), cells.reshape(len(cells), -1, 8)
    count = _gather(lattice, grid, step, cell, pitch, window(cell), min_mass, descriptors, centres)
    return descriptors[:count], centres[:count]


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
    line, count = np.empty((grid[1], LENGTH), f32), 0
    patch, gap = np.empty((CELLS * CELLS, ORIENTATIONS), f32), f32(cell / pitch)
    for y in range(grid[0]):
        for x in range(grid[1]):
            across, down = (
                f32((x * step + 1.5 * cell) / pitch),
                f32((y * step + 1.5 * cell) / pitch),
            )
            _sample(cells, across, down, gap * f32(0.6), 0, patch)
            angle = _direction(patch, window)
            _sample(cells, across, down, gap, angle, patch)
            _turn_bins(patch, angle, line[x])
        count += finish(line, y, step, cell, window, min_mass, descriptors[count:], centres[count:])
    return count


@kernel
def _sample(
    cells: np.ndarray, x: np.float32, y: np.float32, gap: np.float32, angle: int, patch: np.ndarray
) -> None:
    """The histograms nearest to 4 × 4 points, `gap` apart, on a grid turned about (x, y)."""
    cos, sin = gap * _COSINES[angle], gap * _SINES[angle]
    for j in range(CELLS):
        for i in range(CELLS):
            along, beside = f32(i - 1.5), f32(j - 1.5)
            column = min(max(int(x + cos * along - sin * beside + f32(0.5)), 0), cells.shape[1] - 1)
            row = min(max(int(y + sin * along + cos * beside + f32(0.5)), 0), len(cells) - 1)
            for k in range(ORIENTATIONS):
                patch[j * CELLS + i, k] = cells[np.uint32(row), np.uint32(column), k]


@kernel
def _direction(patch: np.ndarray, window: np.ndarray) -> int:
    """In 64ths of a turn."""
    right = down = axis_x = axis_y = f32(0)
    for k in range(ORIENTATIONS):
        total = f32(0)
        for place in range(CELLS * CELLS):
            total += patch[place, k] * window[place * ORIENTATIONS]
        right += total * _COSINES[8 * k]
        down += total * _SINES[8 * k]
        axis_x += total * _COSINES[16 * k % _ANGLES]
        axis_y += total * _SINES[16 * k % _ANGLES]
    angle = int(turns(axis_x, axis_y) * f32(_ANGLES / 2) + f32(0.5))
    is_backward = right * _COSINES[angle] + down * _SINES[angle] < 0
    return (angle + is_backward * _ANGLES // 2) % _ANGLES


@kernel
def _turn_bins(patch: np.ndarray, angle: int, out: np.ndarray) -> None:
    """Count orientations from `angle`, and mirror the patch if its lower half is the stronger."""
    first, share, balance = angle // 8, f32(angle % 8 / 8), f32(0)
    for place in range(CELLS * CELLS // 2):
        for k in range(ORIENTATIONS):
            balance += patch[place, k] - patch[CELLS * CELLS // 2 + place, k]
    for k in range(ORIENTATIONS):
        low = np.uint32((first + (k if balance >= 0 else ORIENTATIONS - k)) % ORIENTATIONS)
        high = np.uint32((low + 1) % ORIENTATIONS)
        for place in range(CELLS * CELLS):
            source = np.uint32(
                place if balance >= 0 else place ^ 12
            )  # the same column, upside down
            value = patch[source, low]
            out[place * ORIENTATIONS + k] = value + share * (patch[source, high] - value)
