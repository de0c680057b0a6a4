"""The template detector: scan a pyramid, rescore the best windows, suppress overlapping boxes.

1. Each template, a linear filter, scores every window of the picture's HOG features at every scale
   (`scanning.py`). The scales are the levels of a pyramid.
2. The rescorer, a slower SVM that sees colour, judges the best windows again (`rescoring.py`).
3. Of boxes that overlap, only the one with the best score is kept (`boxes.suppress`).
"""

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
from bovw.detection.drawing import CELL, STROKES, Panels, rendered_filters
from bovw.detection.options import Limits
from bovw.detection.templates.rescoring import Rescorer
from bovw.detection.templates.scanning import Scanner, Template, best_windows
from bovw.detection.templates.settings import TEMPLATES
from bovw.detection.windows.pyramid import CELL_FEATURES, Pyramid
from bovw.support.archive import as_number, as_whole, write_archive
from bovw.support.errors import InputError
from bovw.support.text import counted, listed

#: The lowest score at which a window goes on to the rescorer, unless a lower one is asked for.
_LOWEST_RESCORED = -1.2
#: Without a rescorer, no window below this is reported.
_LOWEST_SCANNED = -3
#: The rescorer judges so many windows at a time.
_BATCH = 20
#: After the first batch, it judges only windows that the scanner scores above this...
_PROMISING = -0.6
#: ...and it stops at a batch in which its own best score is below this.
_RULED_OUT = -0.5
#: The rescorer's scores are raised to at least this. Windows that it did not judge get this too.
_RESCORER_FLOOR = -1.5
#: Boxes of two classes that overlap this much are on one object.
_SAME_OBJECT = 0.5
_STAGES = {
    "mean": "the mean of the training objects, less the mean background",
    "svm": "a linear SVM trained on random negatives",
    "mined": "a linear SVM trained with hard negative mining",
}


