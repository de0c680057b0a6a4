"""Finding the pictures that are most like each query, among many signatures.

A *signature* is a 272-byte summary of a picture, from which `signatures.py` can draw a tiny
*thumbnail*. The *queries* are the pictures to find matches for, and the *pool* is where to look.

Aligning two pictures is slow, so the search has two steps. Each query's thumbnail is compared with
the pool's thumbnails under every *trial warp*, which is a fixed rotation, zoom, shift or mirroring.
Then only the few best candidates are aligned.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bovw.data.signatures import similarity, thumbnails, trial_warps
from bovw.support.parallel import parallel_map, single_threaded_libraries

#: How many pictures are aligned with each query.
_CANDIDATES = 3
#: How many queries a worker takes at once.
_BATCH = 32
#: A pool of up to this many pictures is searched whole, and a larger one is divided into cells.
_SEARCHED_WHOLE = 1500
#: A picture is listed in several cells, so that a query near a cell's edge still finds it.
_CELLS_A_PICTURE = 4


class SimilarPairs(NamedTuple):
    """Pairs of pictures, as three arrays (n,)."""

    #: The position of one picture among the queries.
    queries: np.ndarray
    #: The position of the other in the pool.
    found: np.ndarray
    similarity: np.ndarray

    @classmethod
    def joined(cls, parts: Iterable[SimilarPairs]) -> SimilarPairs:
        """The pairs of all the parts, in their order."""
        empty = cls(np.empty(0, int), np.empty(0, int), np.empty(0))
        return cls(*(np.concatenate(arrays) for arrays in zip(empty, *parts, strict=True)))


def lookalikes(
    queries: np.ndarray, pool: np.ndarray | None = None, n_jobs: int | None = None
) -> SimilarPairs:
    """Each query's likeliest near copies in the pool, or without a pool, among the other queries.

    Both are signatures (n, 272). Within a batch of queries, every first candidate is listed before
    any second one.
    """
    searched = queries if pool is None else pool
    if not len(searched):
        return SimilarPairs.joined([])
    with single_threaded_libraries():
        index = _ThumbnailIndex.of(thumbnails(searched, n_warps=1)[:, 0])

    def search(start: int) -> SimilarPairs:
        batch = np.arange(start, min(start + _BATCH, len(queries)))
        warped = thumbnails(queries[batch], n_warps=len(trial_warps()))
        excluded = batch if pool is None else np.full(len(batch), -1)
        scores, nearest = index.nearest(warped, excluded)
        rows, warps = _best_warps(scores, nearest)
        asked = batch[rows]
        found = nearest[rows, warps]
        aligned = similarity(queries[asked], searched[found], trial_warps()[warps])
        return SimilarPairs(asked, found, aligned)

    return SimilarPairs.joined(parallel_map(search, range(0, len(queries), _BATCH), n_jobs))


def _best_warps(scores: np.ndarray, nearest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each query, choose the few best-scoring warps that each lead to a different picture.

    Both arrays are (queries, warps): `nearest` has the pool's best match, and `scores` how good the
    match is. Returns the rows and the columns of the chosen entries. `scores` is overwritten.
    """
    every_row = np.arange(len(scores))
    rows = []
    columns = []
    for _ in range(_CANDIDATES):
        best = scores.argmax(axis=1)
        has_candidate = np.isfinite(scores[every_row, best])
        rows.append(every_row[has_candidate])
        columns.append(best[has_candidate])
        taken = nearest[every_row, best]
        scores[nearest == taken[:, None]] = -np.inf
    return np.concatenate(rows), np.concatenate(columns)


@dataclass(frozen=True)
class _ThumbnailIndex:
    """Thumbnails sorted into *cells* of similar ones. A query searches only the nearest cell."""

    #: (n, 100)
    thumbnails: np.ndarray
    #: (cells, 100). The thumbnail that stands for each cell.
    centres: np.ndarray
    #: The positions of each cell's thumbnails, in rising order.
    cells: list[np.ndarray]

    @classmethod
    def of(cls, thumbnails: np.ndarray) -> _ThumbnailIndex:
        """Divide n thumbnails into about √n overlapping cells, or put a few into one cell."""
        count = len(thumbnails)
        if count <= _SEARCHED_WHOLE:
            return cls(thumbnails, thumbnails[:1], [np.arange(count)])
        centres = thumbnails[:: round(count**0.5)]
        nearest_first = np.argsort(-thumbnails @ centres.T, axis=1)
        own_cells = nearest_first[:, :_CELLS_A_PICTURE]
        cells = [np.nonzero(own_cells == cell)[0] for cell in range(len(centres))]
        return cls(thumbnails, centres, cells)

    def nearest(self, warped: np.ndarray, excluded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best correlation of each query under each warp, and the thumbnail that has it.

        `warped` is (queries, warps, 100), and both results are (queries, warps). `excluded` has
        for each query a position that it must not find, which is its own, or -1.
        """
        count, n_warps, length = warped.shape
        warped = warped.reshape(-1, length)
        excluded = excluded.repeat(n_warps)
        scores = np.full(len(warped), -np.inf)
        found = np.zeros(len(warped), int)
        nearest_cell = (warped @ self.centres.T).argmax(axis=1)
        for cell, members in enumerate(self.cells):
            rows = np.flatnonzero(nearest_cell == cell)
            if not len(rows) or not len(members):
                continue
            correlations = warped[rows] @ self.thumbnails[members].T
            # Where a query is itself a member of this cell, rule that column out.
            columns = members.searchsorted(excluded[rows]).clip(max=len(members) - 1)
            is_excluded = members[columns] == excluded[rows]
            correlations[is_excluded, columns[is_excluded]] = -np.inf
            best = correlations.argmax(axis=1)
            scores[rows] = correlations[np.arange(len(rows)), best]
            found[rows] = members[best]
        return scores.reshape(count, n_warps), found.reshape(count, n_warps)
