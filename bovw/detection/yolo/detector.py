"""A detector made of a network."""

import os
import threading
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import nn

from bovw.data.copies import Prints
from bovw.detection.base import BaseDetector, Limits
from bovw.detection.boxes import Detections, sides, suppress
from bovw.detection.yolo.device import chosen_device, mixed_precision
from bovw.detection.yolo.grid import BOXES
from bovw.detection.yolo.letterbox import Letterbox
from bovw.detection.yolo.networks import Design, fused

_MOST_CANDIDATES, _MOST_DETECTIONS = 3000, 300
#: PyTorch spreads one picture over every core, so other threads wait, and decode meanwhile.
_running = threading.Lock()
if hasattr(os, "register_at_fork"):
    # A child has only the thread that forked it, so no other may hold the lock at that moment.
    os.register_at_fork(
        before=_running.acquire, after_in_parent=_running.release, after_in_child=_running.release
    )


@dataclass(frozen=True)
class YoloDetector(BaseDetector):
    """A score is confidence × class probability. Overlap is IoU, within each class."""

    method = "yolo"
    limits = Limits(shown=0.25, kept=0.05, curve=0.002, overlap=0.45)

    classes: list[str]
    design: Design
    network: nn.Module = field(repr=False)
    history: dict[str, Any] | None = None
    #: Iteration, mean loss a picture and validation mAP at each validation of its training.
    curve: list[list[float]] = field(default_factory=list, repr=False)
    device: str = "auto"
    prints: Prints = field(default_factory=Prints.none, repr=False, compare=False)

    @property
    def names(self) -> list[str]:
        return self.classes

    def summary(self) -> str:
        side, cells = self.design.side, self.design.cells
        kind = (
            "a YOLO network on a ResNet" if self.design.backbone else "the reference YOLO network"
        )
        return f"{kind}, from {side}x{side} pixels to {cells}x{cells} cells of {BOXES} boxes"

    @cached_property
    def _prepared(self) -> tuple[nn.Module, torch.device]:
        device = chosen_device(self.device)
        return fused(self.network).to(device, memory_format=torch.channels_last), device  # type: ignore[call-overload]

    def _find(self, image: np.ndarray, threshold: float, overlap: float) -> Detections:
        frame = Letterbox.of(image, self.design.side)
        square = torch.from_numpy(frame.square(image))[None]
        with _running:
            network, device = self._prepared
            with torch.inference_mode(), mixed_precision(device):
                grid = network(square.to(device))
                boxes = grid.boxes().reshape(-1, 4).cpu().numpy()
                scores = (grid.confidence[..., None] * grid.classes).flatten(0, 3).cpu().numpy()
        boxes = frame.to_picture(boxes).clip(0, np.tile(frame.size, 2))
        is_inside = sides(boxes).min(axis=1, keepdims=True) >= 1
        places, classes = np.nonzero((scores >= threshold) & is_inside)
        found = Detections(
            boxes[places], scores[places, classes].astype(float), classes, self.names
        )
        found = found.take(np.argsort(-found.scores, kind="stable")[:_MOST_CANDIDATES])
        # Moved apart, boxes of different classes never overlap.
        apart = Detections(found.boxes + found.classes[:, None] * frame.size.max(), found.scores)
        return found.take(suppress(apart, overlap, most=_MOST_DETECTIONS))
