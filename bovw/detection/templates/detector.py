"""A detector made of HOG templates."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from bovw.data.copies import Prints
from bovw.data.pixels import resize
from bovw.detection.base import FORMAT, MAX_DETECTIONS, BaseDetector, reading_detector
from bovw.detection.boxes import Detections, sides, suppress
from bovw.detection.drawing import CELL, STROKES, Panels, rendered
from bovw.detection.templates.rescoring import Rescorer
from bovw.detection.templates.scanning import Template, best_windows
from bovw.detection.templates.settings import TEMPLATES
from bovw.detection.windows.pyramid import Pyramid
from bovw.support.archive import write_archive
from bovw.support.errors import InputError
from bovw.support.text import counted, listed

#: The scanner passes on no window that scores lower.
LOWEST = -1.2

# All candidates above _PROMISING get a second opinion, and the best few whatever their score.
_PROMISING, _BEST_FEW = -0.6, 20
_SECOND_SHARE = 0.7
_STAGES = {
    "mean": "the mean of the training objects, less the mean background",
    "svm": "a linear SVM trained on random negatives",
    "mined": "a linear SVM trained with hard negative mining",
}


@dataclass(frozen=True)
class Detector(BaseDetector):
    """Finds objects of the class `name`. Scores are on the SVM's scale, and overlap is IoU."""

    method = TEMPLATES

    name: str
    templates: Sequence[Template]
    pyramid: Pyramid
    #: Each template is also tried facing the other way.
    mirror_pairs: bool = False
    rescorer: Rescorer | None = None
    #: For each template, the mean of its training objects, as an RGB picture.
    mean_positives: Sequence[np.ndarray] = ()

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

    def description(self) -> str:
        shapes = ", ".join(f"{t.weights.shape[1]} × {t.weights.shape[0]}" for t in self.templates)
        low, high = self.size_range()
        kind = _STAGES.get(self.history.get("stage", ""), "a linear filter")
        second = " A colour-aware SVM judges the best windows again." if self.rescorer else ""
        return (
            f"The model has {counted(len(self.templates), 'template')} ({shapes} HOG cells)"
            f"{', each with its mirror image' if self.mirror_pairs else ''}. A template is {kind}. "
            f"It searches for objects of {low:.0f} to {high:.0f} pixels.{second}"
        )

    def panels(self) -> Panels:
        rows = []
        for template, mean in zip(self.templates, self.mean_positives, strict=True):
            halves = rendered([template.weights, -template.weights], CELL)
            rows.append([resize(mean, *halves[0].shape[1::-1]), *halves])
        about = "the mean positive, the edges that speak for the object, and those against"
        captions = [f"Template {number}: {about}." for number in range(1, len(rows) + 1)]
        return Panels(["mean positive", "edges for", "edges against"], rows, captions, STROKES)

    def save(self, path: Path) -> None:
        facts, arrays = self.rescorer.packed() if self.rescorer else (None, {})
        header = {
            "name": self.name,
            "pyramid": asdict(self.pyramid),
            "mirror_pairs": self.mirror_pairs,
            "templates": [{"bias": t.bias, "context": t.context} for t in self.templates],
            "history": self.history,
            "rescorer": facts,
        }
        arrays |= {f"{n}.weights": template.weights for n, template in enumerate(self.templates)}
        arrays |= {f"{n}.mean": mean for n, mean in enumerate(self.mean_positives)}
        write_archive(path, FORMAT, 1, header, arrays | self.prints.arrays())

    @classmethod
    def load(cls, path: Path) -> Self:
        with reading_detector(path) as archive:
            header = archive.header
            templates, means = [], []
            for n, facts in enumerate(header["templates"]):
                weights = archive.array(f"{n}.weights", -1, -1, 32)
                templates.append(Template(weights, float(facts["bias"]), int(facts["context"])))
                means.append(archive.array(f"{n}.mean", -1, -1, 3, dtype=np.uint8))
            pyramid = Pyramid(**header["pyramid"])
            if not (
                templates and pyramid.is_possible() and all(t.is_possible() for t in templates)
            ):
                raise ValueError("the templates or the pyramid are impossible")
            return cls(
                str(header["name"]),
                templates,
                pyramid,
                bool(header["mirror_pairs"]),
                Rescorer.unpacked(archive) if header["rescorer"] else None,
                means,
                history=dict(header["history"]),
                prints=Prints.stored(archive),
            )

    @contextmanager
    def adjusted(self, changes: Mapping[str, Any], n_jobs: int | None) -> Iterator[Self]:
        yield self.searching(**changes)

    def _find(self, image: np.ndarray, threshold: float, overlap: float) -> Detections:
        found = self._scan(image, min(threshold, LOWEST) if self.rescorer else max(threshold, -3))
        if self.rescorer and len(found.scores):
            # Loosely first, so that the second opinion can prefer a better-placed neighbour.
            found = found.take(suppress(found, max(overlap, 0.5), most=2 * MAX_DETECTIONS))
            judged = max(_BEST_FEW, int((found.scores > _PROMISING).sum()))
            second = np.full(len(found.scores), -1.5)
            second[:judged] = self.rescorer.scores(image, found.boxes[:judged]).clip(-1.5)
            found = Detections(found.boxes, found.scores + _SECOND_SHARE * (second - found.scores))
        found = found.above(threshold)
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
        cells = np.mean([template.inner.prod() for template in self.templates])
        return self.pyramid.finest * cells**0.5, self.pyramid.coarsest * cells**0.5

    def searching(
        self,
        min_size: float | None = None,
        max_size: float | None = None,
        interval: int | None = None,
    ) -> Self:
        """The same detector with another range of object sizes, or levels an octave."""
        low, high = self.size_range()
        per_pixel = self.pyramid.finest / low
        low = min_size or min(low, max_size or low)
        high = max_size or max(high, low)
        if low > high:
            raise InputError(f"--min-size {low:g} is above --max-size {high:g}; swap them.")
        interval = interval or self.pyramid.interval
        spans = replace(self.pyramid, finest=low * per_pixel, coarsest=high * per_pixel)
        return replace(self, pyramid=replace(spans, interval=interval))

    def _scan(self, image: np.ndarray, threshold: float) -> Detections:
        boxes, scores = [np.empty((0, 4))], [np.empty(0)]
        facings = self.facings()
        for level in self.pyramid.levels(image):
            for *_, template in facings:
                # Padding lets a window hang over an edge, but not outgrow the picture.
                if ((template.inner - 1) * level.span <= image.shape[:2]).all():
                    windows = best_windows(level, template, threshold, MAX_DETECTIONS)
                    boxes.append(windows.boxes)
                    scores.append(windows.scores)
        return Detections(np.concatenate(boxes), np.concatenate(scores)).best(4 * MAX_DETECTIONS)
