"""A detector made of HOG templates."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from bovw.data.pixels import resize
from bovw.detection.base import (
    FORMAT,
    MAX_DETECTIONS,
    VERSION,
    BaseDetector,
    reading_detector,
    stored_classes,
    stored_fields,
)
from bovw.detection.boxes import Detections, sides, suppress
from bovw.detection.drawing import CELL, STROKES, Panels, rendered
from bovw.detection.options import Limits
from bovw.detection.templates.rescoring import Rescorer
from bovw.detection.templates.scanning import Scanner, Template, best_windows
from bovw.detection.templates.settings import TEMPLATES
from bovw.detection.windows.pyramid import Pyramid
from bovw.support.archive import as_number, as_whole, write_archive
from bovw.support.errors import InputError
from bovw.support.text import counted, listed

#: The scanner passes on no window that scores lower.
LOWEST = -1.2

# The best few candidates get a second opinion. So do further batches, while the scanner finds them
# promising and the last batch still held something that the rescorer would not rule out.
_BATCH, _PROMISING, _RULED_OUT = 20, -0.6, -0.5
#: Boxes of two classes that overlap this much are on one object.
_SAME_OBJECT = 0.5
_STAGES = {
    "mean": "the mean of the training objects, less the mean background",
    "svm": "a linear SVM trained on random negatives",
    "mined": "a linear SVM trained with hard negative mining",
}


@dataclass(frozen=True)
class Detector(BaseDetector):
    """Finds objects of these `classes`. Scores are on the SVMs' scale, and overlap is IoU."""

    method = TEMPLATES

    classes: list[str]
    templates: Sequence[Template]
    pyramid: Pyramid
    #: Each template is also tried facing the other way.
    mirror_pairs: bool = False
    rescorer: Rescorer | None = None
    #: For each template, the mean of its training objects, as an RGB picture.
    mean_positives: Sequence[np.ndarray] = ()
    #: Its default overlap, which is higher where the training objects were crowded.
    overlap: float = TEMPLATES.limits.overlap

    @property
    def names(self) -> list[str]:
        return self.classes

    @property
    def limits(self) -> Limits:
        return self.method.limits._replace(overlap=self.overlap)

    @cached_property
    def scanner(self) -> Scanner:
        """Its templates, in every facing."""
        return Scanner(self.templates, self.mirror_pairs)

    def _shapes(self, times: str) -> list[str]:
        shapes = dict.fromkeys(template.weights.shape for template in self.templates)
        return [f"{columns}{times}{rows}" for rows, columns, _ in shapes]

    def summary(self) -> str:
        shapes = listed(self._shapes("x"), 10)
        low, high = self.size_range()
        return (
            f"{counted(len(self.templates), 'template')} of {shapes} cells, for objects of "
            f"{low:.0f} to {high:.0f} pixels"
        )

    def description(self) -> str:
        shapes = ", ".join(self._shapes(" × "))
        low, high = self.size_range()
        kind = _STAGES.get(self.history.get("stage", ""), "a linear filter")
        second = " A colour-aware SVM judges the best windows again." if self.rescorer else ""
        return (
            f"The model has {counted(len(self.templates), 'template')} ({shapes} HOG cells)"
            f"{', each with its mirror image' if self.mirror_pairs else ''}. A template is {kind}. "
            f"It searches for objects of {low:.0f} to {high:.0f} pixels.{second}"
        )

    def panels(self) -> Panels:
        rows, captions = [], []
        about = "the mean positive, the edges that speak for the object, and those against"
        pairs = zip(self.templates, self.mean_positives, strict=True)
        for template, mean in sorted(pairs, key=lambda pair: pair[0].label):
            halves = rendered([template.weights, -template.weights], CELL)
            rows.append([resize(mean, *halves[0].shape[1::-1]), *halves])
            captions.append(f"Template {len(rows)}, for {self.classes[template.label]}: {about}.")
        return Panels(["mean positive", "edges for", "edges against"], rows, captions, STROKES)

    def save(self, path: Path) -> None:
        facts, arrays = self.rescorer.packed() if self.rescorer else (None, {})
        header = {
            "classes": self.classes,
            "thresholds": list(self.thresholds),
            "overlap": self.overlap,
            "pyramid": asdict(self.pyramid),
            "mirror_pairs": self.mirror_pairs,
            "templates": [
                {"bias": t.bias, "context": t.context, "label": t.label} for t in self.templates
            ],
            "history": self.history,
            "rescorer": facts,
        }
        arrays |= {f"{n}.weights": template.weights for n, template in enumerate(self.templates)}
        arrays |= {f"{n}.mean": mean for n, mean in enumerate(self.mean_positives)}
        write_archive(path, FORMAT, VERSION, header, arrays | self.fingerprints.arrays())

    @classmethod
    def load(cls, path: Path) -> Self:
        with reading_detector(path) as archive:
            header = archive.header
            names = [header["name"]] if header["version"] == 1 else header["classes"]
            classes = stored_classes(names)
            templates, means = [], []
            for n, facts in enumerate(header["templates"]):
                weights = archive.array(f"{n}.weights", -1, -1, 32)
                label = as_whole(facts.get("label", 0), 0, len(classes) - 1)
                context = as_whole(facts["context"], 0)
                templates.append(Template(weights, as_number(facts["bias"]), context, label))
                means.append(archive.array(f"{n}.mean", -1, -1, 3, dtype=np.uint8))
            pyramid = Pyramid(**header["pyramid"])
            if not (
                templates and pyramid.is_possible() and all(t.is_possible() for t in templates)
            ):
                raise ValueError("the templates or the pyramid are impossible")
            return cls(
                classes,
                templates,
                pyramid,
                bool(header["mirror_pairs"]),
                Rescorer.unpacked(archive, len(classes)) if header["rescorer"] else None,
                means,
                as_number(header.get("overlap", TEMPLATES.limits.overlap), 0, 1),
                **stored_fields(archive),
            )

    @contextmanager
    def adjusted(self, changes: Mapping[str, Any], n_jobs: int | None) -> Iterator[Self]:
        yield self.searching(**changes)

    def _find(self, image: np.ndarray, threshold: float, overlap: float) -> Detections:
        found = self._scan(image, min(threshold, LOWEST) if self.rescorer else max(threshold, -3))
        if self.rescorer and len(found.scores):
            # Loosely first, so that the second opinion can prefer a better-placed neighbour.
            found = found.take(suppress(found, max(overlap, 0.5), most=2 * MAX_DETECTIONS))
            found = _rescored(found, image, self.rescorer)
        found = found.above(threshold)
        inside = found.boxes.clip(0, np.tile(image.shape[1::-1], 2))
        found = Detections(inside, found.scores, found.classes, self.names)
        found = found.take(sides(found.boxes).min(axis=1) >= 1)
        between = max(overlap, _SAME_OBJECT)
        return found.take(suppress(found, overlap, most=MAX_DETECTIONS, between_classes=between))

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
        found = [(np.empty((0, 4)), np.empty(0), np.empty(0, int))]
        for level in self.pyramid.levels(image):
            for group, scores in self.scanner.scores(level):
                # Padding lets a window hang over an edge, but not outgrow the picture.
                if ((group.templates[0].inner - 1) * level.span <= image.shape[:2]).all():
                    found.append(best_windows(level, group, scores, threshold, MAX_DETECTIONS)[1:])
        boxes, scores, classes = map(np.concatenate, zip(*found, strict=True))
        return Detections(boxes, scores, classes, self.names).best(4 * MAX_DETECTIONS)


def _rescored(found: Detections, image: np.ndarray, rescorer: Rescorer) -> Detections:
    """Blend in the second opinion, which names the class and fits the box. Best must be first."""
    second = np.full(len(found.scores), -1.5)
    boxes, classes = found.boxes.copy(), found.classes.copy()
    judged = min(max(_BATCH, int((found.scores > _PROMISING).sum())), len(second))
    for start in range(0, judged, _BATCH):
        batch = slice(start, min(start + _BATCH, judged))
        by_class, boxes[batch] = rescorer.judge(image, boxes[batch])
        second[batch], classes[batch] = by_class.max(axis=1).clip(-1.5), by_class.argmax(axis=1)
        if by_class.max() < _RULED_OUT:
            break
    scores = found.scores + rescorer.share * (second - found.scores)
    return Detections(boxes, scores, classes, found.names)