@dataclass(frozen=True)
class Detector(BaseDetector):
    """A detector made of HOG templates. Scores are on the SVMs' scale, and overlap is IoU."""

    method = TEMPLATES

    classes: list[str]
    templates: Sequence[Template]
    pyramid: Pyramid
    #: Each template is also tried facing the other way.
    both_facings: bool = False
    rescorer: Rescorer | None = None
    #: For each template, the mean of its training objects, as an RGB picture.
    mean_positives: Sequence[np.ndarray] = ()
    #: The default overlap at which boxes are suppressed. It is higher where the training objects
    #: were crowded.
    overlap: float = TEMPLATES.limits.overlap

    @property
    def names(self) -> list[str]:
        return self.classes

    @property
    def limits(self) -> Limits:
        return self.method.limits._replace(overlap=self.overlap)

    @cached_property
    def scanner(self) -> Scanner:
        """The scanner of this detector's templates, in every facing."""
        return Scanner(self.templates, self.both_facings)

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
            f"{', each with its mirror image' if self.both_facings else ''}. A template is {kind}. "
            f"It searches for objects of {low:.0f} to {high:.0f} pixels.{second}"
        )

    def panels(self) -> Panels:
        rows = []
        captions = []
        about = "the mean positive, the edges that speak for the object, and those against"
        pairs = zip(self.templates, self.mean_positives, strict=True)
        for template, mean in sorted(pairs, key=lambda pair: pair[0].label):
            positive, negative = rendered_filters([template.weights, -template.weights], CELL)
            height, width, _ = positive.shape
            rows.append([resize(mean, width, height), positive, negative])
            captions.append(f"Template {len(rows)}, for {self.classes[template.label]}: {about}.")
        return Panels(["mean positive", "edges for", "edges against"], rows, captions, STROKES)

    def save(self, path: Path) -> None:
        rescorer = None
        arrays: dict[str, np.ndarray] = {}
        if self.rescorer:
            rescorer, arrays = self.rescorer.packed()
        header = {
            "classes": self.classes,
            "thresholds": list(self.thresholds),
            "overlap": self.overlap,
            "pyramid": asdict(self.pyramid),
            "mirror_pairs": self.both_facings,
            "templates": [
                {"bias": t.bias, "context": t.context, "label": t.label} for t in self.templates
            ],
            "history": self.history,
            "rescorer": rescorer,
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
            templates = []
            means = []
            for n, facts in enumerate(header["templates"]):
                weights = archive.array(f"{n}.weights", -1, -1, CELL_FEATURES)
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
                both_facings=bool(header["mirror_pairs"]),
                rescorer=Rescorer.unpacked(archive, len(classes)) if header["rescorer"] else None,
                mean_positives=means,
                overlap=as_number(header.get("overlap", TEMPLATES.limits.overlap), 0, 1),
                **stored_fields(archive),
            )

    @contextmanager
    def adjusted(self, changes: Mapping[str, Any], n_jobs: int | None) -> Iterator[Self]:
        yield self.searching(**changes)

    def _find(self, image: np.ndarray, threshold: float, overlap: float) -> Detections:
        if self.rescorer:
            found = self._scan(image, min(threshold, _LOWEST_RESCORED))
            # Only near duplicates are dropped yet, so that the rescorer can choose among the rest.
            loose = max(overlap, _SAME_OBJECT)
            found = found.take(suppress(found, loose, most=2 * MAX_DETECTIONS))
            found = _rescored(found, image, self.rescorer)
        else:
            found = self._scan(image, max(threshold, _LOWEST_SCANNED))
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
        """Make a copy that searches other object sizes, or `interval` scales to each doubling."""
        low, high = self.size_range()
        per_pixel = self.pyramid.finest / low
        # A limit that is not given stays as it is, unless the given limit would cross it.
        low = min_size or min(low, max_size or low)
        high = max_size or max(high, low)
        if low > high:
            raise InputError(f"--min-size {low:g} is above --max-size {high:g}; swap them.")
        pyramid = replace(
            self.pyramid,
            interval=interval or self.pyramid.interval,
            finest=low * per_pixel,
            coarsest=high * per_pixel,
        )
        return replace(self, pyramid=pyramid)

    def _scan(self, image: np.ndarray, threshold: float) -> Detections:
        """Find the best windows above `threshold` on every level, best first."""
        boxes = [np.empty((0, 4))]
        scores = [np.empty(0)]
        classes = [np.empty(0, int)]
        for level in self.pyramid.levels(image):
            for group, responses in self.scanner.scores(level):
                # Padding lets a window hang over an edge, but not outgrow the picture.
                least_size = (group.templates[0].inner - 1) * level.span
                if (least_size <= image.shape[:2]).all():
                    windows = best_windows(level, group, responses, threshold, MAX_DETECTIONS)
                    boxes.append(windows.boxes)
                    scores.append(windows.scores)
                    classes.append(windows.classes)
        found = Detections(np.vstack(boxes), np.hstack(scores), np.hstack(classes), self.names)
        return found.best(4 * MAX_DETECTIONS)


def _rescored(found: Detections, image: np.ndarray, rescorer: Rescorer) -> Detections:
    """Blend in the rescorer's scores, and take its classes and boxes. `found` is best first."""
    new_scores = np.full(len(found.scores), _RESCORER_FLOOR)
    boxes = found.boxes.copy()
    classes = found.classes.copy()
    n_promising = int((found.scores > _PROMISING).sum())
    n_judged = min(max(_BATCH, n_promising), len(new_scores))
    for start in range(0, n_judged, _BATCH):
        batch = slice(start, min(start + _BATCH, n_judged))
        by_class, boxes[batch] = rescorer.judge(image, boxes[batch])
        new_scores[batch] = by_class.max(axis=1).clip(_RESCORER_FLOOR)
        classes[batch] = by_class.argmax(axis=1)
        if by_class.max() < _RULED_OUT:
            break
    scores = found.scores + rescorer.share * (new_scores - found.scores)
    return Detections(boxes, scores, classes, found.names)
