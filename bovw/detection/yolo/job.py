"""Training a network into a file."""

from pathlib import Path
from typing import Any

from bovw.data.annotations import Scene
from bovw.detection.base import BaseDetector
from bovw.detection.job import Job
from bovw.detection.mirroring import Twins
from bovw.detection.yolo.detector import YoloDetector
from bovw.detection.yolo.resnet import REPOSITORIES
from bovw.detection.yolo.training import train_yolo
from bovw.support.text import counted


class NetworkJob(Job):
    """An earlier model under the name of the result stays whole until this one is finished."""

    learns_every_class = True
    spared = "scenes that show them were not"

    def train(self, scenes: list[Scene], names: list[str], twins: Twins | None) -> BaseDetector:
        detector = train_yolo(
            scenes, self.settings, self.n_jobs, self.checkpoint, self._keep, twins
        )
        self._best_so_far.replace(self.result)
        return detector

    def inputs(self) -> list[Path]:
        backbone = Path(self.settings.backbone).expanduser()
        named = self.settings.backbone in (*REPOSITORIES, "scratch")
        return [] if named else [backbone, backbone / "model.safetensors"]

    def outputs(self) -> list[Path]:
        return [self.result, self.checkpoint, self._best_so_far, self.curve_file]

    def remarks(self, history: dict[str, Any]) -> list[str]:
        held = history["held_out"]
        scenes = counted(held, "held-out scene") if held else "the training scenes"
        return [
            f"The best mAP, {history['validation_map']:.3f} on {scenes}, came at iteration "
            f"{history['best_iteration']}. The curve is in {self.curve_file}"
        ]

    def looks_for_twins(self) -> bool:
        return super().looks_for_twins() and self.settings.augment

    @property
    def _best_so_far(self) -> Path:
        return Path(f"{self.result}.best")

    def _keep(self, best: YoloDetector) -> None:
        iteration, loss, score = best.curve[-1]
        self.note(f"Iteration {iteration:.0f}: loss {loss:.2f}, validation mAP {score:.3f}")
        best.save(self._best_so_far)
        self.draw(best.curve, self.curve_file)
