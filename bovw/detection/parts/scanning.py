"""Finding the peaks of a mixture's scores in a picture of any size."""

from collections.abc import Iterator
from itertools import product
from math import ceil

import numpy as np

from bovw.detection.base import MAX_DETECTIONS
from bovw.detection.parts.search import Filters, Search
from bovw.detection.windows.correlation import peaks
from bovw.detection.windows.pyramid import OctavePyramid, Tile

#: What the features and the parts' scores of the levels in use may take, about.
_MOST_BYTES = 140 * 10**6
#: In cells. Even the loosest part that training allows would pay 2.9 for such a move.
_FURTHEST_MOVE = 24

Roots = tuple[np.ndarray, np.ndarray, np.ndarray]


def best_roots(filters: Filters, pyramid: OctavePyramid, threshold: float) -> Roots:
    """The boxes (n, 4), scores (n,) and parts (n, parts, 4) of the peaks above `threshold`."""
    found = [(np.empty((0, 4)), np.empty(0), np.empty((0, filters.most_parts, 4)))]
    for search, levels, core in _pieces(filters, pyramid):
        found += filter(None, (_on_level(search, z, threshold, core) for z in levels))
    boxes, scores, parts = map(np.concatenate, zip(*found, strict=True))
    return boxes, scores, parts


def _pieces(filters: Filters, pyramid: OctavePyramid) -> Iterator[tuple[Search, range, np.ndarray]]:
    """Searches that cover the pyramid, each with its levels and the box that its roots start in.

    The scores of all parts on a large picture's fine levels would not fit in memory together, so
    those levels are searched a tile at a time.
    """
    whole = Search(filters, pyramid)
    levels, everywhere = whole.root_levels, np.array([-np.inf, -np.inf, np.inf, np.inf])
    finest_parts = (np.array(levels) - pyramid.interval - whole.leeway).clip(0)
    cells = np.prod(pyramid.size) / pyramid.span(finest_parts) ** 2
    # A 3D model works on several levels at once, each smaller than the last.
    held = sum(4 ** (-n / pyramid.interval) for n in range(2 * whole.leeway + 1))
    most_cells = _MOST_BYTES / (12 * len(filters.table.halves) * held + 256)
    n_tiled = int((cells > most_cells).sum())
    if n_tiled:
        # On the finest level that its parts can reach, a root covers up to this many cells.
        extent = ceil(filters.roots.shapes.max() * 2 ** (1 + whole.leeway / pyramid.interval))
        step = int(pyramid.span(0) * max(most_cells**0.5 - extent - 2 * _FURTHEST_MOVE, 40))
        for corner in product(*(range(0, side, step) for side in pyramid.size)):
            box = np.r_[corner, np.add(corner, step)]
            is_outer = np.r_[box[:2] == 0, box[2:] >= pyramid.size]
            tile = Tile(pyramid, box, _FURTHEST_MOVE, extent + _FURTHEST_MOVE)
            yield Search(filters, tile), levels[:n_tiled], np.where(is_outer, everywhere, box)
    yield whole, levels[n_tiled:], everywhere


def _on_level(search: Search, z: int, threshold: float, core: np.ndarray) -> Roots | None:
    """The boxes, scores and parts of the peaks on level z whose roots start in the box `core`."""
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
    return search.boxes(z, places), scores[ys, xs], search.part_boxes(z, places)
