"""A detector made of a mixture of part models."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from bovw.data.copies import Prints
from bovw.detection.base import MAX_DETECTIONS, BaseDetector, Limits
from bovw.detection.boxes import Detections, covered, sides, suppress
from bovw.detection.parts.mixture import Component, moves_in_scale
from bovw.detection.parts.search import Filters, Search
from bovw.detection.pyramid import OctavePyramid
from bovw.detection.scanning import peaks
from bovw.support.text import counted, listed


@dataclass(frozen=True)
class PartDetector(BaseDetector):
    """Finds objects of the class `name`, as FFLD does.

    Scores are on the SVM's scale. Overlap is the share of a box that a better one covers.
    """

    method = "dpm"
    limits = Limits(shown=-0.5, kept=-1, curve=-1.5, overlap=0.5)
    stores_its_name = False

    name: str
    #: Mirrored ones included.
    components: Sequence[Component]
    #: Pyramid levels an octave, and cells of padding. A model file stores neither.
    interval: int = 5
    padding: int = 6
    history: dict[str, Any] | None = None
    prints: Prints = field(default_factory=Prints.none, repr=False, compare=False)

    @property
    def names(self) -> list[str]:
        return [self.name]

    def summary(self) -> str:
        shapes = dict.fromkeys(f"{c.root.shape[1]}x{c.root.shape[0]}" for c in self.components)
        kind = "3D" if moves_in_scale(self.components) else "2D"
        parts = sum(len(component.parts) for component in self.components)
        return (
            f"a {kind} part model with {counted(len(self.components), 'component')} of "
            f"{listed(list(shapes), 10)} cells and {counted(parts, 'part')}"
        )

    def search(self, image: np.ndarray) -> Search:
        """The scores of every component at every place of an RGB picture."""
        return Search(self._filters, OctavePyramid(image, self.interval, self.padding))

    @cached_property
    def _filters(self) -> Filters:
        return Filters(self.components)

    def _find(self, image: np.ndarray, threshold: float, overlap: float) -> Detections:
        search = self.search(image)
        levels = [(np.empty((0, 4)), np.empty(0), np.empty((0, search.filters.most_parts, 4)))]
        for z in search.root_levels:
            by_component = search.scores(z, threshold)
            if not by_component.size:
                break
            # As in FFLD, a place counts only if every root that fits the level fits there.
            fitting = search.filters.roots.fitting(search.features(z))
            rows, columns = fitting[fitting.all(axis=1)].min(axis=0, initial=2**31)
            scores = by_component[:, :rows, :columns].max(axis=0)
            if len(best := peaks(scores, threshold, 10 * MAX_DETECTIONS)):
                ys, xs = np.divmod(best, scores.shape[1])
                places = np.column_stack([by_component[:, ys, xs].argmax(axis=0), ys, xs])
                levels.append(
                    (search.boxes(z, places), scores[ys, xs], search.part_boxes(z, places))
                )
        boxes, scores, parts = map(np.concatenate, zip(*levels, strict=True))
        found = Detections(boxes, scores, names=self.names, parts=parts)
        found = found.take(sides(boxes).min(axis=1) >= 1)
        return found.take(suppress(found, overlap, covered, MAX_DETECTIONS))
