"""Boxes (n, 4) as left, top, right, bottom: overlap, suppression and cutting them out."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np

from bovw.data.pixels import resize
from bovw.support.jit import kernel

#: One score for every class, or one for each.
Thresholds = float | Sequence[float] | np.ndarray


class _BoxesAndScores(NamedTuple):
    boxes: np.ndarray
    scores: np.ndarray


class Detections(_BoxesAndScores):
    """What a detector found in a picture. It unpacks as boxes (n, 4) and scores (n,)."""

    #: Each box's class (n,), as an index into `names`.
    classes: np.ndarray
    names: list[str]
    #: The boxes of its parts (n, parts, 4), and NaN where a component has fewer than the others.
    parts: np.ndarray

    def __new__(
        cls,
        boxes: np.ndarray,
        scores: np.ndarray,
        classes: np.ndarray | None = None,
        names: Sequence[str] = ("object",),
        parts: np.ndarray | None = None,
    ) -> Self:
        self = super().__new__(cls, boxes, scores)
        self.classes = np.zeros(len(scores), int) if classes is None else classes
        self.names = list(names)
        self.parts = np.empty((len(scores), 0, 4)) if parts is None else parts
        return self

    def take(self, chosen: np.ndarray) -> Detections:
        """Those that an index array or a mask picks."""
        boxes, scores = self.boxes[chosen], self.scores[chosen]
        return Detections(boxes, scores, self.classes[chosen], self.names, self.parts[chosen])

    def above(self, threshold: Thresholds) -> Detections:
        """Those that score this much or more."""
        return self.take(self.scores >= np.broadcast_to(threshold, len(self.names))[self.classes])

    def best(self, count: int) -> Detections:
        """Those with the highest scores, best first."""
        return self.take(np.argsort(-self.scores, kind="stable")[:count])

    def of_class(self, index: int, name: str | None = None) -> Detections:
        """One class's detections, under its own name or this one."""
        own = self.take(self.classes == index)
        return Detections(*own, names=[name or self.names[index]], parts=own.parts)


def sides(boxes: np.ndarray) -> np.ndarray:
    """Widths and heights (n, 2)."""
    return boxes[..., 2:] - boxes[..., :2]


def intersections(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The area (len(a), len(b)) that each pair shares."""
    extent = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    return extent.clip(0).prod(axis=2)


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union (len(a), len(b))."""
    shared = intersections(a, b)
    return shared / (sides(a).prod(axis=1)[:, None] + sides(b).prod(axis=1) - shared)


def covered(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The share (len(a), len(b)) of each box of `b` that each box of `a` covers."""
    return intersections(a, b) / sides(b).prod(axis=1)


def suppress(
    found: Detections,
    limit: float,
    by_own_area: bool = False,
    most: int | None = None,
    between_classes: float | None = None,
) -> np.ndarray:
    """From the best score down, the indices of boxes that no kept box overlaps by `limit`.

    Overlap is IoU, or the share of a box's own area. Boxes of two classes may have another limit.
    """
    order = np.argsort(-found.scores, kind="stable")
    limits = float(limit), float(limit if between_classes is None else between_classes)
    boxes, classes = found.boxes[order].astype(float), found.classes[order].astype(np.int64)
    most = len(order) if most is None else most
    return order[_survivors(np.ascontiguousarray(boxes.T), classes, limits, by_own_area, most)]


@kernel
def _survivors(
    edges: np.ndarray,
    classes: np.ndarray,
    limits: tuple[float, float],
    by_own_area: bool,
    most: int,
) -> np.ndarray:
    left, top, right, bottom = edges[0], edges[1], edges[2], edges[3]
    areas = (right - left) * (bottom - top)
    is_dropped, kept, count = np.zeros(len(areas), np.bool_), np.empty(len(areas), np.int64), 0
    for a in range(len(areas)):
        if is_dropped[a] or count == most:
            continue
        kept[count] = a
        count += 1
        for b in range(a + 1, len(areas)):
            width = max(min(right[a], right[b]) - max(left[a], left[b]), 0)
            shared = width * max(min(bottom[a], bottom[b]) - max(top[a], top[b]), 0)
            whole = areas[b] if by_own_area else areas[a] + areas[b] - shared
            is_dropped[b] |= shared >= whole * (
                limits[0] if classes[a] == classes[b] else limits[1]
            )
    return kept[:count]


def cut_out(image: np.ndarray, box: np.ndarray, size: tuple[int, int], margin: int) -> np.ndarray:
    """The box, resized to `size` (width, height), with `margin` more pixels on every side."""
    out = np.add(size, 2 * margin)
    pitch = sides(box) / size
    corner = box[:2] - margin * pitch
    if pitch.min() > 2:  # interpolation alone would skip pixels
        limits = np.array(image.shape[1::-1])
        low = np.floor(corner).astype(int).clip(0, limits - 1)
        high = np.ceil(corner + out * pitch).astype(int).clip(low + 1, limits)
        reduced = np.ceil((high - low) / pitch * 1.5).astype(int)
        image = resize(image[low[1] : high[1], low[0] : high[0]], *reduced.tolist())
        corner = (corner - low) * reduced / (high - low)
        pitch = pitch * reduced / (high - low)
    to_source = np.column_stack([np.diag(pitch), corner + pitch / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, to_source, out.tolist(), None, flags, cv2.BORDER_REPLICATE)
