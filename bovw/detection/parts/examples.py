"""Choosing a part model's training examples: latent positives and hard negatives.

An example is a placement: a component, with a place for its root and for each of its parts (see
`mixture.py`). Annotations do not say which placement is right for an object; it is latent. So the
positive example is the placement on the object that the model so far scores highest. A hard
negative is a placement on the background that scores high.

`facings` is 2 if each component is followed by its mirror image. The two are a pair and share their
weights, so an example of the second is mirrored, and then trains the first. If `facings` is 1, a
"pair" is a single component.

As in `search.py`, z is a pyramid level, and a place is a row of component, y and x.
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
    """Find the best placement whose root has an IoU of `overlap` or more with each box (n, 4).

    Returns each placement's pair number and feature vector. A box without any is left out.
    """
    roots = search.filters.roots
    best_scores = np.full(len(objects), -np.inf)
    found = {}
    least_area = overlap * areas(objects).min()
    for z in search.root_levels:
        largest_root = (roots.shapes * search.pyramid.span(z) + 1).prod(axis=1).max()
        if largest_root < least_area:  # too small to overlap any object enough
            continue
        rows, columns = roots.fitting(search.features(z)).max(axis=0)
        shape = len(roots.shapes), rows, columns
        places = np.indices(shape).reshape(3, -1).T  # every component at every cell
        boxes = search.boxes(z, places)
        # A root that lies wholly outside the picture would have a negative width or height.
        boxes[:, 2:] = np.maximum(boxes[:, 2:], boxes[:, :2])
        near = [np.flatnonzero(iou(box[None], boxes)[0] >= overlap) for box in objects]
        wanted = np.zeros(shape, bool)
        wanted.flat[np.concatenate(near)] = True
        if not wanted.any():
            continue
        scores = search.scores(z, -np.inf, wanted).ravel()
        for n, candidates in enumerate(near):
            if scores[candidates].max(initial=-np.inf) > best_scores[n]:
                winner = candidates[scores[candidates].argmax()]
                best_scores[n] = scores[winner]
                (features,) = feature_vectors(search, z, places[winner : winner + 1], facings)
                found[n] = places[winner, 0] // facings, features
    return [found[n] for n in sorted(found)]


def hard_negatives(
    search: Search, scene: Scene, number: int, threshold: float, most: int, facings: int
) -> list[Negative]:
    """Find each pair's `most` highest-scoring placements that are on none of the scene's objects.

    `number` is the scene's number, which goes into each negative's key.
    """
    by_pair = [HardestNegatives(most, threshold) for _ in search.filters.components[::facings]]
    for z in search.root_levels:
        scores = search.scores(z, min(hardest.floor for hardest in by_pair))
        for pair, hardest in enumerate(by_pair):
            pair_scores = scores[facings * pair : facings * (pair + 1)]
            above = np.flatnonzero(pair_scores > hardest.floor)
            if not len(above):
                continue
            above = above[np.argsort(-pair_scores.flat[above], kind="stable")]
            facing, ys, xs = np.unravel_index(above, pair_scores.shape)
            places = np.column_stack([facings * pair + facing, ys, xs])
            boxes = search.boxes(z, places)
            usable = np.flatnonzero(sides(boxes).min(axis=1) >= 1)
            usable = usable[is_clear(boxes[usable], scene)][:most]
            found = []
            vectors = feature_vectors(search, z, places[usable], facings)
            for n, features in zip(usable, vectors, strict=True):
                # The checksum makes the same root with its parts elsewhere a new example. If that
                # replaced the old example, the SVM would swing between the two for ever.
                key = (number, z, int(ys[n]), int(xs[n]), int(facing[n]), crc32(features.data))
                found.append(Negative(pair_scores.flat[above[n]], pair, key, boxes[n], features))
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
            moves = moves * (-1, 1, 1)  # dx changes sign
        # Each part's dx², dx, dy², dy, dz² and dz, in the order of `Part.deformation`.
        pieces = [*windows, np.stack([moves**2, moves], axis=2)]
        vectors.append(np.concatenate([piece.ravel() for piece in pieces], dtype=np.float32))
    return vectors


def _window(features: np.ndarray, left: int, top: int, weights: np.ndarray) -> np.ndarray:
    """The features that a filter covers when its top-left cell is at this place."""
    rows, columns, _ = weights.shape
    return features[top : top + rows, left : left + columns]
