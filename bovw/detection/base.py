"""What templates, part models and networks have in common: a picture in, scored boxes out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from bovw.data.copies import Prints
from bovw.data.pictures import Source, source_pixels
from bovw.detection.boxes import Detections
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map, single_threaded_libraries

MAX_DETECTIONS = 1000


class Limits(NamedTuple):
    """The defaults that suit a kind of detector's scores."""

    #: Detections that score this much are worth showing.
    shown: float
    #: These are worth keeping, and these give a full precision-recall curve.
    kept: float
    curve: float
    #: A box that overlaps a better one by this much is dropped.
    overlap: float


class BaseDetector(ABC):
    """A threshold or an overlap of None means one of those in `limits`."""

    #: Its name after `--method`.
    method: ClassVar[str]
    limits: ClassVar[Limits]
    #: Whether its file says which class it finds.
    stores_its_name: ClassVar[bool] = True
    #: How it was trained, as plain data.
    history: dict[str, Any] | None
    #: The pictures that it was trained on.
    prints: Prints

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The classes that it finds."""

    @abstractmethod
    def summary(self) -> str:
        """Its make-up, in a few words."""

    @abstractmethod
    def _find(self, image: np.ndarray, threshold: float, overlap: float) -> Detections: ...

    def detect(
        self, source: Source, threshold: float | None = None, overlap: float | None = None
    ) -> Detections:
        """The objects in a picture (a path or an RGB array), best first, with classes and parts."""
        image = source_pixels(source, colour=True)
        threshold = self.limits.kept if threshold is None else threshold
        with single_threaded_libraries():
            try:
                return self._find(
                    image, threshold, self.limits.overlap if overlap is None else overlap
                )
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
        threshold = self.limits.curve if threshold is None else threshold
        return list(
            parallel_map(
                lambda s: self.detect(s, threshold, overlap), sources, n_jobs, "Scanning scenes"
            )
        )
