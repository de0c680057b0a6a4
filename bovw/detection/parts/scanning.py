"""Finding the peaks of a part model's scores in a picture of any size.

A peak is a place where a root, with its parts, scores at least as high as at the places around it.
`mixture.py` explains roots and parts, and `search.py` computes the scores on each pyramid level z.
This file splits a large picture into tiles, so that the scores fit in memory.
"""

from collections.abc import Iterator
from itertools import product
from math import ceil
from typing import NamedTuple

import numpy as np

from bovw.detection.base import MAX_DETECTIONS
from bovw.detection.parts.search import Filters, Search
from bovw.detection.windows.correlation import peaks
from bovw.detection.windows.pyramid import CELL_FEATURES, OctavePyramid, Tile

#: About how much memory a search may use for features and parts' scores.
_MOST_BYTES = 140 * 10**6
#: Tiles overlap by this many cells, so that a part can move beyond its tile. Even the loosest part
#: that training allows would lose 2.9 of its score by a move so far.
_FURTHEST_MOVE = 24
#: The least side of a tile, in cells of the finest level.
_SMALLEST_TILE = 40
_FLOAT_BYTES = 4


class Roots(NamedTuple):
    """The boxes (n, 4), scores (n,) and parts' boxes (n, parts, 4) of n placed roots."""

    boxes: np.ndarray
    scores: np.ndarray
    parts: np.ndarray


def best_roots(filters: Filters, pyramid: OctavePyramid, threshold: float) -> Roots:
    """Find the roots at the peaks of the mixture's scores that lie above `threshold`."""
    found = [Roots(np.empty((0, 4)), np.empty(0), np.empty((0, filters.most_parts, 4)))]
    for search, levels, core in _pieces(filters, pyramid):
        for z in levels:
            roots = _on_level(search, z, threshold, core)
            if roots is not None:
                found.append(roots)
    return Roots(
        np.concatenate([roots.boxes for roots in found]),
        np.concatenate([roots.scores for roots in found]),
        np.concatenate([roots.parts for roots in found]),
    )


def _pieces(filters: Filters, pyramid: OctavePyramid) -> Iterator[tuple[Search, range, np.ndarray]]:
    """Split the pyramid into searches that each fit in memory.

    With each search come the levels that it covers, and the box in which its roots' top-left
    corners lie. The fine levels of a large picture are searched a tile at a time. One last search
    of the whole picture covers the other levels.
    """
    whole = Search(filters, pyramid)
    levels = whole.root_levels
    everywhere = np.array([-np.inf, -np.inf, np.inf, np.inf])
    # For the roots of each level: the finest level that their parts reach, and its number of cells.
    finest_parts = (np.array(levels) - pyramid.interval - whole.leeway).clip(0)
    cells = np.prod(pyramid.size) / pyramid.span(finest_parts) ** 2
    # Parts that move in scale need several levels at once. This is the area of all those levels, as
    # a multiple of the finest one's.
    area_held = sum(4 ** (-n / pyramid.interval) for n in range(2 * whole.leeway + 1))
    # A cell takes three float32 scores for each part, and the features of two levels.
    n_parts = len(filters.table.halves)
    bytes_a_cell = 3 * _FLOAT_BYTES * n_parts * area_held + 2 * CELL_FEATURES * _FLOAT_BYTES
    most_cells = _MOST_BYTES / bytes_a_cell
    n_tiled = int((cells > most_cells).sum())
    if n_tiled:
        # On the finest level that its parts can reach, a root covers up to this many cells.
        extent = ceil(filters.roots.shapes.max() * 2 ** (1 + whole.leeway / pyramid.interval))
        tile_side = max(most_cells**0.5 - extent - 2 * _FURTHEST_MOVE, _SMALLEST_TILE)
        step = int(pyramid.span(0) * tile_side)
        for corner in product(*(range(0, side, step) for side in pyramid.size)):
            box = np.r_[corner, np.add(corner, step)]
            # A tile at the picture's edge also takes the roots that start beyond that edge.
            is_outer = np.r_[box[:2] == 0, box[2:] >= pyramid.size]
            tile = Tile(pyramid, box, _FURTHEST_MOVE, extent + _FURTHEST_MOVE)
            yield Search(filters, tile), levels[:n_tiled], np.where(is_outer, everywhere, box)
    yield whole, levels[n_tiled:], everywhere


def _on_level(search: Search, z: int, threshold: float, core: np.ndarray) -> Roots | None:
    """Find the roots at the peaks of level z whose top-left corners lie in the box `core`."""
    by_component = search.scores(z, threshold)
    if not by_component.size:
        return None
    # As in FFLD, a place counts only if every root that fits the level fits there.
    fitting = search.filters.roots.fitting(search.features(z))
    rows, columns = fitting[fitting.all(axis=1)].min(
        axis=0, initial=2**31
    )  # if none fits, no limit
    scores = by_component[:, :rows, :columns].max(axis=0)
    ys, xs = np.divmod(peaks(scores, threshold, 10 * MAX_DETECTIONS), scores.shape[1])
    corners = (np.column_stack([xs, ys]) + search.first_cell(z)) * search.pyramid.span(z)
    is_in_core = ((corners >= core[:2]) & (corners < core[2:])).all(axis=1)
    if not is_in_core.any():
        return None
    ys, xs = ys[is_in_core], xs[is_in_core]
    places = np.column_stack([by_component[:, ys, xs].argmax(axis=0), ys, xs])
    return Roots(search.boxes(z, places), scores[ys, xs], search.part_boxes(z, places))
