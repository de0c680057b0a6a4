"""Sliding templates over a pyramid level."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bovw.detection.windows.correlation import peaks, response
from bovw.detection.windows.pyramid import Level
from bovw.detection.windows.winograd import FilterBank
from bovw.features.hog import mirrored

#: From this many filters on, `winograd` is the quicker way.
_MANY = 5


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
        """The rows and columns that the object covers."""
        return np.subtract(self.weights.shape[:2], 2 * self.context)

    def is_possible(self) -> bool:
        """Whether training could have made it."""
        return self.context >= 0 and self.inner.min() > 0

    def mirror(self) -> Template:
        """The template for the object facing the other way."""
        return replace(self, weights=mirrored(self.weights))


class Rivals(NamedTuple):
    """The templates of one shape and facing. Each window goes to the one that scores it highest."""

    #: The shape's number, in the order in which the templates have them.
    component: int
    is_mirrored: bool
    templates: list[Template]


class Windows(NamedTuple):
    """The best places on one level: top-left cells (n, 2) as x, y; boxes; scores; classes."""

    corners: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray
    classes: np.ndarray


class Scanner:
    """Templates, prepared once for every level to come."""

    def __init__(self, templates: Sequence[Template], mirror_pairs: bool) -> None:
        shapes = dict.fromkeys(template.weights.shape for template in templates)
        self.groups = [
            Rivals(component, False, [t for t in templates if t.weights.shape == shape])
            for component, shape in enumerate(shapes)
        ]
        if mirror_pairs:
            self.groups += [Rivals(n, True, [t.mirror() for t in own]) for n, _, own in self.groups]
        self._filters = [template.weights for group in self.groups for template in group.templates]
        self._bank = FilterBank(self._filters) if len(self._filters) >= _MANY else None

    def scores(self, level: Level) -> Iterator[tuple[Rivals, np.ndarray]]:
        """Each group, with its templates' scores (templates, rows, columns)."""
        if self._bank:
            responses = iter(self._bank.responses(level.features))
        else:
            responses = (response(level.features, weights) for weights in self._filters)
        for group in self.groups:
            fitting = np.subtract(level.features.shape, group.templates[0].weights.shape) + 1
            rows, columns, _ = fitting.clip(0)
            scores = np.empty((len(group.templates), rows, columns), np.float32)
            for template, own in zip(group.templates, scores, strict=True):
                np.add(next(responses)[:rows, :columns], np.float32(template.bias), own)
            yield group, scores


def best_windows(
    level: Level, group: Rivals, scores: np.ndarray, threshold: float, most: int
) -> Windows:
    """The windows at up to `most` peaks of the group's best score."""
    best, first = scores.max(axis=0), group.templates[0]
    ys, xs = np.divmod(peaks(best, threshold, most), max(best.shape[1], 1))
    corners = np.column_stack([xs, ys])
    inner = np.array([0, 0, *first.inner[::-1]]) + first.context
    boxes = (np.tile(corners - level.padding, 2) + inner) * level.span
    labels = np.array([template.label for template in group.templates])
    return Windows(corners, boxes, best[ys, xs].astype(float), labels[scores[:, ys, xs].argmax(0)])
