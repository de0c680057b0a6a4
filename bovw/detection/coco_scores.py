"""Average precision by COCO's rules (Lin et al. 2014), as pycocotools computes it.

Average precision (AP) is the area under the precision-recall curve; see `evaluation.py`. PASCAL VOC
counts a detection as a hit at an intersection over union (IoU) of 0.5. COCO averages the AP over
ten such limits, from 0.50 to 0.95, and also gives it for small, medium and large objects.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bovw.data.annotations import Scene
from bovw.detection.boxes import Detections, areas, covered, iou

#: The least and the greatest area of the objects that count, in square pixels.
SIZES = {"all": (0, 1e10), "small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, 1e10)}

#: The least IoU of a hit, in each of the ten tests.
_OVERLAPS = np.linspace(0.5, 0.95, 10)
#: The recalls at which the precision is read off.
_RECALLS = np.linspace(0, 1, 101)
#: So many of a class's detections count in one scene.
_MAX_DETECTIONS = 100


class _CocoMatch(NamedTuple):
    """How one scene's n detections fare, for each size of object and each least overlap."""

    #: Both are (sizes, overlaps, n).
    is_hit: np.ndarray
    is_ignored: np.ndarray
    #: (sizes,): the objects that count.
    n_objects: np.ndarray


def coco_ap(scenes: Sequence[Scene], detections: Sequence[Detections]) -> dict[str, float | None]:
    """One class's mean AP over IoU 0.50 to 0.95 for each of `SIZES`, or None without objects."""
    found = [each.best(_MAX_DETECTIONS) for each in detections]
    matches = list(map(_match, found, scenes, strict=True))
    order = np.argsort(-np.concatenate([each.scores for each in found]), kind="stable")
    is_hit = np.concatenate([matched.is_hit for matched in matches], axis=2)[..., order]
    is_ignored = np.concatenate([matched.is_ignored for matched in matches], axis=2)[..., order]
    n_objects = np.sum([matched.n_objects for matched in matches], axis=0)
    means: dict[str, float | None] = dict.fromkeys(SIZES)
    for size, name in enumerate(SIZES):
        if n_objects[size]:
            by_overlap = zip(is_hit[size], is_ignored[size], strict=True)
            aps = [_sampled_ap(hits[~ignored], n_objects[size]) for hits, ignored in by_overlap]
            means[name] = float(np.mean(aps))
    return means


def _sampled_ap(is_hit: np.ndarray, n_objects: int) -> float:
    """The mean precision at 101 recalls, of detections that are sorted from the best down."""
    hits = np.cumsum(is_hit)
    precision = np.r_[hits / np.arange(1, len(hits) + 1), 0]  # 0 for recalls never reached
    best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
    return float(best_from_here[np.searchsorted(hits / n_objects, _RECALLS)].mean())


def _match(found: Detections, scene: Scene) -> _CocoMatch:
    """Match sorted detections to objects, for every size and least overlap at once.

    A detection claims the object that it overlaps most among those not yet claimed. If no such
    object counts, it may claim one that does not count, and is then ignored. The objects that do
    not count are difficult ones, crowds (one box around many objects), and those of another size.
    """
    is_crowd = np.array([item.crowd for item in scene.objects], bool)
    object_areas = areas(scene.boxes) * [item.filled for item in scene.objects]
    is_counted = _has_size(object_areas) & ~scene.difficult
    overlaps = iou(found.boxes, scene.boxes)
    overlaps[:, is_crowd] = covered(scene.boxes[is_crowd], found.boxes).T

    cases = len(SIZES), len(_OVERLAPS)
    sizes, limits = np.indices(cases)
    is_free = np.ones((*cases, len(scene.objects)), bool)
    is_hit = np.zeros((*cases, len(found.scores)), bool)
    is_matched = np.zeros_like(is_hit)
    # An overlap is at most 1, so this bonus puts every object that counts before the others.
    bonus = np.where(is_counted, 1, 0)[:, None]
    for index in np.flatnonzero(overlaps.max(axis=1, initial=0) >= _OVERLAPS[0]):
        is_candidate = is_free & (overlaps[index] >= _OVERLAPS[:, None])
        merits = np.where(is_candidate, overlaps[index] + bonus, 0)
        claimed = len(scene.objects) - 1 - merits[..., ::-1].argmax(axis=2)  # of equals, the last
        is_matched[..., index] = is_candidate.any(axis=2)
        is_hit[..., index] = is_matched[..., index] & is_counted[sizes, claimed]
        # A claimed object is no longer free, except that a crowd may be claimed again and again.
        is_free[sizes, limits, claimed] &= is_crowd[claimed] | ~is_matched[..., index]
    has_size = _has_size(areas(found.boxes))[:, None]
    is_ignored = np.where(is_matched, ~is_hit, ~has_size)
    return _CocoMatch(is_hit, is_ignored, is_counted.sum(axis=1))


def _has_size(box_areas: np.ndarray) -> np.ndarray:
    """A mask (sizes, n) of the areas (n,) that lie in each range of `SIZES`."""
    return np.array([(low <= box_areas) & (box_areas <= high) for low, high in SIZES.values()])
