"""Drawing a part model."""

from collections.abc import Sequence

import numpy as np

from bovw.detection.drawing import BLUE, CELL, STROKES, Panels, outline, rendered
from bovw.detection.parts.mixture import Component


def mixture_panels(components: Sequence[Component]) -> Panels:
    """A row for each component that does not mirror the one before it."""
    panels = Panels(["root", "parts", "cost of moving"], [], [], STROKES)
    for index, component in enumerate(components):
        if not (index % 2 and component.mirrors(components[index - 1])):
            panels.rows.append([*rendered([component.root], CELL), *_parts(component)])
            panels.captions.append(
                f"Component {index + 1}: its root, its parts at their anchors, and the cost of "
                "moving each part's centre, from black (0) to white (0.2)."
            )
    return panels


def _parts(component: Component) -> list[np.ndarray]:
    """The parts' filters and their costs, each on a canvas that holds the root and every part."""
    cell = CELL // 2
    parts = component.parts
    boxes = cell * np.array(
        [(0, 0, *np.multiply(component.root.shape[1::-1], 2))]
        + [(*part.anchor, *np.add(part.anchor, part.weights.shape[1::-1])) for part in parts]
    )
    boxes -= np.tile(boxes[:, :2].min(axis=0), 2)
    filters = np.full((boxes[:, 3].max(), boxes[:, 2].max(), 3), 90, np.uint8)
    costs = filters.copy()
    pictures = rendered([part.weights for part in parts], cell) if parts else []
    for part, picture, (left, top, right, bottom) in zip(parts, pictures, boxes[1:], strict=True):
        dx = ((left + right - 1) / 2 - np.arange(left, right)) / cell
        dy = ((top + bottom - 1) / 2 - np.arange(top, bottom))[:, None] / cell
        a, b, c, d = part.deformation[:4]
        cost = -((a * dx + b) * dx + (c * dy + d) * dy)
        filters[top:bottom, left:right] = picture
        costs[top:bottom, left:right] = (cost[..., None] * 255 / 0.2).clip(0, 255)
        for canvas in (filters, costs):
            outline(canvas, (left, top, right, bottom), BLUE, 1)
    return [filters, costs]
