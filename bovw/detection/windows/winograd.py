"""A fast way to slide many filters over a map of features: Winograd's (Lavin and Gray 2016).

To correlate is to take a filter's dot product with the features under it, at every place of the
map, which is one level of a pyramid. `correlation.py` does that directly, and is the one to read
first.

Multiplying two polynomials is a convolution of their coefficients. It takes fewer multiplications
to evaluate both at some points, multiply the values, and interpolate. Correlation is the same three
steps transposed, so the features go through the transposed interpolation and the products through a
transposed evaluation.

Here a tile of features has 11 × 11 cells, and the sum over channels is a matrix product. A 6 × 6
block of scores then takes 121 multiplications a channel instead of 1,296. Only rounding makes the
result differ from the direct sum, by about 0.00001.
"""

from collections.abc import Sequence
from math import ceil

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bovw.support.jit import kernel

#: Larger filters are cut into pieces of this side, whose responses are added.
_PIECE = 6
#: The side of the block of scores that one tile gives. A step of 8 is a fifth faster, but its
#: rounding errors are 16 times as large.
_STEP = 6
_TILE = _STEP + _PIECE - 1
#: Enough for the matrix products to run at full speed, and few enough to stay in the CPU's cache.
_TILES_AT_ONCE = 64


def _evaluation(terms: int) -> np.ndarray:
    """The matrix (11, terms) that takes a polynomial's coefficients to its values at 11 points.

    The points are x = tan(angle), and each row of powers 1, x, x², ... is scaled by a power of
    cos(angle) to stay small. That loses far fewer digits than the customary points 0, ±1, ±2, ...
    """
    angles = np.arange(_TILE)[:, None] * np.pi / _TILE
    powers = np.arange(terms)
    return np.sin(angles) ** powers * np.cos(angles) ** powers[::-1]


_FOR_FILTERS = _evaluation(_PIECE)
# Interpolation is the inverse of evaluation.
_FOR_FEATURES = np.ascontiguousarray(np.linalg.inv(_evaluation(_TILE)).T, np.float32)
_FOR_SCORES = _evaluation(_STEP).astype(np.float32)


class FilterBank:
    """Filters (rows, columns, channels) of any sizes, transformed once for every level to come."""

    def __init__(self, filters: Sequence[np.ndarray]) -> None:
        #: Each filter's rows and columns.
        self.shapes = np.array([weights.shape[:2] for weights in filters])
        #: For each piece: its filter's index, and its top and left in that filter.
        self._places = np.array(
            [
                (index, top, left)
                for index, (rows, columns) in enumerate(self.shapes)
                for top in range(0, rows, _PIECE)
                for left in range(0, columns, _PIECE)
            ]
        )
        pieces = np.zeros((len(self._places), filters[0].shape[2], _PIECE, _PIECE))
        for piece, (index, top, left) in zip(pieces, self._places, strict=True):
            cut = filters[index][top : top + _PIECE, left : left + _PIECE]
            piece[:, : cut.shape[0], : cut.shape[1]] = cut.transpose(2, 0, 1)
        values = _FOR_FILTERS @ pieces @ _FOR_FILTERS.T
        self._values = np.ascontiguousarray(values.transpose(3, 2, 0, 1), np.float32)
        # A filter's piece slides as far as the filter does, but from its own corner in the filter.
        corners = self._places[:, 1:]
        own_filter_shapes = self.shapes[self._places[:, 0]]
        #: The rows and columns to add to a level's size so that every piece gets all of its scores.
        self._overhang = (corners + 1 - own_filter_shapes).max(axis=0)

    def fitting(self, features: np.ndarray) -> np.ndarray:
        """The numbers of rows and columns (filters, 2) of the places where each filter fits."""
        return np.maximum(np.add(features.shape[:2], 1) - self.shapes, 0)

    def responses(self, features: np.ndarray) -> np.ndarray:
        """The scores (filters, rows, columns) of each filter with its top-left cell at each place.

        A score is -inf where that filter does not fit. Places where none fits are left out.
        """
        rows, columns, channels = features.shape
        fitting = self.fitting(features)
        scores = np.full((len(fitting), *fitting.max(axis=0)), -np.inf, np.float32)
        if not scores.size:
            return scores
        down, across = np.ceil(np.add((rows, columns), self._overhang) / _STEP).astype(int)
        shape = down * _STEP + _PIECE - 1, channels, across * _STEP + _PIECE - 1
        padded = np.zeros(shape, np.float32)
        padded[:rows, :, :columns] = features.transpose(0, 2, 1)
        band = ceil(_TILES_AT_ONCE / across) * _STEP
        for top in range(0, down * _STEP, band):
            blocks = self._correlate(padded[top : top + band + _PIECE - 1])
            _assemble(blocks, top, self._places, fitting, scores)
        return scores

    def _correlate(self, band: np.ndarray) -> np.ndarray:
        """Score a band (rows, channels, columns), as (row in tile, piece, row of tiles, column).

        The axes are ordered so that BLAS reads every operand where it lies.
        """
        channels, width = band.shape[1:]
        # Cut strips of 11 rows, and transform along y: (strips, 11 y × channels, width).
        strips = sliding_window_view(band.reshape(len(band), -1), _TILE, axis=0)[::_STEP]
        along_y = (_FOR_FEATURES @ strips.swapaxes(1, 2)).reshape(len(strips), -1, width)
        # Cut those into tiles of 11 columns, and transform along x: (tiles, 11 x, 11 y, channels).
        tiles = sliding_window_view(along_y, _TILE, axis=2)[:, :, ::_STEP]
        values = (_FOR_FEATURES @ tiles.transpose(0, 2, 3, 1)).reshape(-1, _TILE, _TILE, channels)
        # At each of the 121 points, multiply and sum over channels: (11 x, 11 y, pieces, tiles).
        products = self._values @ values.transpose(1, 2, 3, 0)
        # Go back from 11 points to 6 scores, along y and then along x.
        back_along_y = _FOR_SCORES.T @ products.reshape(_TILE, _TILE, -1)
        blocks = back_along_y.reshape(_TILE, -1).T @ _FOR_SCORES
        return blocks.reshape(_STEP, len(self._places), len(strips), -1)


@kernel
def _assemble(
    blocks: np.ndarray, top: int, places: np.ndarray, fitting: np.ndarray, scores: np.ndarray
) -> None:
    """Add each piece's scores to its filter's, shifted by the piece's place in the filter."""
    for piece in range(len(places)):
        index, down, across = places[piece]
        for row in range(blocks.shape[2] * _STEP):
            y = top + row - down
            if 0 <= y < fitting[index, 0]:
                source = blocks[row % _STEP, piece, row // _STEP, across:]
                target = scores[index, y]
                is_first = down == 0 and across == 0
                for x in range(fitting[index, 1]):
                    target[x] = source[x] if is_first else target[x] + source[x]
