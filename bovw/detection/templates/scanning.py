"""Sliding templates over a pyramid level.

A template is a grid of weights. Its score for a window is its dot product with the HOG features of
the window's cells, plus a bias. A level is a picture's features at one scale
(`windows/pyramid.py`).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bovw.detection.windows.correlation import peaks, response
from bovw.detection.windows.pyramid import PyramidLevel
from bovw.detection.windows.winograd import FilterBank
from bovw.features.hog import mirrored

#: From this many filters on, a `FilterBank` is quicker than correlating each by itself.
_MANY_FILTERS = 5


@dataclass(frozen=True, eq=False)
class Template:
    """A linear filter (rows, columns, 32). Its outer `context` cells lie around the object."""

    weights: np.ndarray
    bias: float
    context: int
    #: The index of its class.
    label: int = 0

    @property
    def inner(self) -> np.ndarray:
        """The rows and columns of cells that the object covers, without the context."""
        return np.subtract(self.weights.shape[:2], 2 * self.context)

    def is_possible(self) -> bool:
        """Whether training could have made this template. One from a file is checked with it."""
        return self.context >= 0 and self.inner.min() > 0

    def mirror(self) -> Template:
        """The template for the object facing the other way."""
        return replace(self, weights=mirrored(self.weights))


class TemplateGroup(NamedTuple):
    """The templates of one shape and facing. Each window goes to the one that scores it highest."""

    #: The shape's index. Shapes are numbered as they first appear in the list of templates.
    component: int
    is_mirrored: bool
    templates: list[Template]


class BestWindows(NamedTuple):
    """The n best windows on one level."""

    #: Their top-left cells (n, 2), as x and y.
    corners: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray
    classes: np.ndarray


class Scanner:
    """Scores the windows of any pyramid level with a fixed list of templates."""

    def __init__(self, templates: Sequence[Template], both_facings: bool) -> None:
        self.groups = _grouped(templates, both_facings)
        self._filters = [template.weights for group in self.groups for template in group.templates]
        self._bank = FilterBank(self._filters) if len(self._filters) >= _MANY_FILTERS else None

    def scores(self, level: PyramidLevel) -> Iterator[tuple[TemplateGroup, np.ndarray]]:
        """Give each group of templates, with their scores (templates, rows, columns)."""
        if self._bank:
            responses = iter(self._bank.responses(level.features))
        else:
            responses = (response(level.features, weights) for weights in self._filters)
        for group in self.groups:
            fitting = np.subtract(level.features.shape, group.templates[0].weights.shape) + 1
            rows, columns, _ = fitting.clip(0)
            scores = np.empty((len(group.templates), rows, columns), np.float32)
            for template, template_scores in zip(group.templates, scores, strict=True):
                np.add(
                    next(responses)[:rows, :columns], np.float32(template.bias), out=template_scores
                )
            yield group, scores


def _grouped(templates: Sequence[Template], both_facings: bool) -> list[TemplateGroup]:
    """Group the templates by shape. With `both_facings`, the groups' mirror images follow."""
    by_shape: dict[tuple[int, ...], list[Template]] = {}
    for template in templates:
        by_shape.setdefault(template.weights.shape, []).append(template)
    groups = []
    for component, same_shape in enumerate(by_shape.values()):
        groups.append(TemplateGroup(component, is_mirrored=False, templates=same_shape))
    if both_facings:
        for component, same_shape in enumerate(by_shape.values()):
            flipped = [template.mirror() for template in same_shape]
            groups.append(TemplateGroup(component, is_mirrored=True, templates=flipped))
    return groups


def best_windows(
    level: PyramidLevel, group: TemplateGroup, scores: np.ndarray, threshold: float, most: int
) -> BestWindows:
    """Find the windows at up to `most` peaks of the group's best score."""
    best = scores.max(axis=0)
    first = group.templates[0]
    ys, xs = np.divmod(peaks(best, threshold, most), max(best.shape[1], 1))
    corners = np.column_stack([xs, ys])
    # The object's box within the window, in cells. The level's padding lies outside the picture.
    rows, columns = first.inner
    inner = np.array([0, 0, columns, rows]) + first.context
    boxes = (np.tile(corners - level.padding, 2) + inner) * level.span
    labels = np.array([template.label for template in group.templates])
    winners = scores[:, ys, xs].argmax(axis=0)
    return BestWindows(corners, boxes, best[ys, xs].astype(float), labels[winners])
