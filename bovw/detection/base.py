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
from bovw.detection import checkpoint
from bovw.detection.boxes import Detections
from bovw.detection.drawing import Panels
from bovw.detection.options import Limits, Method
from bovw.support.archive import Archive, as_number, as_texts, reading_archive
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map, single_threaded_libraries

MAX_DETECTIONS = 1000
#: Version 2 adds networks; version 3, templates of several classes, and thresholds.
FORMAT, VERSION = "bovw detector", 3


def reading_detector(path: Path) -> AbstractContextManager[Archive]:
    """Open a detector's archive, or a checkpoint, which may hold a detector too."""
    return reading_archive(path, FORMAT, VERSION, (checkpoint.FORMAT, checkpoint.VERSION))


def stored_classes(value: object) -> list[str]:
    """A header's class names, of which there must be some, and all different."""
    classes = as_texts(value)
    if not classes or len(set(classes)) < len(classes):
        raise ValueError("the classes are missing or repeated")
    return classes


def stored_fields(archive: Archive) -> dict[str, Any]:
    """The fields of `BaseDetector`, from an archive."""
    history = dict(archive.header["history"] or {})
    # These entries are used. The others are only shown.
    as_texts(history.get("label_order", []))
    as_texts([history.get("stage", "")])
    thresholds = [as_number(value) for value in archive.header.get("thresholds", [])]
    return {"history": history, "thresholds": thresholds, "prints": Fingerprints.stored(archive)}


@dataclass(frozen=True, kw_only=True)
class BaseDetector(ABC):
    """A threshold or an overlap of None means one of those in `limits`."""

    method: ClassVar[Method]
    #: Whether its file says which class it finds.
    stores_its_name: ClassVar[bool] = True

    #: How it was trained, as plain data.
    history: dict[str, Any] = field(default_factory=dict)
    #: The pictures that it was trained on.
    fingerprints: Fingerprints = field(default_factory=Fingerprints.none, repr=False, compare=False)
    #: For each class, the score with the best F1 on the validation scenes; or none.
    thresholds: Sequence[float] = ()

    def __post_init__(self) -> None:
        if (
            len(self.thresholds) not in (0, len(self.names))
            or not np.isfinite(self.thresholds).all()
        ):
            raise InputError(
                f"There must be a threshold for each of the {len(self.names)} classes."
            )

    @property
    def shown(self) -> np.ndarray:
        """For each class, the lowest score that is worth showing."""
        return np.array(
            self.thresholds if len(self.thresholds) else [self.limits.shown] * len(self.names),
            float,
        )

    @property
    def limits(self) -> Limits:
        """Its default thresholds and overlap."""
        return self.method.limits

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The classes that it finds."""

    @abstractmethod
    def summary(self) -> str:
        """Its make-up, in a few words."""

    def description(self) -> str:
        """Its make-up, as a paragraph of the report."""
        return f"The detector is {self.summary()}."

    @abstractmethod
    def panels(self) -> Panels:
        """Pictures of what it has learned."""

    @abstractmethod
    def save(self, path: Path) -> None:
        """Write it as docs/model-files.md describes."""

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
        """Ready for a test on `n_jobs` workers, with these values of `method.search`."""
        yield replace(self, **changes)

    @abstractmethod
    def _find(self, image: np.ndarray, threshold: float, overlap: float) -> Detections: ...

    def detect(
        self, source: Source, threshold: float | None = None, overlap: float | None = None
    ) -> Detections:
        """The objects in a picture (a path or an RGB array), best first, with classes and parts."""
        image = source_pixels(source, colour=True)
        threshold = min(self.limits.kept, *self.shown) if threshold is None else threshold
        overlap = self.limits.overlap if overlap is None else overlap
        with single_threaded_libraries():
            try:
                return self._find(image, threshold, overlap)
            except InputError as error:
                place = "" if isinstance(source, np.ndarray) else f"{source}: "
                raise InputError(f"{place}{error}") from None

    find = detect

    def detect_all(
        self,
        sources: Sequence[Source],
        threshold: float | None = None,
        overlap: float | None = None,
        n_jobs: int | None = -1,
    ) -> list[Detections]:
        """`detect` for each picture, on worker threads, by default down to the score AP needs."""
        threshold = min(self.limits.curve, *self.shown) if threshold is None else threshold
        detect = partial(self.detect, threshold=threshold, overlap=overlap)
        return list(parallel_map(detect, sources, n_jobs, "Scanning scenes"))
