"""Average precision by COCO's rules (Lin et al. 2014), as pycocotools computes it."""

from collections.abc import Sequence

import numpy as np

from bovw.data.annotations import Scene
from bovw.detection.boxes import Detections, covered, iou, sides

#: The least and the greatest area of the objects that count, in square pixels.
SIZES = {"all": (0, 1e10), "small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, 1e10)}

_OVERLAPS, _RECALLS = np.linspace(0.5, 0.95, 10), np.linspace(0, 1, 101)
_MOST_A_SCENE = 100


def coco_ap(scenes: Sequence[Scene], detections: Sequence[Detections]) -> np.ndarray:
    """Of one class, the mean over IoU 0.50 to 0.95 for each of `SIZES`; NaN without objects."""
    found = [own.best(_MOST_A_SCENE) for own in detections]
    hits, ignored, counts = zip(*map(_match, found, scenes, strict=True), strict=True)
    order = np.argsort(-np.concatenate([own.scores for own in found]), kind="stable")
    is_hit, is_ignored = (np.concatenate(parts, axis=2)[..., order] for parts in (hits, ignored))
    means = np.full(len(SIZES), np.nan)
    for size, n_objects in enumerate(np.sum(counts, axis=0)):
        if n_objects:
            curves = zip(is_hit[size], is_ignored[size], strict=True)
            means[size] = np.mean([_sampled(hit[~skip], n_objects) for hit, skip in curves])
    return means


def _sampled(is_hit: np.ndarray, n_objects: int) -> float:
    hits = np.cumsum(is_hit)
    precision = np.r_[hits / np.arange(1, len(hits) + 1), 0]
    best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
    return float(best_from_here[np.searchsorted(hits / n_objects, _RECALLS)].mean())


def _match(found: Detections, scene: Scene) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which detections are hits and which ignored, both (sizes, overlaps, n); and the objects.

    Unlike in VOC, a detection claims the best object that is still free. It falls back on those
    that do not count: the difficult, the crowds, and those of another size.
    """
    is_crowd = np.array([item.crowd for item in scene.objects], bool)
    areas = sides(scene.boxes).prod(axis=1) * [item.filled for item in scene.objects]
    counts = _has_size(areas) & ~scene.difficult
    overlaps = iou(found.boxes, scene.boxes)
    overlaps[:, is_crowd] = covered(scene.boxes[is_crowd], found.boxes).T
    shape = len(SIZES), len(_OVERLAPS)
    is_free = np.ones((*shape, len(areas)), bool)
    is_hit, is_matched = np.zeros((2, *shape, len(found.scores)), bool)
    sizes, limits = np.indices(shape)
    for index in np.flatnonzero(overlaps.max(axis=1, initial=0) >= _OVERLAPS[0]):
        is_open = is_free & (overlaps[index] >= _OVERLAPS[:, None])
        merits = np.where(is_open, overlaps[index] + counts[:, None], 0)
        claimed = len(areas) - 1 - merits[..., ::-1].argmax(axis=2)  # of equals, the last
        is_matched[..., index] = is_open.any(axis=2)
        is_hit[..., index] = is_matched[..., index] & counts[sizes, claimed]
        is_free[sizes, limits, claimed] &= is_crowd[claimed] | ~is_matched[..., index]
    has_size = _has_size(sides(found.boxes).prod(axis=1))[:, None]
    return is_hit, np.where(is_matched, ~is_hit, ~has_size), counts.sum(axis=1)


def _has_size(areas: np.ndarray) -> np.ndarray:
    return np.array([(low <= areas) & (areas <= high) for low, high in SIZES.values()])
