"""Pooling descriptors' votes over a grid of spatial cells (Lazebnik, Schmid and Ponce 2006).

A descriptor is shared bilinearly between the four nearest cell centres, so that a small shift
makes a small change.
"""

from typing import NamedTuple

import numpy as np

from bovw.support.jit import kernel

f32 = np.float32


class Votes(NamedTuple):
    """Each of n points (n, d) votes for t words (t, n) with a weight each (t, n)."""

    points: np.ndarray
    words: np.ndarray
    weights: np.ndarray


def pool(
    votes: Votes,
    positions: np.ndarray,
    side: int,
    n_words: int,
    moments: int,
    use_max: bool,
    rings: bool = False,
) -> np.ndarray:
    """Sums (side², words, 1 + moments × d) of weight, weight × x and weight × x², in that order.

    With `use_max`, the first holds the largest weight instead of the sum. With `rings`, the cells
    are `side` rings.
    """
    sums = np.zeros(
        (side if rings else side * side, n_words, 1 + moments * votes.points.shape[1]), f32
    )
    _accumulate(*votes, *shares_of(positions, side, rings), moments, use_max, sums)
    return sums


def shares_of(positions: np.ndarray, side: int, rings: bool) -> tuple[np.ndarray, np.ndarray]:
    """The cells or rings around each position, and its share of each."""
    return ring_shares(positions, side) if rings else cell_shares(positions, side)


@kernel
def ring_shares(positions: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """As `cell_shares`, for rings about the middle. The corners, which a turn changes, fade out."""
    rings, shares = np.empty((len(positions), 2), np.uint32), np.empty((len(positions), 2), f32)
    for i in range(len(positions)):
        radius = 2 * np.sqrt((positions[i, 0] - 0.5) ** 2 + (positions[i, 1] - 0.5) ** 2)
        place = min(max(radius * count - 0.5, 0), count - 1)
        fade, outward = min(max((1.15 - radius) / 0.3, 0), 1), place - int(place)
        rings[i, 0], rings[i, 1] = int(place), min(int(place) + 1, count - 1)
        shares[i, 0], shares[i, 1] = fade * (1 - outward), fade * outward
    return rings, shares


def centre_weights(side: int, strength: float) -> np.ndarray:
    """exp(-strength × r²) for each cell (side²,), where r is 1 at the middle of an edge."""
    along = np.exp(-strength * ((2 * np.arange(side) + 1) / side - 1) ** 2)
    return np.outer(along, along).ravel().astype(f32)


@kernel
def cell_shares(positions: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """The four cells (n, 4) around each position in 0..1, and its share of each (n, 4)."""
    cells, shares = np.empty((len(positions), 4), np.uint32), np.empty((len(positions), 4), f32)
    last = f32(side - 1)
    for i in range(len(positions)):
        x = min(max(positions[i, 0] * f32(side) - f32(0.5), f32(0)), last)
        y = min(max(positions[i, 1] * f32(side) - f32(0.5), f32(0)), last)
        column, row = int(x), int(y)
        right, down = x - f32(column), y - f32(row)
        for corner in range(4):
            dy, dx = corner // 2, corner % 2
            cells[i, corner] = min(row + dy, side - 1) * side + min(column + dx, side - 1)
            shares[i, corner] = (down if dy else f32(1) - down) * (right if dx else f32(1) - right)
    return cells, shares


@kernel
def _accumulate(
    points: np.ndarray,
    words: np.ndarray,
    weights: np.ndarray,
    cells: np.ndarray,
    shares: np.ndarray,
    moments: int,
    use_max: bool,
    sums: np.ndarray,
) -> None:
    count, width = points.shape
    for i in range(count):
        for rank in range(len(words)):
            word = np.uint32(words[rank, i])
            for corner in range(cells.shape[1]):
                cell, weight = cells[i, corner], weights[rank, i] * shares[i, corner]
                so_far = sums[cell, word, 0]
                sums[cell, word, 0] = max(so_far, weight) if use_max else so_far + weight
                if moments > 0 and weight > 0:
                    for k in range(width):
                        sums[cell, word, np.uint64(1 + k)] += weight * points[i, k]
                    for k in range(width if moments > 1 else 0):
                        square = points[i, k] * points[i, k]
                        sums[cell, word, np.uint64(1 + width + k)] += weight * square
