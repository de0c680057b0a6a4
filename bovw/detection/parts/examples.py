"""Choosing a part model's training examples: latent positives and hard negatives.

With 2 `facings` the detector's components come in pairs, each followed by its mirror image. An
example of either is turned to face as the first does, and belongs to the pair. With 1, a component
is a pair by itself.
"""

from zlib import crc32

import numpy as np

from bovw.data.annotations import Scene
from bovw.detection.boxes import iou, sides
from bovw.detection.parts.search import Search
from bovw.detection.windows.negatives import Hardest, Negative, is_clear
from bovw.features.hog import mirrored


def latent_positives(
    search: Search, objects: np.ndarray, overlap: float, facings: int
) -> list[tuple[int, np.ndarray]]:
    """For each box, the pair and features of the best placement that overlaps it enough."""
    roots = search.filters.roots
    best = np.full(len(objects), -np.inf)
    found = {}
    least_area = overlap * sides(objects).prod(axis=1).min()
    for z in search.root_levels:
        if (roots.shapes * search.pyramid.span(z) + 1).prod(axis=1).max() < least_area:
            continue
        shape = len(roots.shapes), *roots.fitting(search.features(z)).max(axis=0)
        places = np.indices(shape).reshape(3, -1).T
        boxes = search.boxes(z, places)
        boxes[:, 2:] = np.maximum(boxes[:, 2:], boxes[:, :2])  # some lie wholly in the padding
        near = [np.flatnonzero(iou(box[None], boxes)[0] >= overlap) for box in objects]
        wanted = np.zeros(shape, bool)
        wanted.flat[np.concatenate(near)] = True
        if not wanted.any():
            continue
        scores = search.scores(z, -np.inf, wanted).ravel()
        for n, candidates in enumerate(near):
            if scores[candidates].max(initial=-np.inf) > best[n]:
                top = candidates[scores[candidates].argmax()]
                best[n] = scores[top]
                (features,) = vectors(search, z, places[top : top + 1], facings)
                found[n] = places[top, 0] // facings, features
    return [found[n] for n in sorted(found)]


def hard_negatives(
    search: Search, scene: Scene, number: int, threshold: float, most: int, facings: int
) -> list[Negative]:
    """Each pair's `most` best placements away from the objects of the scene with this number."""
    by_pair = [Hardest(most, threshold) for _ in search.filters.components[::facings]]
    for z in search.root_levels:
        scores = search.scores(z, min(hardest.floor for hardest in by_pair))
        for pair, hardest in enumerate(by_pair):
            own = scores[facings * pair : facings * (pair + 1)]
            above = np.flatnonzero(own > hardest.floor)
            if not len(above):
                continue
            above = above[np.argsort(-own.flat[above], kind="stable")]
            facing, ys, xs = np.unravel_index(above, own.shape)
            places = np.column_stack([facings * pair + facing, ys, xs])
            boxes = search.boxes(z, places)
            usable = np.flatnonzero(sides(boxes).min(axis=1) >= 1)
            usable = usable[is_clear(boxes[usable], scene)][:most]
            found = []
            for n, features in zip(
                usable, vectors(search, z, places[usable], facings), strict=True
            ):
                # The same root with its parts elsewhere is a new example. Were it to replace the
                # old one, the SVM would swing between them for ever.
                key = (number, z, int(ys[n]), int(xs[n]), int(facing[n]), crc32(features.data))
                found.append(Negative(own.flat[above[n]], pair, key, boxes[n], features))
            hardest.add(found)
    return [negative for hardest in by_pair for negative in hardest.found]


def vectors(search: Search, z: int, places: np.ndarray, facings: int = 2) -> list[np.ndarray]:
    """What `Component.vector` of each root's pair is multiplied by to give its score."""
    _, cells, moves = search.place(z, places)
    found = []
    for (index, y, x), own_cells, own_moves in zip(places, cells.tolist(), moves, strict=True):
        component = search.filters.components[index]
        filters = [component.root, *(part.weights for part in component.parts)]
        windows = [
            search.features(level)[top : top + len(weights), left : left + weights.shape[1]]
            for weights, (left, top, level) in zip(filters, [(x, y, z), *own_cells], strict=False)
        ]
        own_moves = own_moves[: len(component.parts)]
        if index % facings:
            windows = [mirrored(window) for window in windows]
            own_moves = own_moves * (-1, 1, 1)
        pieces = [*windows, np.stack([own_moves**2, own_moves], axis=2)]
        found.append(np.concatenate([piece.ravel() for piece in pieces], dtype=np.float32))
    return found
