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
from bovw.detection.windows.latent_svm import Examples, solve
from bovw.detection.windows.layout import Layout, log_aspects, shapes_by_aspect
from bovw.detection.windows.negatives import random_caches
from bovw.detection.windows.positives import example, faces_the_other_way
from bovw.detection.windows.pyramid import Pyramid
from bovw.features.hog import mirrored
from bovw.support.parallel import parallel_map

_PARTS, _SIDE = 8, 6
_DEFORMATION = np.array([-0.01, 0, -0.01, 0, -0.01, 0], np.float32)
#: Stands for an f of 0 in a 3D model, which would otherwise be read as 2D.
_ALMOST_ZERO = 1e-9


def first_roots(
    scenes: Sequence[Scene],
    backgrounds: Sequence[Scene],
    boxes: np.ndarray,
    settings: PartSettings,
    in_pairs: bool,
    n_jobs: int | None,
) -> list[Component]:
    """Split the `boxes` of the scenes by aspect ratio, and train each group on random negatives."""
    count = min(settings.components, len(boxes))
    shapes = shapes_by_aspect(boxes, count, 8)
    groups = np.empty(len(boxes), int)
    for group, members in enumerate(np.array_split(np.argsort(log_aspects(boxes)), count)):
        groups[members] = group
    layout = Layout(shapes, shapes[0], 0, Pyramid(8, settings.interval, 4, np.inf, 0))
    ends = np.cumsum([0, *((~scene.difficult).sum() for scene in scenes)])

    def cut(index: int) -> list[np.ndarray]:
        image = read_image(scenes[index].path, colour=True)
        own = range(ends[index], ends[index + 1])
        return [example(image, boxes[n], groups[n], layout).features for n in own]

    cuts = parallel_map(cut, range(len(scenes)), n_jobs, "Cutting out objects")
    windows = [window for own in cuts for window in own]
    caches = random_caches(layout, backgrounds, settings.cache, settings.seed, n_jobs)
    problems = []
    for group, cache in enumerate(caches):
        own = np.array([windows[n] for n in np.flatnonzero(groups == group)])
        if in_pairs:
            turned = faces_the_other_way(own)
            own[turned] = mirrored(own[turned])
        problems.append(Examples(own.reshape(len(own), -1), cache.rows.reshape(len(cache), -1), 0))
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
    anchors = _cover((fine.clip(0) ** 2).sum(axis=2))
    filters = np.array([fine[y : y + _SIDE, x : x + _SIDE] for x, y in anchors])
    # Weaker parts would hardly move in the first relabelling, and so learn to be stiff for good.
    filters = filters * (np.linalg.norm(root) / (np.linalg.norm(filters) or 1))
    parts = [Part(w, anchor, _DEFORMATION) for w, anchor in zip(filters, anchors, strict=True)]
    return replace(component, parts=parts)


def _cover(energy: np.ndarray) -> list[tuple[int, int]]:
    """Greedily, then each again in turn, the squares that hold the most energy between them."""
    anchors: list[tuple[int, int]] = []
    for _ in range(4 * _PARTS):
        anchors = anchors[1 - _PARTS :]
        left = energy.copy()
        for x, y in anchors:
            left[y : y + _SIDE, x : x + _SIDE] *= 0.1  # not 0, or spare parts would all pile up
        sums = sliding_window_view(left, (_SIDE, _SIDE)).sum(axis=(2, 3))
        y, x = divmod(int(sums.argmax()), sums.shape[1])
        anchors.append((x, y))
    return anchors


def in_three_d(component: Component) -> Component:
    """The component, marked as one whose parts move in scale."""
    parts = []
    for part in component.parts:
        deformation = part.deformation.copy()
        deformation[4] = deformation[4] if deformation[4] < 0 else _DEFORMATION[4]
        deformation[5] = deformation[5] or _ALMOST_ZERO
        parts.append(replace(part, deformation=deformation))
    return replace(component, parts=parts)
