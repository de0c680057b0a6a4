"""Pooling descriptors' votes over a grid of spatial cells (Lazebnik, Schmid and Ponce 2006).

Each descriptor, shortened to a point x of d numbers, votes for its nearest visual words; see
coders.py. Pooling adds up each word's votes in each cell, so that the image's vector says roughly
where the word was seen.

A vote is shared between the four nearest cell centres, and the nearer get more, so that a small
shift makes a small change. The cells may instead be rings about the middle, which a rotation leaves
as they are. A position is where a patch lies, in fractions of the image's width and height.
"""

from typing import NamedTuple

import numpy as np

from bovw.support.jit import kernel

f32 = np.float32

#: Rotating an image changes what its corners show. So with rings, votes fade to nothing over the
#: last `_FADE_WIDTH` before the radius `_FADE_END`. The middle of an edge is at radius 1.
_FADE_WIDTH = 0.3
_FADE_END = 1.15


class Votes(NamedTuple):
    """The votes of n points, each for t visual words."""

    points: np.ndarray  # (n, d)
    words: np.ndarray  # (t, n)
    weights: np.ndarray  # (t, n)


def pool(
    votes: Votes,
    positions: np.ndarray,
    side: int,
    n_words: int,
    moments: int,
    use_max: bool,
    rings: bool = False,
) -> np.ndarray:
    """Add up the votes for each word in each cell, given the points' positions (n, 2).

    The cells are a grid of `side` × `side`, or with `rings`, `side` rings. Returns an array
    (cells, n_words, 1 + moments × d), whose last axis holds, for votes of weight w from points x:

    Σ w      1 number; with `use_max`, the largest w instead
    Σ w x    d numbers, if `moments` is 1 or 2
    Σ w x²   d numbers, if `moments` is 2
    """
    n_cells = side if rings else side * side
    width = votes.points.shape[1]
    sums = np.zeros((n_cells, n_words, 1 + moments * width), f32)
    cells, shares = shares_of(positions, side, rings)
    _accumulate(votes.points, votes.words, votes.weights, cells, shares, moments, use_max, sums)
    return sums


def sums_by_word(votes: Votes, n_words: int, moments: int) -> np.ndarray:
    """Pool the votes over one cell, wherever the points are. Returns (n_words, 1 + moments × d)."""
    positions = np.zeros((len(votes.points), 2), f32)
    return pool(votes, positions, side=1, n_words=n_words, moments=moments, use_max=False)[0]


def centre_weights(side: int, strength: float) -> np.ndarray:
    """A weight (side²,) for each cell: exp(-strength × r²), with r = 1 at the middle of an edge."""
    centres = (2 * np.arange(side) + 1) / side - 1  # along one side, which runs from -1 to 1
    along = np.exp(-strength * centres**2)
    return np.outer(along, along).ravel().astype(f32)


def shares_of(positions: np.ndarray, side: int, rings: bool) -> tuple[np.ndarray, np.ndarray]:
    """The 4 cells or 2 rings around each position (n, 2), and its share of each: (n, 4 or 2)."""
    if rings:
        return ring_shares(positions, side)
    return cell_shares(positions, side)


@kernel
def cell_shares(positions: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """The four cells (n, 4) around each position (n, 2), and its share of each (n, 4)."""
    cells = np.empty((len(positions), 4), np.uint32)
    shares = np.empty((len(positions), 4), f32)
    last = f32(side - 1)
    for i in range(len(positions)):
        # In these units the cells' centres are at whole numbers.
        x = min(max(positions[i, 0] * f32(side) - f32(0.5), f32(0)), last)
        y = min(max(positions[i, 1] * f32(side) - f32(0.5), f32(0)), last)
        column, row = int(x), int(y)
        right, down = x - f32(column), y - f32(row)
        for corner in range(4):
            dy, dx = corner // 2, corner % 2
            row_share = down if dy == 1 else f32(1) - down
            column_share = right if dx == 1 else f32(1) - right
            cells[i, corner] = min(row + dy, side - 1) * side + min(column + dx, side - 1)
            shares[i, corner] = row_share * column_share
    return cells, shares


@kernel
def ring_shares(positions: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The two of `count` rings (n, 2) around each position (n, 2), and its share of each (n, 2)."""
    rings = np.empty((len(positions), 2), np.uint32)
    shares = np.empty((len(positions), 2), f32)
    for i in range(len(positions)):
        radius = 2 * np.sqrt((positions[i, 0] - 0.5) ** 2 + (positions[i, 1] - 0.5) ** 2)
        fade = min(max((_FADE_END - radius) / _FADE_WIDTH, 0), 1)
        # In these units the rings' middles are at whole numbers.
        place = min(max(radius * count - 0.5, 0), count - 1)
        inner = int(place)
        outward = place - inner
        rings[i, 0] = inner
        rings[i, 1] = min(inner + 1, count - 1)
        shares[i, 0] = fade * (1 - outward)
        shares[i, 1] = fade * outward
    return rings, shares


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
    """Add each vote to the `sums` of its word, in each of its point's cells."""
    count, width = points.shape
    # Unsigned indices spare Numba its check for negative ones, so the inner loops vectorise.
    for i in range(count):
        for rank in range(len(words)):
            word = np.uint32(words[rank, i])
            for corner in range(cells.shape[1]):
                cell = cells[i, corner]
                weight = weights[rank, i] * shares[i, corner]
                so_far = sums[cell, word, 0]
                sums[cell, word, 0] = max(so_far, weight) if use_max else so_far + weight
                if moments > 0 and weight > 0:
                    for k in range(width):
                        sums[cell, word, np.uint64(1 + k)] += weight * points[i, k]
                    if moments > 1:
                        for k in range(width):
                            square = points[i, k] * points[i, k]
                            sums[cell, word, np.uint64(1 + width + k)] += weight * square
