"""Moving parts to where they score best: the generalised distance transform.

A part of a model (see `mixture.py`) has a response at each position, which says how well its filter
matches there. It may move from its anchor by dx and dy cells and dz pyramid levels. That adds a
cost to its response, which is negative for any long move:

    cost(dx, dy, dz) = a dx² + b dx + c dy² + d dy + e dz² + f dz

The transform gives the best that the part can score, for every anchor at once:

    D(anchor) = max over positions p of response(p) + cost(anchor - p)

The cost is a sum over the axes, so the maximum is taken along x first and then along y. No move can
gain more than the highest response less the lowest, which limits how far it is worth moving. Trying
every move within that limit is exact. Unlike the usual algorithm, the lower envelope of parabolas,
it lets the CPU work on many cells at once.

Functions marked `@kernel` are compiled by Numba, which is why they are written as plain loops.
"""

from typing import NamedTuple

import numpy as np

from bovw.support.jit import kernel

f32 = np.float32

#: Moves tried in one pass over a level.
_AT_ONCE = 8


class PartScores(NamedTuple):
    """Every part's scores on one level. The first three fields are (parts, rows, columns)."""

    responses: np.ndarray
    #: The transform with moves along x alone.
    by_row: np.ndarray
    #: The transform with moves along both axes.
    best: np.ndarray
    #: (parts, 2): the numbers of rows and of columns at which each part fits inside the level.
    fitting: np.ndarray
    #: (parts, 2): the longest move worth trying, in rows and in columns.
    reach: np.ndarray
    #: An anchor's x and y must be above this to count as on the level. An anchor between cells is
    #: rounded by int(x + 0.5), as the C++ detector FFLD does, so -1.5 < x < 0.5 gives 0.
    edge: float


def distance_transforms(
    responses: np.ndarray, fitting: np.ndarray, deformations: np.ndarray, slack: float
) -> PartScores:
    """Transform each part's `responses` (parts, rows, columns) by its `deformations` (parts, 6).

    `slack` is 0 if every anchor lies exactly on a cell. Otherwise each cell's result is an upper
    bound for all the anchors within `slack` cells of it.
    """
    by_row = np.empty_like(responses)
    best = np.empty_like(responses)
    reach = np.zeros((len(responses), 2), int)
    _transform(responses, fitting, deformations, slack, by_row, best, reach)
    return PartScores(responses, by_row, best, fitting, reach, edge=-1.5 if slack else -0.5)


@kernel
def _transform(
    responses: np.ndarray,
    fitting: np.ndarray,
    deformations: np.ndarray,
    slack: float,
    by_row: np.ndarray,
    best: np.ndarray,
    reach: np.ndarray,
) -> None:
    """Fill in `by_row`, `best` and `reach`, which `PartScores` describes."""
    height, width = responses.shape[1:]
    for part in range(len(responses)):
        rows, columns = fitting[part]
        if rows == 0 or columns == 0:
            continue
        a, b, c, d = deformations[part, :4]
        spread = _spread(responses[part], rows, columns)
        down = _reach(c, d, spread, rows)
        across = _reach(a, b, spread, columns)
        reach[part] = down, across

        # Along x. The rows are laid end to end, so that each move is one long loop over the level.
        # Gaps of -inf between them keep a part from moving into the next row.
        pitch = width + across  # from the start of one row to the start of the next
        line = np.full(height * pitch + 2 * across + _AT_ONCE, -np.inf, f32)
        moved = np.empty(height * pitch, f32)
        for y in range(height):
            _copy(responses[part, y], line[across + y * pitch :])
        _best_move(line, 1, _costs(a, b, across, slack), moved)

        # Along y, where a move by one cell is a step of `width` along the line.
        line = np.full((height + 2 * down + _AT_ONCE) * width, -np.inf, f32)
        for y in range(height):
            _copy(moved[y * pitch : y * pitch + width], by_row[part, y])
            _copy(by_row[part, y], line[(down + y) * width :])
        _best_move(line, width, _costs(c, d, down, slack), best[part].reshape(-1))


@kernel
def _larger(a: np.float32, b: np.float32) -> np.float32:
    return a if a > b else b  # one instruction, where `max` also looks out for NaN


@kernel
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):  # many times faster than Numba's slice assignment
        target[i] = source[i]


@kernel
def _spread(response: np.ndarray, rows: int, columns: int) -> float:
    """The highest response less the lowest."""
    low = response[0, :columns].copy()
    high = response[0, :columns].copy()
    for y in range(1, rows):
        for x in range(columns):
            low[x] = -_larger(-low[x], -response[y, x])
            high[x] = _larger(high[x], response[y, x])
    return high.max() - low.min()


