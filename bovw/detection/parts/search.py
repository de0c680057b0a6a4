"""Scoring a part model at every place of a pyramid, and placing its parts.

    score = root's response + bias + Σ over parts of max over moves (response + deformation)

`mixture.py` explains these terms. A response is a filter's dot product with the features under it,
and `deformation.py` finds the maximum over moves.

Pyramid levels are numbered z from the finest, with `interval` levels to each halving of the scale.
Parts see twice their root's detail, so the parts of a root on level z lie on level z - interval. In
a 3D model a part may also lie dz levels finer than that, or coarser if dz is negative.

Functions marked `@kernel` are compiled by Numba, which is why they are written as plain loops.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from bovw.detection.parts.deformation import (
    PartScores,
    best_position,
    beyond_edge,
    distance_transforms,
    raise_to_level,
)
from bovw.detection.parts.mixture import Component, moves_in_scale
from bovw.detection.windows.pyramid import OctavePyramid
from bovw.detection.windows.winograd import FilterBank
from bovw.support.jit import kernel

f32 = np.float32


class PartTable(NamedTuple):
    """The parts of all components, a row each. Component k's rows are starts[k]:starts[k + 1]."""

    starts: np.ndarray
    #: (parts, 2): half of the part's width and height, in its own cells.
    halves: np.ndarray
    #: (parts, 2): x and y of the part's centre from the root's top-left corner, in root cells.
    centres: np.ndarray
    #: (parts, 6): each `Part.deformation`.
    deformations: np.ndarray


class Placements(NamedTuple):
    """Where the parts of n roots lie. A component with fewer parts leaves zeros."""

    #: (n, parts): what each part adds to the score.
    scores: np.ndarray
    #: (n, parts, 3): x, y and level of each part's top-left cell.
    cells: np.ndarray
    #: (n, parts, 3): dx, dy and dz of each part's move from its anchor.
    moves: np.ndarray


class Filters:
    """A mixture's filters and parts, laid out as the arrays that every search needs."""

    def __init__(self, components: Sequence[Component]) -> None:
        parts = [part for component in components for part in component.parts]
        counts = [len(component.parts) for component in components]
        self.components = components
        self.most_parts = max(counts)
        self.is_3d = moves_in_scale(components)
        self.roots = FilterBank([component.root for component in components])
        self.parts = FilterBank([part.weights for part in parts]) if parts else None
        self.biases = np.array([component.bias for component in components], f32)
        sizes = np.array([part.weights.shape[1::-1] for part in parts]).reshape(-1, 2)
        anchors = np.reshape([part.anchor for part in parts], (-1, 2))
        halves = sizes / 2
        self.table = PartTable(
            starts=np.cumsum([0, *counts]),
            halves=halves,
            centres=(anchors + halves) / 2,  # two of a part's cells span one of the root's
            deformations=np.array([part.deformation for part in parts], float).reshape(-1, 6),
        )


