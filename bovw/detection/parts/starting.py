"""Where training starts: roots from the annotated boxes, and parts from the roots."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bovw.data.annotations import Scene
from bovw.data.decode import read_image
from bovw.detection.parts.mixture import Component, Part
from bovw.detection.parts.settings import PartSettings
from bovw.detection.windows.latent_svm import ComponentExamples, solve
from bovw.detection.windows.layout import WindowLayout, log_aspects, shapes_by_aspect
from bovw.detection.windows.negatives import random_caches
from bovw.detection.windows.positives import faces_the_other_way, warped_window
from bovw.detection.windows.pyramid import Pyramid
from bovw.features.hog import mirrored
from bovw.support.parallel import parallel_map

#: A root's cell in pixels.
ROOT_CELL = 8
#: Each root gets so many square parts, with this side in cells, and this cost of moving.
_PARTS = 8
_SIDE = 6
_DEFORMATION = np.array([-0.01, 0, -0.01, 0, -0.01, 0], np.float32)
#: Stands for an f of 0 in a 3D model, which would otherwise be read as 2D.
_ALMOST_ZERO = 1e-9


def first_roots(
    scenes: Sequence[Scene],
    backgrounds: Sequence[Scene],
    boxes: np.ndarray,
    settings: PartSettings,
    n_jobs: int | None,
) -> list[Component]:
    """Split the `boxes` of the scenes by aspect ratio, and train each group on random negatives."""
    count = min(settings.components, len(boxes))
    shapes = shapes_by_aspect(boxes, count, ROOT_CELL)
    groups = np.empty(len(boxes), int)
    for group, members in enumerate(np.array_split(np.argsort(log_aspects(boxes)), count)):
        groups[members] = group
    pyramid = Pyramid(ROOT_CELL, settings.interval, finest=4, coarsest=np.inf, padding=0)
    layout = WindowLayout(shapes, typical_shape=shapes[0], context=0, pyramid=pyramid)
    ends = np.cumsum([0, *((~scene.difficult).sum() for scene in scenes)])

    def cut(index: int) -> list[np.ndarray]:
        image = read_image(scenes[index].path, colour=True)
        own = range(ends[index], ends[index + 1])
        return [warped_window(image, boxes[n], groups[n], layout).features for n in own]

    cuts = parallel_map(cut, range(len(scenes)), n_jobs, "Cutting out objects")
    windows = [window for own in cuts for window in own]
    caches = random_caches(layout, backgrounds, settings.cache, settings.seed, n_jobs)
    problems = []
    for group, cache in enumerate(caches):
        own = np.array([windows[n] for n in np.flatnonzero(groups == group)])
        if settings.mirror == "pair":
            is_reversed = faces_the_other_way(own)
            own[is_reversed] = mirrored(own[is_reversed])
        negatives = cache.rows.reshape(len(cache), -1)
        problems.append(ComponentExamples(own.reshape(len(own), -1), negatives, n_parts=0))
    solutions = solve(problems, settings.C, settings.J, np.random.default_rng(settings.seed))
    return [
        Component(weights.reshape(rows, columns, 32), [], bias)
        for (weights, bias), (columns, rows) in zip(solutions, shapes, strict=True)
    ]


def with_parts(component: Component) -> Component:
    """Add parts where the root, at twice its resolution, has the most positive weight."""
    root = np.ascontiguousarray(component.root, np.float32)
    size = np.maximum(np.multiply(root.shape[1::-1], 2), _SIDE).tolist()
    fine = cv2.resize(root, size, interpolation=cv2.INTER_CUBIC)
    anchors = _best_anchors((fine.clip(0) ** 2).sum(axis=2))
    filters = np.array([fine[y : y + _SIDE, x : x + _SIDE] for x, y in anchors])
    # Weaker parts would hardly move in the first relabelling, and so learn to be stiff for good.
    filters = filters * (np.linalg.norm(root) / (np.linalg.norm(filters) or 1))
    parts = [Part(w, anchor, _DEFORMATION) for w, anchor in zip(filters, anchors, strict=True)]
    return replace(component, parts=parts)


def _best_anchors(energy: np.ndarray) -> list[tuple[int, int]]:
    """Place the parts' squares to cover the most energy: greedily, then each again in turn."""
    anchors: list[tuple[int, int]] = []
    for _ in range(4 * _PARTS):
        if len(anchors) == _PARTS:
            del anchors[0]  # the oldest is placed again
        left = energy.copy()
        for x, y in anchors:
            left[y : y + _SIDE, x : x + _SIDE] *= 0.1  # not 0, or spare parts would all pile up
        sums = sliding_window_view(left, (_SIDE, _SIDE)).sum(axis=(2, 3))
        y, x = divmod(int(sums.argmax()), sums.shape[1])
        anchors.append((x, y))
    return anchors


def in_three_d(component: Component) -> Component:
    """Mark a component as one whose parts move in scale, by its deformations' e and f."""
    parts = []
    for part in component.parts:
        deformation = part.deformation.copy()
        if deformation[4] >= 0:
            deformation[4] = _DEFORMATION[4]
        if deformation[5] == 0:
            deformation[5] = _ALMOST_ZERO
        parts.append(replace(part, deformation=deformation))
    return replace(component, parts=parts)