@kernel
def _reach(square: float, linear: float, spread: float, size: int) -> int:
    """The longest move m that costs no more than `spread`, where m adds square m² + linear m."""
    return int(min((abs(linear) + np.sqrt(linear**2 - 4 * square * spread)) / (-2 * square), size))


@kernel
def _costs(square: float, linear: float, reach: int, slack: float) -> np.ndarray:
    """What each of the moves reach, reach - 1, ..., -reach adds to the score.

    Each move is first shifted by up to `slack` towards the cheapest move. The array is filled up
    with -inf to a multiple of `_AT_ONCE`.
    """
    costs = np.full((2 * reach // _AT_ONCE + 1) * _AT_ONCE, -np.inf, f32)
    for i in range(2 * reach + 1):
        move = min(max(-linear / (2 * square), reach - i - slack), reach - i + slack)
        costs[i] = (square * move + linear) * move
    return costs


@kernel
def _best_move(line: np.ndarray, step: int, costs: np.ndarray, out: np.ndarray) -> None:
    """out[i] = max over k of line[i + k × step] + costs[k]"""
    for i in range(len(out)):
        out[i] = -np.inf
    for first in range(0, len(costs), _AT_ONCE):
        source = line[first * step :]
        cost = costs[first:]
        for i in range(len(out)):
            best = out[i]
            for k in range(_AT_ONCE):
                best = _larger(best, source[np.uint64(i + k * step)] + cost[k])
            out[i] = best


@kernel
def beyond_edge(anchor: float, square: float, linear: float) -> float:
    """What to add to cell 0's transform, along one axis, so that it bounds this anchor's score too.

    Cell 0's transform is an upper bound for anchors down to -0.5, but anchors down to -1.5 are
    rounded to cell 0 too. Such an anchor can score more only if the cheapest move is below -0.5.
    """
    best_move = -linear / (2 * square)
    if anchor < -0.5 and best_move < -0.5:
        return -square * (best_move + 0.5) ** 2
    return 0.0


@kernel
def raise_to_level(
    level: PartScores,
    part: int,
    xs: np.ndarray,
    ys: np.ndarray,
    deformation: np.ndarray,
    dz: int,
    scores: np.ndarray,
) -> None:
    """Update `scores` wherever the part scores higher on this level, which is dz levels away.

    scores[y, x] belongs to the root whose part has its anchor at (xs[x], ys[y]).
    """
    a, b, c, d, e, f = deformation
    rows, columns = level.fitting[part]
    # The anchors xs[first:last] lie on the level, in the columns `inside`.
    first = np.searchsorted(xs, level.edge, "right")
    last = np.searchsorted(xs, columns - 0.5)
    inside = np.trunc(xs[first:last] + 0.5).astype(np.uint32)
    for y in range(len(ys)):
        if len(inside) and level.edge < ys[y] < rows - 0.5:
            source = level.best[part, int(ys[y] + 0.5)]
            target = scores[y, first:last]
            cost = f32((e * dz + f) * dz + beyond_edge(ys[y], c, d))
            for x in range(len(inside)):
                target[x] = _larger(target[x], source[inside[x]] + cost)
            # Anchors lie more than a cell apart, so only the first can be beyond the edge.
            target[0] = _larger(
                target[0], source[inside[0]] + cost + f32(beyond_edge(xs[first], a, b))
            )


@kernel
def best_position(
    responses: np.ndarray,
    by_row: np.ndarray,
    part: int,
    anchor: tuple[int, int],
    limits: tuple[int, int, int, int],
    deformation: tuple[float, float, float, float],
) -> tuple[int, int]:
    """The x and y, within `limits`, at which the part scores best for an anchor on a cell."""
    anchor_x, anchor_y = anchor
    left, top, right, bottom = limits
    a, b, c, d = deformation
    likeliest = anchor_y
    bound = -np.inf
    for y in range(top, bottom):
        value = by_row[part, y, anchor_x] + (c * (anchor_y - y) + d) * (anchor_y - y)
        if value > bound:
            likeliest = y
            bound = value
    # The likeliest row is searched first, and then `by_row` rules out most of the others.
    best = -np.inf
    best_x, best_y = anchor_x, anchor_y
    for row in range(top - 1, bottom):
        y = likeliest if row < top else row  # the extra first turn is for the likeliest row
        cost = (c * (anchor_y - y) + d) * (anchor_y - y)
        if row != likeliest and by_row[part, y, anchor_x] + cost > best:
            for x in range(left, right):
                value = responses[part, y, x] + cost + (a * (anchor_x - x) + b) * (anchor_x - x)
                if value > best:
                    best = value
                    best_x, best_y = x, y
    return best_x, best_y
