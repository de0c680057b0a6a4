"""The first guess at a part model, which the rounds of training then improve.

A part model has a component for each view of the object. A component has a root, which is a linear
filter over the HOG cells of the whole object, and parts, which are smaller filters with twice the
detail. Each part has a usual place on the root, its anchor, and pays a cost for moving away from
it. `mixture.py` defines these.

Annotations give a box for each object, but say nothing of views or parts. So both are guessed:

1. `first_roots` takes boxes of like proportions to be one view, and trains a root for each view.
2. `with_parts` cuts a root's parts out of the root itself, where its weights are largest.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bovw.data.annotations import Scene
from bovw.data.decode import read_image
from bovw.detection.matching import count_objects
from bovw.detection.parts.mixture import SCALE_LINEAR, SCALE_SQUARE, Component, Part
from bovw.detection.parts.settings import PartSettings
from bovw.detection.windows.latent_svm import ComponentExamples, solve
from bovw.detection.windows.layout import WindowLayout, log_aspects, shapes_by_aspect
from bovw.detection.windows.negatives import random_caches
from bovw.detection.windows.positives import faces_the_other_way, warped_window
from bovw.detection.windows.pyramid import CELL_FEATURES, Pyramid
from bovw.features.hog import mirrored
from bovw.support.parallel import parallel_map

#: The side of a root's HOG cell, in pixels.
ROOT_CELL = 8
#: Each root gets this many parts. They are squares with this side, in cells.
_N_PARTS = 8
_PART_SIDE = 6
#: At first a move by (dx, dy, dz) adds -0.01 (dx² + dy² + dz²) to the score, so no direction is
#: preferred. The array has the coefficients of dx², dx, dy², dy, dz² and dz.
_SQUARE_COST = -0.01
_FIRST_DEFORMATION = np.array([_SQUARE_COST, 0, _SQUARE_COST, 0, _SQUARE_COST, 0], np.float32)
#: Each part's anchor is chosen this many times, since its best place depends on the other parts.
_PLACEMENTS_A_PART = 4
#: A cell keeps this share of its energy under a part. With 0, spare parts would all pile up.
_ENERGY_LEFT = 0.1
#: Not 0, but too small to change a score.
_ALMOST_ZERO = 1e-9


def first_roots(
    scenes: Sequence[Scene],
    backgrounds: Sequence[Scene],
    boxes: np.ndarray,
    settings: PartSettings,
    n_jobs: int | None,
) -> list[Component]:
    """Sort the objects into groups from tall to wide, and train a linear SVM for each as its root.

    `boxes` (n, 4) are the objects of `scenes` that are not marked difficult, scene by scene. They
    are the SVMs' positive examples. The negative examples are random windows of `backgrounds`.
    """
    n_groups = min(settings.components, len(boxes))
    shapes = shapes_by_aspect(boxes, n_groups, ROOT_CELL)
    tallest_first = np.argsort(log_aspects(boxes))
    group_of_box = np.empty(len(boxes), int)
    for group, members in enumerate(np.array_split(tallest_first, n_groups)):
        group_of_box[members] = group
    # Nothing is scanned here. The pyramid only sets the cell, and how large random windows may be.
    pyramid = Pyramid(ROOT_CELL, settings.interval, finest=4, coarsest=np.inf, padding=0)
    layout = WindowLayout(shapes, typical_shape=shapes[0], context=0, pyramid=pyramid)

    windows = _object_features(scenes, boxes, group_of_box, layout, n_jobs)
    caches = random_caches(layout, backgrounds, settings.cache, settings.seed, n_jobs)
    problems = []
    for group, cache in enumerate(caches):
        objects = np.array([windows[n] for n in np.flatnonzero(group_of_box == group)])
        if settings.mirror == "pair":  # the root learns one facing; its mirror image gets the other
            is_reversed = faces_the_other_way(objects)
            objects[is_reversed] = mirrored(objects[is_reversed])
        positives = objects.reshape(len(objects), -1)
        negatives = cache.rows.reshape(len(cache), -1)
        problems.append(ComponentExamples(positives, negatives, n_parts=0))

    # C is the SVM's cost of an error. An error on a positive costs J times as much.
    solutions = solve(problems, settings.C, settings.J, np.random.default_rng(settings.seed))
    return [
        Component(root=weights.reshape(rows, columns, CELL_FEATURES), parts=[], bias=bias)
        for (weights, bias), (columns, rows) in zip(solutions, shapes, strict=True)
    ]


def _object_features(
    scenes: Sequence[Scene],
    boxes: np.ndarray,
    group_of_box: np.ndarray,
    layout: WindowLayout,
    n_jobs: int | None,
) -> list[np.ndarray]:
    """Resize each box to the shape of its group's root, and compute its HOG features."""
    counts = [count_objects([scene]) for scene in scenes]
    first_box = np.cumsum([0, *counts])  # where each scene's boxes begin in `boxes`

    def cut(index: int) -> list[np.ndarray]:
        image = read_image(scenes[index].path, colour=True)
        numbers = range(first_box[index], first_box[index + 1])
        return [warped_window(image, boxes[n], group_of_box[n], layout).features for n in numbers]

    by_scene = parallel_map(cut, range(len(scenes)), n_jobs, "Cutting out objects")
    return [window for windows in by_scene for window in windows]


