"""What templates, part models and networks have in common: a picture in, scored boxes out."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from bovw.data.copies import Fingerprints
from bovw.data.pictures import Source, source_pixels
from bovw.detection.boxes import Detections
from bovw.detection.drawing import Panels
from bovw.detection.options import (
    CHECKPOINT_FORMAT,
    CHECKPOINT_VERSION,
    DETECTOR_FORMAT,
    Limits,
    Method,
)
from bovw.support.archive import Archive, as_number, as_texts, reading_archive
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map, single_threaded_libraries

#: The most boxes that templates or a part model report for one picture.
MAX_DETECTIONS = 1000
FORMAT = DETECTOR_FORMAT
#: The file format's version. 2 added networks. 3 added thresholds and templates of several classes.
VERSION = 3


def reading_detector(path: Path) -> AbstractContextManager[Archive]:
    """Open a detector's archive, or a checkpoint, which may hold a detector too."""
    return reading_archive(path, FORMAT, VERSION, (CHECKPOINT_FORMAT, CHECKPOINT_VERSION))


def stored_classes(value: object) -> list[str]:
    """Check a header's class names: there must be some, and all different."""
    classes = as_texts(value)
    if not classes or len(set(classes)) < len(classes):
        raise ValueError("the classes are missing or repeated")
    return classes


def stored_fields(archive: Archive) -> dict[str, Any]:
    """Read the fields of `BaseDetector` from an archive."""
    history = dict(archive.header["history"] or {})
    # `as_texts` raises an error unless it is given texts. No code relies on the other entries.
    as_texts(history.get("label_order", []))
    as_texts([history.get("stage", "")])
    thresholds = [as_number(value) for value in archive.header.get("thresholds", [])]
    fingerprints = Fingerprints.stored(archive)
    return {"history": history, "thresholds": thresholds, "fingerprints": fingerprints}


@dataclass(frozen=True, kw_only=True)
class BaseDetector(ABC):
    """The interface of every detector. A subclass finds objects, saves, loads and draws itself."""

    method: ClassVar[Method]
    #: Whether its file says which class it finds.
    stores_its_name: ClassVar[bool] = True

    #: How it was trained, as plain data.
    history: dict[str, Any] = field(default_factory=dict)
    #: Identify the training pictures, so that a test can tell when it is given one of them.
    fingerprints: Fingerprints = field(default_factory=Fingerprints.none, repr=False, compare=False)
    #: For each class, the score with the best F1 on the validation scenes. Empty without any.
    thresholds: Sequence[float] = ()

    def __post_init__(self) -> None:
        has_right_length = len(self.thresholds) in (0, len(self.names))
        if not has_right_length or not np.isfinite(self.thresholds).all():
            raise InputError(
                f"There must be a threshold for each of the {len(self.names)} classes."
            )

    @property
    def shown(self) -> np.ndarray:
        """The lowest score (classes,) that is worth showing for each class."""
        if len(self.thresholds):
            return np.array(self.thresholds, float)
        return np.full(len(self.names), self.limits.shown, float)

    @property
    def limits(self) -> Limits:
        """This detector's default thresholds and overlap limit."""
        return self.method.limits

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The names of the classes that this detector finds."""

    @abstractmethod
    def summary(self) -> str:
        """Describe the model in a few words."""

    def description(self) -> str:
        """Describe the model in a paragraph, for the report."""
        return f"The detector is {self.summary()}."

    @abstractmethod
    def panels(self) -> Panels:
        """Draw what the model has learned."""

    @abstractmethod
    def save(self, path: Path) -> None:
        """Write the detector as docs/model-files.md describes."""

    @classmethod
    @abstractmethod
    def load(cls, path: Path) -> BaseDetector:
        """Read what `save` wrote."""

    @classmethod
    def files(cls, path: Path) -> list[Path]:
        """Every file that `save` may write and `load` may read."""
        return [path]

    @contextmanager
    def adjusted(self, changes: Mapping[str, Any], n_jobs: int | None) -> Iterator[Self]:
        """Give a copy that runs on `n_jobs` workers, with changed search parameters.

        `changes` is like {"interval": 10}. `method.search` lists the names that it may have.
        """
        yield replace(self, **changes)

    @abstractmethod
    def _find(self, image: np.ndarray, threshold: float, overlap: float) -> Detections:
        """Find the objects in an RGB image (height, width, 3), best first."""

    def detect(
        self, source: Source, threshold: float | None = None, overlap: float | None = None
    ) -> Detections:
        """Find the objects in a picture, which is a path or an RGB array. The best come first.

        Detections below `threshold` are dropped, and so are those that overlap a better one by
        `overlap`. Both default to this detector's `limits`.
        """
        if threshold is None:
            threshold = min(self.limits.kept, *self.shown)
        if overlap is None:
            overlap = self.limits.overlap
        image = source_pixels(source, colour=True)
        with single_threaded_libraries():
            try:
                found = self._find(image, threshold, overlap)
            except InputError as error:
                place = "" if isinstance(source, np.ndarray) else f"{source}: "
                raise InputError(f"{place}{error}") from None
        found.source = source
        return found

    def detect_all(
        self,
        sources: Sequence[Source],
        threshold: float | None = None,
        overlap: float | None = None,
        n_jobs: int | None = -1,
    ) -> list[Detections]:
        """Run `detect` on each picture.

        By default even low scores are kept, since average precision is computed from them too.
        """
        if threshold is None:
            threshold = min(self.limits.curve, *self.shown)
        detect = partial(self.detect, threshold=threshold, overlap=overlap)
        return list(parallel_map(detect, sources, n_jobs, "Scanning scenes"))
