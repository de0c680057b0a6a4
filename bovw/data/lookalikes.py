"""Searching signatures: a few candidates by their glimpses, then `likeness` for each."""

from typing import NamedTuple

import numpy as np

from bovw.data.signatures import glimpses, likeness, trial_warps
from bovw.support.parallel import parallel_map, single_threaded_libraries

_CANDIDATES, _BATCH = 3, 32
#: A larger pool is divided into √n overlapping cells, and a glimpse searches the nearest.
_SEARCHED_WHOLE = 1500
_CELLS_A_PICTURE = 4


class Pairs(NamedTuple):
    """Positions among the queries and in the pool, and how alike the two pictures are."""

    queries: np.ndarray
    found: np.ndarray
    likeness: np.ndarray


def lookalikes(
    queries: np.ndarray, pool: np.ndarray | None = None, n_jobs: int | None = None
) -> Pairs:
    """Each query's likeliest near copies in the pool, or without one, among the other queries."""
    searched = queries if pool is None else pool
    with single_threaded_libraries():
        views = glimpses(searched, 1)[:, 0]
        centres, cells = _cells(views)

    def search(start: int) -> tuple[np.ndarray, ...]:
        batch = np.arange(start, min(start + _BATCH, len(queries)))
        warped = glimpses(queries[batch], len(trial_warps()))
        itself = batch if pool is None else np.full(len(batch), -1)
        scores, found = _nearest(warped, itself, views, centres, cells)
        rows, columns, chosen = np.arange(len(batch)), [], []
        for _ in range(_CANDIDATES):
            best = scores.argmax(axis=1)
            columns.append(best)
            chosen.append(np.isfinite(scores[rows, best]))
            scores[found == found[rows, best, None]] = -np.inf
        row, warp = np.argwhere(chosen)[:, 1], np.array(columns)[np.array(chosen)]
        asked, answers = batch[row], found[row, warp]
        return asked, answers, likeness(queries[asked], searched[answers], trial_warps()[warp])

    starts = range(0, len(queries) if len(searched) else 0, _BATCH)
    nothing = np.empty(0, int), np.empty(0, int), np.empty(0)
    parts = zip(nothing, *parallel_map(search, starts, n_jobs), strict=True)
    return Pairs(*map(np.concatenate, parts))


def _cells(views: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """The cells' centres, and the members of each."""
    if len(views) <= _SEARCHED_WHOLE:
        return views[:1], [np.arange(len(views))]
    centres = views[:: round(len(views) ** 0.5)]
    nearest = np.argsort(-views @ centres.T, axis=1)[:, :_CELLS_A_PICTURE]
    return centres, [np.nonzero(nearest == cell)[0] for cell in range(len(centres))]


def _nearest(
    warped: np.ndarray,
    itself: np.ndarray,
    views: np.ndarray,
    centres: np.ndarray,
    cells: list[np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    """For each query and warp, the best correlation with a view not its own, and that view."""
    count, n_warps, length = warped.shape
    warped, itself = warped.reshape(-1, length), itself.repeat(n_warps)
    scores, found = np.full(len(warped), -np.inf), np.zeros(len(warped), int)
    homes = (warped @ centres.T).argmax(axis=1)
    for cell, members in enumerate(cells):
        rows = np.flatnonzero(homes == cell)
        if len(rows) and len(members):
            products = warped[rows] @ views[members].T
            places = members.searchsorted(itself[rows]).clip(max=len(members) - 1)
            is_own = members[places] == itself[rows]
            products[is_own, places[is_own]] = -np.inf
            best = products.argmax(axis=1)
            scores[rows], found[rows] = products[np.arange(len(rows)), best], members[best]
    return scores.reshape(count, n_warps), found.reshape(count, n_warps)
