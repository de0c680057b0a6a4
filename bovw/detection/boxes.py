"""Detections, and the geometry of boxes: overlap, suppression and cutting them out.

A box is left, top, right and bottom, in pixels. Several are an array (n, 4).
"""

from base64 import b64encode
from collections.abc import Sequence
from math import ceil
from typing import NamedTuple, Self

import cv2
import numpy as np
lazy import pandas as pd

from bovw.data.pictures import Source, source_pixels
from bovw.data.pixels import encoded, resize
from bovw.detection.drawing import WHITE, YELLOW, Colour, line_thickness, outline, tag
from bovw.support.errors import InputError
from bovw.support.jit import kernel
from bovw.support.text import printable

#: One score for every class, or one for each.
Thresholds = float | Sequence[float] | np.ndarray

#: A notebook keeps every picture that it shows, so a longer side than this is reduced.
_NOTEBOOK_SIDE = 1000


class _BoxesAndScores(NamedTuple):
    boxes: np.ndarray
    scores: np.ndarray


class Detections(_BoxesAndScores):
    """What a detector found in a picture. It unpacks as boxes (n, 4) and scores (n,)."""

    #: Each box's class (n,), as an index into `names`.
    classes: np.ndarray
    names: list[str]
    #: From a part model, the boxes of each detection's parts (n, parts, 4). A detection with fewer
    #: parts than the others is filled up with NaN.
    parts: np.ndarray
    #: The picture that they were found in, as `detect` was given it.
    source: Source | None

    def __new__(
        cls,
        boxes: np.ndarray,
        scores: np.ndarray,
        classes: np.ndarray | None = None,
        names: Sequence[str] = ("object",),
        parts: np.ndarray | None = None,
        source: Source | None = None,
    ) -> Self:
        self = super().__new__(cls, boxes, scores)
        self.classes = np.zeros(len(scores), int) if classes is None else classes
        self.names = list(names)
        self.parts = np.empty((len(scores), 0, 4)) if parts is None else parts
        self.source = source
        return self

    def take(self, chosen: np.ndarray) -> Detections:
        """Keep the detections that an index array or a mask picks."""
        return Detections(
            self.boxes[chosen],
            self.scores[chosen],
            self.classes[chosen],
            self.names,
            self.parts[chosen],
            self.source,
        )

    def reaches(self, threshold: Thresholds) -> np.ndarray:
        """A mask (n,) of the detections that score at least their class's threshold."""
        return self.scores >= np.broadcast_to(threshold, len(self.names))[self.classes]

    def above(self, threshold: Thresholds) -> Detections:
        """Keep the detections that score at least `threshold`, which may be one for each class."""
        return self.take(self.reaches(threshold))

    def best(self, count: int) -> Detections:
        """Keep the `count` detections with the highest scores, best first."""
        return self.take(np.argsort(-self.scores, kind="stable")[:count])

    def of_class(self, index: int, name: str | None = None) -> Detections:
        """Keep the detections of one class, under its own name or under `name`."""
        own = self.take(self.classes == index)
        names = [name or self.names[index]]
        return Detections(own.boxes, own.scores, names=names, parts=own.parts, source=self.source)

    def to_frame(self) -> pd.DataFrame:
        """Make a table with each detection's class name, score, left, top, right and bottom."""
        frame = pd.DataFrame(self.boxes, columns=["left", "top", "right", "bottom"])
        names = [self.names[index] for index in self.classes]
        frame.insert(0, "class", pd.Series(names, dtype="str"))
        frame.insert(1, "score", self.scores)
        return frame

    def draw(
        self, picture: Source | None = None, colours: Sequence[Colour] | None = None
    ) -> np.ndarray:
        """Draw the boxes, scores and parts on an RGB copy (height, width, 3) of their picture.

        `picture` is another one to draw on. `colours` has an RGB colour for each box.
        """
        if picture is None:
            picture = self.source
        if picture is None:
            raise InputError("These detections were not made by detect; give draw their picture.")
        if colours is None:
            colours = [YELLOW] * len(self.scores)
        image = source_pixels(picture, colour=True).copy()
        thickness = line_thickness(image)
        for part in self.parts[~np.isnan(self.parts[..., 0])]:
            outline(image, part, WHITE, thickness // 2)
        for index in reversed(range(len(self.scores))):  # so that the best lies on top
            text = f"{self.scores[index]:.2f}"
            if len(self.names) > 1:
                text = f"{printable(self.names[self.classes[index]])} {text}"
            outline(image, self.boxes[index], colours[index], thickness)
            tag(image, text, self.boxes[index], colours[index])
        return image

    def _repr_html_(self) -> str:
        """Show the drawing above the table, in a notebook."""
        table = self.to_frame().round(2)._repr_html_() or ""
        if self.source is None:
            return table
        image = self.draw()
        height, width = image.shape[:2]
        scale = min(_NOTEBOOK_SIDE / max(height, width), 1)
        jpeg = encoded(resize(image, ceil(width * scale), ceil(height * scale)))
        return f'<img src="data:image/jpeg;base64,{b64encode(jpeg).decode()}">{table}'


def sides(boxes: np.ndarray) -> np.ndarray:
    """The widths and heights (n, 2) of boxes (n, 4)."""
    return boxes[..., 2:] - boxes[..., :2]


def areas(boxes: np.ndarray) -> np.ndarray:
    """The areas (n,) of boxes (n, 4)."""
    return sides(boxes).prod(axis=-1)


def centres(boxes: np.ndarray) -> np.ndarray:
    """The centres (n, 2) of boxes (n, 4), as x and y."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def intersections(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The area (len(a), len(b)) that each box of `a` shares with each box of `b`."""
    extent = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    return extent.clip(0).prod(axis=2)


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The intersection over union (len(a), len(b)) of each box of `a` with each box of `b`."""
    shared = intersections(a, b)
    return shared / (areas(a)[:, None] + areas(b) - shared)


def covered(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The share (len(a), len(b)) of each box of `b` that each box of `a` covers."""
    return intersections(a, b) / areas(b)


def suppress(
    found: Detections,
    limit: float,
    by_own_area: bool = False,
    most: int | None = None,
    between_classes: float | None = None,
) -> np.ndarray:
    """Non-maximum suppression: the indices of the boxes to keep, best first.

    A detector finds each object many times, in boxes that overlap. So a box is dropped if a kept
    box with a higher score overlaps it by `limit` or more. If their classes differ, the limit is
    `between_classes` instead. At most `most` boxes are kept.

    Overlap is intersection over union. With `by_own_area` it is the share of the worse box that the
    better box covers.
    """
    if between_classes is None:
        between_classes = limit
    if most is None:
        most = len(found.scores)
    order = np.argsort(-found.scores, kind="stable")
    edges = np.ascontiguousarray(found.boxes[order].T, float)
    classes = found.classes[order].astype(np.int64)
    kept = _survivors(edges, classes, float(limit), float(between_classes), by_own_area, most)
    return order[kept]


@kernel
def _survivors(
    edges: np.ndarray,
    classes: np.ndarray,
    within_class: float,
    between_classes: float,
    by_own_area: bool,
    most: int,
) -> np.ndarray:
    """Greedy suppression of boxes whose `edges` (4, n) are sorted from the best score down."""
    left, top, right, bottom = edges[0], edges[1], edges[2], edges[3]
    area = (right - left) * (bottom - top)
    is_dropped = np.zeros(len(area), np.bool_)
    kept = np.empty(len(area), np.int64)
    count = 0
    for a in range(len(area)):
        if is_dropped[a] or count == most:
            continue
        kept[count] = a
        count += 1
        for b in range(a + 1, len(area)):
            width = max(min(right[a], right[b]) - max(left[a], left[b]), 0)
            height = max(min(bottom[a], bottom[b]) - max(top[a], top[b]), 0)
            shared = width * height
            whole = area[b] if by_own_area else area[a] + area[b] - shared
            limit = within_class if classes[a] == classes[b] else between_classes
            is_dropped[b] |= shared >= whole * limit
    return kept[:count]


def cut_out(image: np.ndarray, box: np.ndarray, size: tuple[int, int], margin: int) -> np.ndarray:
    """Cut out a box, resized to `size` (width, height), with `margin` more pixels all round."""
    out_size = np.add(size, 2 * margin)
    step = sides(box) / size  # the image's pixels to one of the result's
    corner = box[:2] - margin * step
    if step.min() > 2:  # interpolation alone would skip pixels, so the region is averaged first
        image_size = np.array(image.shape[1::-1])
        low = np.floor(corner).astype(int).clip(0, image_size - 1)
        high = np.ceil(corner + out_size * step).astype(int).clip(low + 1, image_size)
        reduced = np.ceil((high - low) / step * 1.5).astype(int)
        image = resize(image[low[1] : high[1], low[0] : high[0]], *reduced.tolist())
        corner = (corner - low) * reduced / (high - low)
        step = step * reduced / (high - low)
    # The affine map from a pixel of the result to the image. OpenCV counts from pixels' centres.
    to_source = np.column_stack([np.diag(step), corner + step / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, to_source, out_size.tolist(), None, flags, cv2.BORDER_REPLICATE)