def with_parts(component: Component) -> Component:
    """Add parts where the root, at twice its resolution, has the most positive weight."""
    root = np.ascontiguousarray(component.root, np.float32)
    rows, columns, _ = root.shape
    size = max(2 * columns, _PART_SIDE), max(2 * rows, _PART_SIDE)
    fine = cv2.resize(root, size, interpolation=cv2.INTER_CUBIC)
    # Positive weights are evidence for the object. A cell's energy is the sum of their squares.
    energy = (fine.clip(0) ** 2).sum(axis=2)
    anchors = _best_anchors(energy)
    filters = np.array([fine[y : y + _PART_SIDE, x : x + _PART_SIDE] for x, y in anchors])
    # Together the parts get the root's norm. Weaker parts would gain too little from a move to pay
    # for it, and training would then learn that they never move.
    filters = filters * (np.linalg.norm(root) / (np.linalg.norm(filters) or 1))
    parts = [
        Part(weights, anchor, _FIRST_DEFORMATION)
        for weights, anchor in zip(filters, anchors, strict=True)
    ]
    return replace(component, parts=parts)


def _best_anchors(energy: np.ndarray) -> list[tuple[int, int]]:
    """Choose the x and y of each part's top-left cell, to cover much of `energy` (rows, columns).

    Each part in turn takes the square with the most energy that the other parts have left. Once all
    are placed, each is lifted and placed again, a few times over.
    """
    anchors: list[tuple[int, int]] = []
    for _ in range(_PLACEMENTS_A_PART * _N_PARTS):
        if len(anchors) == _N_PARTS:
            del anchors[0]  # the oldest is placed again
        uncovered = energy.copy()
        for x, y in anchors:
            uncovered[y : y + _PART_SIDE, x : x + _PART_SIDE] *= _ENERGY_LEFT
        sums = sliding_window_view(uncovered, (_PART_SIDE, _PART_SIDE)).sum(axis=(2, 3))
        y, x = divmod(int(sums.argmax()), sums.shape[1])
        anchors.append((x, y))
    return anchors


def in_three_d(component: Component) -> Component:
    """Let a component's parts move in scale too, by dz pyramid levels.

    A move in scale must cost something, so the coefficient of dz² must be negative. And a model
    counts as 3D only if a coefficient of dz is not 0 (`mixture.moves_in_scale`).
    """
    parts = []
    for part in component.parts:
        deformation = part.deformation.copy()
        if deformation[SCALE_SQUARE] >= 0:
            deformation[SCALE_SQUARE] = _FIRST_DEFORMATION[SCALE_SQUARE]
        if deformation[SCALE_LINEAR] == 0:
            deformation[SCALE_LINEAR] = _ALMOST_ZERO
        parts.append(replace(part, deformation=deformation))
    return replace(component, parts=parts)