class Search:
    """The scores of one mixture on one picture's pyramid, whose levels are numbered z.

    Ask for levels in rising order, since finer ones are forgotten to save memory.
    A root's place is a row of component, y and x, where y and x are its top-left cell.
    """

    def __init__(self, filters: Filters, pyramid: OctavePyramid) -> None:
        self.filters = filters
        self.pyramid = pyramid
        #: How many levels a part may move.
        self.leeway = (pyramid.interval + 1) // 2 if filters.is_3d else 0
        self.root_levels = range(pyramid.interval - self.leeway, pyramid.n_levels)
        self._features: dict[int, np.ndarray] = {}
        self._part_scores: dict[int, PartScores] = {}

    def features(self, z: int) -> np.ndarray:
        """The features (rows, columns, 32) of level z."""
        if z not in self._features:
            self._features[z] = self.pyramid.features(z)
        return self._features[z]

    def scores(self, z: int, threshold: float, wanted: np.ndarray | None = None) -> np.ndarray:
        """The scores (components, rows, columns) of the roots on level z, with their parts.

        Scores above `threshold` are exact. The others may be overestimates, but stay at or below
        `threshold`. A score is -inf where the root does not fit, where the mask `wanted` is False,
        or where a part's anchor lies outside the features.
        """
        finest_needed = z - self.pyramid.interval - self.leeway
        for cache in (self._features, self._part_scores):
            for finer in [level_z for level_z in cache if level_z < finest_needed]:
                del cache[finer]
        filters = self.filters
        roots = filters.roots.responses(self.features(z)) + filters.biases[:, None, None]
        if wanted is not None:
            roots[~wanted] = -np.inf
        by_part = np.full((len(filters.table.halves), *roots.shape[1:]), -np.inf, f32)
        for level, dz, ratio, shift in self._part_levels(z):
            _keep_best_scores(level, filters.table, dz, ratio, shift, by_part)
        starts = filters.table.starts
        scores = roots + [its_parts.sum(axis=0) for its_parts in np.split(by_part, starts[1:-1])]
        # A 3D model's anchors lie between cells, so its scores so far are only upper bounds.
        if filters.is_3d:
            promising = scores > threshold
            places = np.column_stack(np.unravel_index(np.flatnonzero(promising), scores.shape))
            scores[promising] = roots[promising] + self.place(z, places).scores.sum(axis=1)
        return scores

    def place(self, z: int, places: np.ndarray) -> Placements:
        """Find the best placement of every part of these roots (n, 3)."""
        table = self.filters.table
        shape = len(places), self.filters.most_parts
        n_parts = np.diff(table.starts)[places[:, :1]]  # of each root's component
        is_part = np.arange(shape[1]) < n_parts
        placed = Placements(
            np.where(is_part, -np.inf, 0), np.zeros((*shape, 3), int), np.zeros((*shape, 3))
        )
        places = np.ascontiguousarray(places)
        for level, dz, ratio, shift in self._part_levels(z):
            part_z = z - self.pyramid.interval - dz
            _improve_placements(level, table, part_z, dz, ratio, shift, places, placed)
        return placed

    def boxes(self, z: int, places: np.ndarray) -> np.ndarray:
        """These roots' boxes (n, 4) in whole pixels, moved or cut at the picture's edges.

        This follows FFLD, the C++ detector whose models are run here.
        """
        span = self.pyramid.span(z)
        cells = places[:, [2, 1]]  # x and y
        corners = np.floor((cells + self.first_cell(z)) * span + 0.5).clip(0)
        sizes = np.floor(self.filters.roots.shapes[places[:, 0], ::-1] * span + 0.5)
        return np.hstack([corners, np.minimum(corners + sizes, self.pyramid.size)])

    def part_boxes(self, z: int, places: np.ndarray) -> np.ndarray:
        """The boxes (n, parts, 4) of these roots' parts, and NaN where there is no such part."""
        table = self.filters.table
        cells = self.place(z, places).cells
        rows = table.starts[places[:, :1]] + np.arange(self.filters.most_parts)
        exists = rows < table.starts[places[:, :1] + 1]
        sizes = np.full((*rows.shape, 2), np.nan)
        sizes[exists] = 2 * table.halves[rows[exists]]
        corners = np.where(
            exists[..., None], cells[..., :2] + self.first_cell(cells[..., 2]), np.nan
        )
        spans = self.pyramid.span(cells[..., 2:])
        return np.concatenate([corners, corners + sizes], axis=2) * spans

    def first_cell(self, z: int | np.ndarray) -> np.ndarray:
        """Where `features(z)` begins, as x and y in cells from the picture's corner."""
        return self.pyramid.origin(z) - self.pyramid.padding

    def _part_levels(self, z: int) -> Iterator[tuple[PartScores, int, float, np.ndarray]]:
        """Give the parts' scores on each level where the parts of a root on level z may lie.

        With each level come dz, `ratio` and `shift`. The root's cell (x, y) lies at
        ratio × (x, y) + shift on that level. The level with dz = 0 comes first.
        """
        bank = self.filters.parts
        interval = self.pyramid.interval
        for dz in sorted(range(-self.leeway, self.leeway + 1), key=abs):
            part_z = z - interval - dz
            if bank and part_z >= 0:
                if part_z not in self._part_scores:
                    features = self.features(part_z)
                    self._part_scores[part_z] = distance_transforms(
                        bank.responses(features),
                        bank.fitting(features),
                        self.filters.table.deformations,
                        slack=0.5 if self.filters.is_3d else 0.0,
                    )
                ratio = 2 ** ((z - part_z) / interval)
                shift = ratio * self.first_cell(z) - self.first_cell(part_z)
                yield self._part_scores[part_z], dz, ratio, shift


