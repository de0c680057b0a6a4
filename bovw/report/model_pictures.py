"""Drawing what a detector has learned."""

from typing import NamedTuple

import cv2
import numpy as np

from bovw.data.pixels import resize
from bovw.detection.base import BaseDetector
from bovw.detection.detector import Detector
from bovw.detection.parts.detector import PartDetector
from bovw.detection.parts.mixture import Component
from bovw.features.hog import render
from bovw.report.scene_pictures import TRUTH, outline

#: Pixels to a root's cell.
_CELL = 32


class Panels(NamedTuple):
    """Rows of RGB pictures, with a title for each column and a caption for each row."""

    titles: list[str]
    rows: list[list[np.ndarray]]
    captions: list[str]


def model_panels(detector: BaseDetector) -> Panels:
    """A row for each template, or for each component that does not mirror the one before it."""
    if isinstance(detector, PartDetector):
        return _part_panels(detector)
    if not isinstance(detector, Detector):
        from bovw.report.network_pictures import network_panels

        return network_panels(detector)
    rows = []
    for template, mean in zip(detector.templates, detector.mean_positives, strict=True):
        halves = _rendered([template.weights, -template.weights], _CELL)
        rows.append([resize(mean, *halves[0].shape[1::-1]), *halves])
    about = "the mean positive, the edges that speak for the object, and those against"
    captions = [f"Template {number}: {about}." for number in range(1, len(rows) + 1)]
    return Panels(["mean positive", "edges for", "edges against"], rows, captions)


def _rendered(filters: list[np.ndarray], cell: int) -> list[np.ndarray]:
    """The filters, drawn as one so that they share a scale of brightness."""
    widest = max(weights.shape[1] for weights in filters)
    even = [np.pad(w, ((0, 0), (0, widest - w.shape[1]), (0, 0))) for w in filters]
    picture = cv2.cvtColor(render(np.concatenate(even), cell), cv2.COLOR_GRAY2RGB)
    pieces = np.split(picture, np.cumsum([len(w) * cell for w in filters[:-1]], dtype=int))
    return [piece[:, : w.shape[1] * cell] for piece, w in zip(pieces, filters, strict=True)]


def _part_panels(detector: PartDetector) -> Panels:
    panels, components = Panels(["root", "parts", "cost of moving"], [], []), detector.components
    for index, component in enumerate(components):
        if not (index % 2 and component.mirrors(components[index - 1])):
            panels.rows.append([*_rendered([component.root], _CELL), *_parts(component)])
            panels.captions.append(
                f"Component {index + 1}: its root, its parts at their anchors, and the cost of "
                "moving each part's centre, from black (0) to white (0.2)."
            )
    return panels


def _parts(component: Component) -> list[np.ndarray]:
    """The parts' filters and their costs, each on a canvas that holds the root and every part."""
    cell, parts = _CELL // 2, component.parts
    boxes = cell * np.array(
        [(0, 0, *np.multiply(component.root.shape[1::-1], 2))]
        + [(*part.anchor, *np.add(part.anchor, part.weights.shape[1::-1])) for part in parts]
    )
    boxes -= np.tile(boxes[:, :2].min(axis=0), 2)
    filters = np.full((boxes[:, 3].max(), boxes[:, 2].max(), 3), 90, np.uint8)
    costs = filters.copy()
    pictures = _rendered([part.weights for part in parts], cell) if parts else []
    for part, picture, (left, top, right, bottom) in zip(parts, pictures, boxes[1:], strict=True):
        dx = ((left + right - 1) / 2 - np.arange(left, right)) / cell
        dy = ((top + bottom - 1) / 2 - np.arange(top, bottom))[:, None] / cell
        a, b, c, d = part.deformation[:4]
        cost = -((a * dx + b) * dx + (c * dy + d) * dy)
        filters[top:bottom, left:right] = picture
        costs[top:bottom, left:right] = (cost[..., None] * 255 / 0.2).clip(0, 255)
        for canvas in (filters, costs):
            outline(canvas, (left, top, right, bottom), TRUTH, 1)
    return [filters, costs]


def model_sheet(detector: BaseDetector) -> np.ndarray:
    """`model_panels` as one labelled RGB picture."""
    titles, rows, _ = model_panels(detector)
    column = max(170, *(panel.shape[1] for row in rows for panel in row)) + 16
    tops = np.cumsum([36, *(max(map(len, row)) + 16 for row in rows)])
    sheet = np.full((tops[-1], len(titles) * column + 16, 3), 255, np.uint8)
    for place, title in enumerate(titles):
        left = 16 + place * column
        cv2.putText(
            sheet, title, (left, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (0, 0, 0), 1, cv2.LINE_AA
        )
        for row, top in zip(rows, tops, strict=False):
            height, width, _ = row[place].shape
            sheet[top : top + height, left : left + width] = row[place]
    return sheet
