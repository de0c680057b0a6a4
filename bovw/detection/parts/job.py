"""Training a part model into a file."""

from pathlib import Path
from typing import Any

from bovw.data.annotations import Scene
from bovw.detection.base import BaseDetector
from bovw.detection.job import Job
from bovw.detection.mirroring import Twins
from bovw.detection.parts.detector import PartDetector
from bovw.detection.parts.training import train_parts


class PartJob(Job):
    """With the option `model`, it goes on from that file."""

    mirror_anyway = "pair"

    def train(self, scenes: list[Scene], names: list[str], twins: Twins | None) -> BaseDetector:
        model = self.options["model"]
        start = PartDetector.load(model) if model else None
        detector = train_parts(
            scenes, names[0], self.settings, self.n_jobs, start, self.checkpoint, twins
        )
        detector.save(self.result)
        self.checkpoint.unlink()
        return detector

    def inputs(self) -> list[Path]:
        return PartDetector.files(self.options["model"]) if self.options["model"] else []

    def outputs(self) -> list[Path]:
        return [*PartDetector.files(self.result), self.checkpoint]

    def remarks(self, history: dict[str, Any]) -> list[str]:
        count = history["left_out"]
        return [f"Left out {count} whose size or shape no window matches."] if count else []
