"""Choosing a part model's training examples: latent positives and hard negatives.

A latent positive is the placement of a root and its parts that scores best on an object.

With 2 `facings` the detector's components come in pairs, each followed by its mirror image. An
example of either is made to face as the first does, and belongs to the pair. With 1, a component
is a pair by itself.
"""

from zlib import crc32

import numpy as np

from bovw.data.annotations import Scene
from bovw.detection.boxes import areas, iou, sides
from bovw.detection.parts.search import Search
from bovw.detection.windows.negatives import HardestNegatives, Negative, is_clear
from bovw.features.hog import mirrored


def latent_positives(
    search: Search, objects: np.ndarray, overlap: float, facings: int
) -> list[tuple[int, np.ndarray]]:
    """For each box (n, 4), find the best placement that overlaps it: its pair and features."""
    roots = search.filters.roots
    best = np.full(len(objects), -np.inf)
    found = {}
    least_area = overlap * areas(objects).min()
    for z in search.root_levels:
        largest_root = (roots.shapes * search.pyramid.span(z) + 1).prod(axis=1).max()
        if largest_root < least_area:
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
                (features,) = feature_vectors(search, z, places[top : top + 1], facings)
                found[n] = places[top, 0] // facings, features
    return [found[n] for n in sorted(found)]


def hard_negatives(
    search: Search, scene: Scene, number: int, threshold: float, most: int, facings: int
) -> list[Negative]:
    """Find each pair's `most` best placements off the objects of the scene with this number."""
    by_pair = [HardestNegatives(most, threshold) for _ in search.filters.components[::facings]]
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
            vectors = feature_vectors(search, z, places[usable], facings)
            for n, features in zip(usable, vectors, strict=True):
                # The same root with its parts elsewhere is a new example. Were it to replace the
                # old one, the SVM would swing between them for ever.
                key = (number, z, int(ys[n]), int(xs[n]), int(facing[n]), crc32(features.data))
                found.append(Negative(own.flat[above[n]], pair, key, boxes[n], features))
            hardest.add(found)
    return [negative for hardest in by_pair for negative in hardest.found]


def feature_vectors(
    search: Search, z: int, places: np.ndarray, facings: int = 2
) -> list[np.ndarray]:
    """The feature vector of each root (n, 3) on level z, with its parts at their best places.

    Its dot product with `Component.vector` of the root's pair, plus the bias, is the root's score.
    """
    placed = search.place(z, places)
    vectors = []
    for n, (index, y, x) in enumerate(places):
        component = search.filters.components[index]
        windows = [_window(search.features(z), x, y, component.root)]
        for part, (left, top, level) in zip(
            component.parts, placed.cells[n].tolist(), strict=False
        ):
            windows.append(_window(search.features(level), left, top, part.weights))
        moves = placed.moves[n, : len(component.parts)]
        if index % facings == 1:  # the second of a pair
            windows = [mirrored(window) for window in windows]
            moves = moves * (-1, 1, 1)
        pieces = [*windows, np.stack([moves**2, moves], axis=2)]
        vectors.append(np.concatenate([piece.ravel() for piece in pieces], dtype=np.float32))
    return vectors


def _window(features: np.ndarray, left: int, top: int, weights: np.ndarray) -> np.ndarray:
    """The features that a filter covers when its top-left cell is at this place."""
    rows, columns, _ = weights.shape
    return features[top : top + rows, left : left + columns]
