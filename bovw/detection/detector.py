"""A detector made of HOG templates."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bovw.data.copies import Prints
from bovw.detection.base import MAX_DETECTIONS, BaseDetector, Limits
from bovw.detection.boxes import Detections, sides, suppress
from bovw.detection.pyramid import Pyramid
from bovw.detection.rescoring import Rescorer
from bovw.detection.scanning import Template, best_windows
from bovw.support.errors import InputError
from bovw.support.text import counted, listed

#: The scanner passes on no window that scores lower.
LOWEST = -1.2

# All candidates above _PROMISING get a second opinion, and the best few whatever their score.
_PROMISING, _BEST_FEW = -0.6, 20
_SECOND_SHARE = 0.7


@dataclass(frozen=True)
class Detector(BaseDetector):
    """Finds objects of the class `name`. Scores are on the SVM's scale, and overlap is IoU."""

    method = "hog"
    limits = Limits(shown=-0.3, kept=-1, curve=-1.5, overlap=0.25)

    name: str
    templates: Sequence[Template]
    pyramid: Pyramid
    #: Each template is also tried facing the other way.
    mirror_pairs: bool = False
    rescorer: Rescorer | None = None
    #: For each template, the mean of its training objects, as an RGB picture.
    mean_positives: Sequence[np.ndarray] = ()
    history: dict[str, Any] | None = None
    prints: Prints = field(default_factory=Prints.none, repr=False, compare=False)

    @property
    def names(self) -> list[str]:
        return [self.name]

    def summary(self) -> str:
        shapes = listed([f"{t.weights.shape[1]}x{t.weights.shape[0]}" for t in self.templates], 10)
        low, high = self.size_range()
        return (
            f"{counted(len(self.templates), 'template')} of {shapes} cells, for objects of "
            f"{low:.0f} to {high:.0f} pixels"
        )

    def _find(self, image: np.ndarray, threshold: float, overlap: float) -> Detections:
        found = self._scan(image, min(threshold, LOWEST) if self.rescorer else max(threshold, -3))
        if self.rescorer and len(found.scores):
            # Loosely first, so that the second opinion can prefer a better-placed neighbour.
            found = found.take(suppress(found, max(overlap, 0.5), most=2 * MAX_DETECTIONS))
            judged = max(_BEST_FEW, int((found.scores > _PROMISING).sum()))
            second = np.full(len(found.scores), -1.5)
            second[:judged] = self.rescorer.scores(image, found.boxes[:judged]).clip(-1.5)
            found = Detections(found.boxes, found.scores + _SECOND_SHARE * (second - found.scores))
        found = found.take(found.scores >= threshold)
        inside = found.boxes.clip(0, np.tile(image.shape[1::-1], 2))
        found = Detections(inside, found.scores, names=self.names)
        found = found.take(sides(found.boxes).min(axis=1) >= 1)
        return found.take(suppress(found, overlap, most=MAX_DETECTIONS))

    def facings(self) -> list[tuple[int, bool, Template]]:
        """What is scanned: a template's index, whether it is mirrored, and the template itself."""
        plain = [(index, False, template) for index, template in enumerate(self.templates)]
        return plain + [(i, True, t.mirror()) for i, _, t in plain if self.mirror_pairs]

    def size_range(self) -> tuple[float, float]:
        """The smallest and largest objects searched for, as √(width × height) in pixels."""
        cells = np.mean(
            [np.subtract(t.weights.shape[:2], 2 * t.context).prod() for t in self.templates]
        )
        return self.pyramid.finest * cells**0.5, self.pyramid.coarsest * cells**0.5

    def searching(
        self,
        min_size: float | None = None,
        max_size: float | None = None,
        interval: int | None = None,
    ) -> "Detector":
        """The same detector with another range of object sizes, or levels an octave."""
        low, high = self.size_range()
        per_pixel = self.pyramid.finest / low
        low, high = min_size or min(low, max_size or low), max_size or max(high, min_size or high)
        if low > high:
            raise InputError(f"--min-size {low:g} is above --max-size {high:g}; swap them.")
        interval = interval or self.pyramid.interval
        spans = replace(self.pyramid, finest=low * per_pixel, coarsest=high * per_pixel)
        return replace(self, pyramid=replace(spans, interval=interval))

    def _scan(self, image: np.ndarray, threshold: float) -> Detections:
        boxes, scores, facings = [np.empty((0, 4))], [np.empty(0)], self.facings()
        for level in self.pyramid.levels(image):
            for *_, template in facings:
                # Padding lets a window hang over an edge, but not outgrow the picture.
                cells = np.subtract(template.weights.shape[:2], 2 * template.context + 1)
                if (cells * level.span <= image.shape[:2]).all():
                    windows = best_windows(level, template, threshold, MAX_DETECTIONS)
                    boxes.append(windows.boxes)
                    scores.append(windows.scores)
        found = Detections(np.concatenate(boxes), np.concatenate(scores))
        return found.take(np.argsort(-found.scores, kind="stable")[: 4 * MAX_DETECTIONS])
