"""Finding the peaks of a mixture's scores in a picture of any size."""

from collections.abc import Iterator
from itertools import product
from math import ceil
from typing import NamedTuple

import numpy as np

from bovw.detection.base import MAX_DETECTIONS
from bovw.detection.parts.search import Filters, Search
from bovw.detection.windows.correlation import peaks
from bovw.detection.windows.pyramid import OctavePyramid, Tile

#: What the features and the parts' scores of the levels in use may take, about.
_MOST_BYTES = 140 * 10**6
#: Tiles overlap by this many cells. Even the loosest part would pay 2.9 for a move so far.
_FURTHEST_MOVE = 24
#: The least side of a tile, in cells of the finest level.
_SMALLEST_TILE = 40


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
    """Searches that cover the pyramid, each with its levels and the box that its roots start in.

    The scores of all parts on a large picture's fine levels would not fit in memory together, so
    those levels are searched a tile at a time.
    """
    whole = Search(filters, pyramid)
    levels = whole.root_levels
    everywhere = np.array([-np.inf, -np.inf, np.inf, np.inf])
    finest_parts = (np.array(levels) - pyramid.interval - whole.leeway).clip(0)
    cells = np.prod(pyramid.size) / pyramid.span(finest_parts) ** 2
    # A 3D model works on several levels at once, each smaller than the last.
    held = sum(4 ** (-n / pyramid.interval) for n in range(2 * whole.leeway + 1))
    # A cell takes three float32 scores for each part, and the features of two levels.
    bytes_a_cell = 12 * len(filters.table.halves) * held + 256
    most_cells = _MOST_BYTES / bytes_a_cell
    n_tiled = int((cells > most_cells).sum())
    if n_tiled:
        # On the finest level that its parts can reach, a root covers up to this many cells.
        extent = ceil(filters.roots.shapes.max() * 2 ** (1 + whole.leeway / pyramid.interval))
        tile_side = max(most_cells**0.5 - extent - 2 * _FURTHEST_MOVE, _SMALLEST_TILE)
        step = int(pyramid.span(0) * tile_side)
        for corner in product(*(range(0, side, step) for side in pyramid.size)):
            box = np.r_[corner, np.add(corner, step)]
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
    rows, columns = fitting[fitting.all(axis=1)].min(axis=0, initial=2**31)
    scores = by_component[:, :rows, :columns].max(axis=0)
    ys, xs = np.divmod(peaks(scores, threshold, 10 * MAX_DETECTIONS), scores.shape[1])
    corners = (np.column_stack([xs, ys]) + search.first_cell(z)) * search.pyramid.span(z)
    is_own = ((corners >= core[:2]) & (corners < core[2:])).all(axis=1)
    if not is_own.any():
        return None
    ys, xs = ys[is_own], xs[is_own]
    places = np.column_stack([by_component[:, ys, xs].argmax(axis=0), ys, xs])
    return Roots(search.boxes(z, places), scores[ys, xs], search.part_boxes(z, places))
