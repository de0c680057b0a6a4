"""One run of training, from scenes to a model's files. Each method has a kind of its own."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from bovw.data.annotations import Scene
from bovw.detection.base import FORMAT, BaseDetector
from bovw.detection.drawing import Curve
from bovw.detection.mirroring import Twins


@dataclass
class Job(ABC):
    """Trains with the method's `settings`, and writes `result` and the files beside it."""

    #: Whether it learns every class when none is named.
    learns_every_class: ClassVar[bool] = False
    #: What twins keep from being mirrored, in words, and the `mirror` that overrides that.
    spared: ClassVar[str] = "nothing was"
    mirror_anyway: ClassVar[str] = "augment"

    settings: Any
    #: The values of the method's `switches` and `files`.
    options: dict[str, Any]
    result: Path
    n_jobs: int | None
    #: Where lines of results go, and news of progress, and a curve for `curve_file`.
    say: Callable[[str], object]
    note: Callable[[str], object]
    draw: Callable[[Curve, Path], object]

    @abstractmethod
    def train(
        self, scenes: list[Scene], validation: list[Scene], name: str | None, twins: Twins | None
    ) -> BaseDetector:
        """Learn this class, or else every class, and save the detector."""

    def inputs(self) -> list[Path]:
        """The files that it reads, other than the scenes'."""
        return []

    def outputs(self) -> dict[Path, str | None]:
        """The files that it writes, each with its format if it has one of this package's."""
        return {self.result: FORMAT}

    def remarks(self, history: dict[str, Any]) -> list[str]:
        """What there is to say about how the training went."""
        return []

    def looks_for_twins(self) -> bool:
        """Whether the scenes decide what is mirrored."""
        return getattr(self.settings, "mirror", None) == "auto"

    @property
    def checkpoint(self) -> Path:
        """The file that an interrupted run resumes from, if it is among the outputs."""
        return Path(f"{self.result}.checkpoint")

    @property
    def curve_file(self) -> Path:
        """The picture of its validations, if it is among the outputs."""
        return Path(f"{self.result}.map.png")
