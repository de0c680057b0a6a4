"""The YOLO detector: finding objects with a network, and saving and drawing it.

A picture is fitted into a square (`letterbox.py`), and the network predicts a few boxes for each
cell of a grid over it (`grid.py`). Of boxes that overlap, only the best is kept (`boxes.suppress`).
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
import torch
from torch import nn

from bovw.detection.base import (
    FORMAT,
    VERSION,
    BaseDetector,
    reading_detector,
    stored_classes,
    stored_fields,
)
from bovw.detection.boxes import Detections, sides, suppress
from bovw.detection.drawing import BLUE, Panels, outline
from bovw.detection.yolo.grid import BOXES
from bovw.detection.yolo.letterbox import Letterbox
from bovw.detection.yolo.network_file import stored_architecture, stored_network, weights_of
from bovw.detection.yolo.networks import Architecture, fused
from bovw.detection.yolo.settings import YOLO
from bovw.support.archive import Archive, as_number, write_archive
from bovw.support.devices import chosen_device, mixed_precision, one_at_a_time, pytorch_threads

#: The most boxes of one picture that go into suppression, and that come out of it.
_MOST_CANDIDATES = 3000
_MOST_DETECTIONS = 300
_PANEL_SIDE = 440


@dataclass(frozen=True)
class YoloDetector(BaseDetector):
    """A detector made of a network.

    A score is confidence × class probability. Overlap is IoU, within each class.
    """

    method = YOLO

    classes: list[str]
    architecture: Architecture
    network: nn.Module = field(repr=False)
    #: A row for each validation in training: iteration, mean loss per picture and validation mAP.
    curve: list[list[float]] = field(default_factory=list, repr=False)
    device: str = "auto"

    @property
    def names(self) -> list[str]:
        return self.classes

    def summary(self) -> str:
        side = self.architecture.side
        cells = self.architecture.cells
        kind = "the reference YOLO network"
        if self.architecture.backbone:
            kind = "a YOLO network on a ResNet"
        return f"{kind}, from {side}x{side} pixels to {cells}x{cells} cells of {BOXES} boxes"

    def panels(self) -> Panels:
        titles = ["first filters", "grid and anchors", "training"]
        row = [_first_filters(self.network), _drawn_grid(self.architecture)]
        caption = (
            "The first layer's filters; the grid, with any anchors around one cell; and the "
            "validation mAP during training, with a star at the best."
        )
        return Panels(titles, [row], [caption], curve=self.curve)

    def save(self, path: Path) -> None:
        write_archive(path, FORMAT, VERSION, *self.packed())

    @classmethod
    def load(cls, path: Path) -> Self:
        with reading_detector(path) as archive:
            return cls.unpacked(archive)

    def packed(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The header and the arrays of its file, which its checkpoints have too."""
        header: dict[str, Any] = {
            "method": YOLO.name,
            "classes": self.classes,
            "design": asdict(self.architecture),
        }
        arrays = weights_of(self.network, "network") | self.fingerprints.arrays()
        header |= {"history": self.history, "curve": self.curve, "thresholds": self.thresholds}
        return header, arrays

    @classmethod
    def unpacked(cls, archive: Archive) -> Self:
        """Read the detector that `packed` put into an archive."""
        architecture = stored_architecture(archive)
        classes = stored_classes(archive.header["classes"])
        if len(classes) != architecture.n_classes:
            raise ValueError("the classes are not the network's")
        network = stored_network(archive, architecture, "network")
        curve = [
            [as_number(iteration, 0), as_number(loss), as_number(score, 0, 1)]
            for iteration, loss, score in archive.header["curve"]
        ]
        return cls(classes, architecture, network, curve, **stored_fields(archive))

    @contextmanager
    def adjusted(self, changes: Mapping[str, Any], n_jobs: int | None) -> Iterator[Self]:
        device = chosen_device(changes.get("device", "auto"))
        with pytorch_threads(n_jobs):
            yield replace(self, device=str(device))

    @cached_property
    def _prepared(self) -> tuple[nn.Module, torch.device]:
        """The network, made ready for prediction, and the device that it is on."""
        device = chosen_device(self.device)
        return fused(self.network).to(device, memory_format=torch.channels_last), device  # type: ignore[call-overload]

    def _find(self, image: np.ndarray, threshold: float, overlap: float) -> Detections:
        letterbox = Letterbox.of(image, self.architecture.side)
        square = torch.from_numpy(letterbox.square(image))[None]
        # PyTorch uses every core for one picture, so threads take turns with the network. They
        # still decode their pictures in parallel.
        with one_at_a_time:
            network, device = self._prepared
            with torch.inference_mode(), mixed_precision(device):
                grid = network(square.to(device))
                boxes = grid.boxes().reshape(-1, 4).cpu().numpy()
                scores = (grid.confidence[..., None] * grid.classes).flatten(0, 3).cpu().numpy()
        boxes = letterbox.to_picture(boxes).clip(0, np.tile(letterbox.size, 2))
        is_inside = sides(boxes).min(axis=1, keepdims=True) >= 1
        places, classes = np.nonzero((scores >= threshold) & is_inside)
        scores = scores[places, classes].astype(float)
        found = Detections(boxes[places], scores, classes, self.names).best(_MOST_CANDIDATES)
        return found.take(suppress(found, overlap, most=_MOST_DETECTIONS, between_classes=np.inf))


def _first_filters(network: nn.Module) -> np.ndarray:
    """Draw up to 64 filters of the first layer as coloured tiles."""
    filters = next(network.parameters()).detach().cpu().numpy().transpose(0, 2, 3, 1)[:64]
    # A weight of 0 is mid-grey, and each filter is stretched to the full range.
    tiles = 128 + 127 * filters / (np.abs(filters).max(axis=(1, 2, 3), keepdims=True) + 1e-6)
    count = int(np.ceil(len(tiles) ** 0.5))
    # White tiles fill up a sheet of count × count, and each tile gets a white edge.
    tiles = np.pad(tiles, ((0, count**2 - len(tiles)), (0, 1), (0, 1), (0, 0)), constant_values=255)
    sheet = np.vstack([np.hstack(list(row)) for row in np.split(tiles, count)]).astype(np.uint8)
    return cv2.resize(sheet, (_PANEL_SIDE, _PANEL_SIDE), interpolation=cv2.INTER_NEAREST)


def _drawn_grid(architecture: Architecture) -> np.ndarray:
    """Draw the grid, with any anchors around its middle cell."""
    picture = np.full((_PANEL_SIDE, _PANEL_SIDE, 3), 245, np.uint8)
    cells = architecture.cells
    lines = np.linspace(0, _PANEL_SIDE - 1, cells + 1).round().astype(int)
    picture[lines] = 190
    picture[:, lines] = 190
    for size in architecture.anchors or []:
        box = (cells // 2 + 0.5) / cells + np.tile(size, 2) * (-0.5, -0.5, 0.5, 0.5)
        outline(picture, _PANEL_SIDE * box, BLUE, 2)
    return picture