@kernel
def _anchor(root: Any, centre: float, half: float, ratio: float, shift: float) -> Any:
    """A part's anchor along one axis, on a level with `ratio` cells to one of its root's."""
    return ratio * (root + centre) + shift - half


@kernel
def _keep_best_scores(
    level: PartScores,
    table: PartTable,
    dz: int,
    ratio: float,
    shift: np.ndarray,
    by_part: np.ndarray,
) -> None:
    """Update `by_part` (parts, rows, columns) wherever a part scores higher on this level."""
    ys = np.arange(by_part.shape[1])
    xs = np.arange(by_part.shape[2])
    for part in range(len(by_part)):
        centre = table.centres[part]
        half = table.halves[part]
        across = _anchor(xs, centre[0], half[0], ratio, shift[0])
        down = _anchor(ys, centre[1], half[1], ratio, shift[1])
        raise_to_level(level, part, across, down, table.deformations[part], dz, by_part[part])


@kernel
def _improve_placements(
    level: PartScores,
    table: PartTable,
    part_z: int,
    dz: int,
    ratio: float,
    shift: np.ndarray,
    places: np.ndarray,
    placed: Placements,
) -> None:
    """Move each part of each root to level `part_z`, if it scores better there than so far."""
    responses, by_row, best, fitting, reach, edge = level
    scores, cells, moves = placed
    starts, halves, centres, costs = table
    for n in range(len(places)):
        first = starts[places[n, 0]]
        for part in range(first, starts[places[n, 0] + 1]):
            exact_x = _anchor(places[n, 2], centres[part, 0], halves[part, 0], ratio, shift[0])
            exact_y = _anchor(places[n, 1], centres[part, 1], halves[part, 1], ratio, shift[1])
            x, y = int(exact_x + 0.5), int(exact_y + 0.5)
            rows, columns = fitting[part, 0], fitting[part, 1]
            slot = part - first
            in_scale = (costs[part, 4] * dz + costs[part, 5]) * dz
            if not (edge < exact_x < columns - 0.5 and edge < exact_y < rows - 0.5):
                continue
            # A move adds a dx² + b dx + c dy² + d dy.
            a, b, c, d = costs[part, 0], costs[part, 1], costs[part, 2], costs[part, 3]
            # The search below is skipped if even an upper bound is no better than the best so far.
            bound = best[part, y, x] + beyond_edge(exact_x, a, b) + beyond_edge(exact_y, c, d)
            if bound + in_scale <= scores[n, slot]:
                continue
            down, across = reach[part, 0], reach[part, 1]
            right, bottom = min(x + across + 1, columns), min(y + down + 1, rows)
            limits = max(x - across, 0), max(y - down, 0), right, bottom
            x, y = best_position(responses, by_row, part, (x, y), limits, (a, b, c, d))
            dx, dy = exact_x - x, exact_y - y
            score = responses[part, y, x] + (a * dx + b) * dx + (c * dy + d) * dy + in_scale
            if score > scores[n, slot]:
                scores[n, slot] = score
                cells[n, slot] = (x, y, part_z)
                moves[n, slot] = (dx, dy, float(dz))
