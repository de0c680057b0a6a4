"""Sliding templates over a pyramid level."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bovw.detection.windows.correlation import peaks, response
from bovw.detection.windows.pyramid import Level
from bovw.features.hog import mirrored


@dataclass(frozen=True, eq=False)
class Template:
    """A linear filter (rows, columns, 32). Its outer `context` cells lie around the object."""

    weights: np.ndarray
    bias: float
    context: int

    @property
    def inner(self) -> np.ndarray:
        """The rows and columns that the object covers."""
        return np.subtract(self.weights.shape[:2], 2 * self.context)

    def is_possible(self) -> bool:
        """Whether training could have made it."""
        return self.context >= 0 and self.inner.min() > 0

    def mirror(self) -> "Template":
        """The template for the object facing the other way."""
        return Template(mirrored(self.weights), self.bias, self.context)


class Windows(NamedTuple):
    """A template's best places on one level: top-left cells (n, 2) as x, y; boxes; scores."""

    corners: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray


def best_windows(level: Level, template: Template, threshold: float, most: int) -> Windows:
    """The windows at up to `most` peaks of the template's score."""
    scores = response(level.features, template.weights) + np.float32(template.bias)
    places = peaks(scores, threshold, most)
    corners = np.column_stack(np.divmod(places, max(scores.shape[1], 1))[::-1])
    inner = np.array([0, 0, *template.inner[::-1]]) + template.context
    boxes = (np.tile(corners - level.padding, 2) + inner) * level.span
    return Windows(corners, boxes, scores.flat[places].astype(float))
