"""A detector made of a mixture of part models."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from bovw.detection.base import MAX_DETECTIONS, BaseDetector
from bovw.detection.boxes import Detections, covered, sides, suppress
from bovw.detection.drawing import Panels
from bovw.detection.parts.ffld_file import read_mixture, write_mixture
from bovw.detection.parts.mixture import Component, moves_in_scale
from bovw.detection.parts.pictures import mixture_panels
from bovw.detection.parts.prints_file import prints_path, read_prints, write_prints
from bovw.detection.parts.search import Filters, Search
from bovw.detection.parts.settings import PARTS
from bovw.detection.windows.correlation import peaks
from bovw.detection.windows.pyramid import OctavePyramid
from bovw.support.text import counted, listed


@dataclass(frozen=True)
class PartDetector(BaseDetector):
    """Finds objects of the class `name`, as FFLD does.

    Scores are on the SVM's scale. Overlap is the share of a box that a better one covers.
    """

    method = PARTS
    stores_its_name = False

    name: str
    #: Mirrored ones included.
    components: Sequence[Component]
    #: Pyramid levels an octave, and cells of padding. A model file stores neither.
    interval: int = 5
    padding: int = 6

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

    def panels(self) -> Panels:
        return mixture_panels(self.components)

    def save(self, path: Path) -> None:
        """As FFLD's text, which holds neither its name nor its history."""
        write_mixture(path, self.components)
        write_prints(path, self.prints)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(path.stem, read_mixture(path), prints=read_prints(path))

    @classmethod
    def files(cls, path: Path) -> list[Path]:
        return [path, prints_path(path)]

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
            best = peaks(scores, threshold, 10 * MAX_DETECTIONS)
            if len(best):
                ys, xs = np.divmod(best, scores.shape[1])
                places = np.column_stack([by_component[:, ys, xs].argmax(axis=0), ys, xs])
                boxes = search.boxes(z, places)
                levels.append((boxes, scores[ys, xs], search.part_boxes(z, places)))
        boxes, scores, parts = map(np.concatenate, zip(*levels, strict=True))
        found = Detections(boxes, scores, names=self.names, parts=parts)
        found = found.take(sides(boxes).min(axis=1) >= 1)
        return found.take(suppress(found, overlap, covered, MAX_DETECTIONS))
