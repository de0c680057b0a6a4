"""The part model detector: finding objects with a mixture of components, and drawing it.

`mixture.py` explains components, roots and parts. FFLD is the C++ detector whose model files are
read and written here.
"""

import contextlib
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from bovw.data.copies import Fingerprints
from bovw.detection.base import MAX_DETECTIONS, BaseDetector
from bovw.detection.boxes import Detections, sides, suppress
from bovw.detection.drawing import BLUE, CELL, STROKES, Panels, outline, rendered_filters
from bovw.detection.parts.ffld_file import read_mixture, write_mixture
from bovw.detection.parts.mixture import Component, moves_in_scale
from bovw.detection.parts.scanning import best_roots
from bovw.detection.parts.search import Filters, Search
from bovw.detection.parts.settings import PARTS, PICTURES_FORMAT
from bovw.detection.windows.pyramid import OctavePyramid
from bovw.support.archive import ModelFileError, reading_archive, write_archive
from bovw.support.text import counted, listed

#: The format's name and version in the `.pictures` file beside a model.
_PICTURES_FILE = PICTURES_FORMAT, 1
#: The cost of moving a part that is drawn as white.
_WHITE_COST = 0.2
#: The grey of a drawing where there is no part.
_BACKGROUND = 90


@dataclass(frozen=True)
class PartDetector(BaseDetector):
    """A mixture of deformable part models, which finds the class `name` as FFLD does.

    Scores are on the SVM's scale. Overlap is the share of a box that a better one covers.
    """

    method = PARTS
    stores_its_name = False

    name: str
    #: Every view of the object, mirrored ones included.
    components: Sequence[Component]
    #: The pyramid's levels to each halving of the scale, and the cells by which a window may
    #: overhang the picture. A model file stores neither.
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
        """Draw a row for each component that does not mirror the one before it."""
        panels = Panels(["root", "parts", "cost of moving"], [], [], STROKES)
        for index, component in enumerate(self.components):
            is_mirror_image = index % 2 == 1 and component.mirrors(self.components[index - 1])
            if not is_mirror_image:
                panels.rows.append(
                    [*rendered_filters([component.root], CELL), *_drawn_parts(component)]
                )
                panels.captions.append(
                    f"Component {index + 1}: its root, its parts at their anchors, and the cost of "
                    f"moving each part's centre, from black (0) to white ({_WHITE_COST})."
                )
        return panels

    def save(self, path: Path) -> None:
        """Write the model in FFLD's text format, which holds no name or history.

        The thresholds and the training pictures' fingerprints go into a second file beside it.
        """
        write_mixture(path, self.components)
        if len(self.fingerprints.digests) or len(self.thresholds):
            _, beside = self.files(path)
            header = {"model": _digest(path), "thresholds": list(self.thresholds)}
            write_archive(beside, *_PICTURES_FILE, header, self.fingerprints.arrays())

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read FFLD's text. The file beside it is ignored if it is damaged or another model's."""
        detector = cls(path.stem, read_mixture(path))
        _, beside = cls.files(path)
        with contextlib.suppress(ModelFileError), reading_archive(beside, *_PICTURES_FILE) as file:
            if file.header["model"] == _digest(path):
                thresholds = [float(value) for value in file.header.get("thresholds", [])]
                return replace(
                    detector, fingerprints=Fingerprints.stored(file), thresholds=thresholds
                )
        return detector

    @classmethod
    def files(cls, path: Path) -> list[Path]:
        return [path, Path(f"{path}.pictures")]

    def search(self, image: np.ndarray) -> Search:
        """Begin a search of an RGB image, which scores every component at every place."""
        return Search(self._filters, OctavePyramid(image, self.interval, self.padding))

    @cached_property
    def _filters(self) -> Filters:
        return Filters(self.components)

    def _find(self, image: np.ndarray, threshold: float, overlap: float) -> Detections:
        pyramid = OctavePyramid(image, self.interval, self.padding)
        boxes, scores, parts = best_roots(self._filters, pyramid, threshold)
        found = Detections(boxes, scores, names=self.names, parts=parts)
        found = found.take(sides(boxes).min(axis=1) >= 1)
        return found.take(suppress(found, overlap, by_own_area=True, most=MAX_DETECTIONS))


def _digest(model: Path) -> str:
    return hashlib.sha256(model.read_bytes()).hexdigest()


def _drawn_parts(component: Component) -> list[np.ndarray]:
    """Draw the parts' filters and their costs, each on a canvas that holds the whole model."""
    cell = CELL // 2
    parts = component.parts
    rows, columns, _ = component.root.shape
    extents = [(0, 0, 2 * columns, 2 * rows)]  # a part's cells are half the size of a root's
    for part in parts:
        x, y = part.anchor
        rows, columns, _ = part.weights.shape
        extents.append((x, y, x + columns, y + rows))
    boxes = cell * np.array(extents)
    boxes -= np.tile(boxes[:, :2].min(axis=0), 2)  # a part may lie left of the root or above it
    filters = np.full((boxes[:, 3].max(), boxes[:, 2].max(), 3), _BACKGROUND, np.uint8)
    costs = filters.copy()
    pictures = rendered_filters([part.weights for part in parts], cell) if parts else []
    for part, picture, (left, top, right, bottom) in zip(parts, pictures, boxes[1:], strict=True):
        dx = ((left + right - 1) / 2 - np.arange(left, right)) / cell
        dy = ((top + bottom - 1) / 2 - np.arange(top, bottom))[:, None] / cell
        # The formula of `Part.deformation`, for a move of the part's centre to each pixel.
        a, b, c, d = part.deformation[:4]
        cost = -((a * dx + b) * dx + (c * dy + d) * dy)
        filters[top:bottom, left:right] = picture
        costs[top:bottom, left:right] = (cost[..., None] * 255 / _WHITE_COST).clip(0, 255)
        for canvas in (filters, costs):
            outline(canvas, (left, top, right, bottom), BLUE, 1)
    return [filters, costs]
