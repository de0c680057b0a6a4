"""A network as an archive's header and arrays. docs/model-files.md describes them."""

from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from bovw.data.copies import Prints
from bovw.detection.yolo.detector import YoloDetector
from bovw.detection.yolo.grid import BOXES
from bovw.detection.yolo.networks import REFERENCE_SIDE, Design
from bovw.detection.yolo.resnet import ResNetShape
from bovw.support.archive import Archive


def packed(detector: YoloDetector) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and the arrays."""
    header: dict[str, Any] = {
        "method": "yolo",
        "classes": detector.classes,
        "design": asdict(detector.design),
    }
    header |= {"history": detector.history, "curve": detector.curve}
    return header, weights_of(detector.network, "network") | detector.prints.arrays()


def unpacked(archive: Archive, prefix: str = "network") -> YoloDetector:
    """The detector that was `packed`."""
    header, facts = archive.header, dict(archive.header["design"])
    if facts["backbone"]:
        width, blocks, bottleneck = facts["backbone"]
        facts["backbone"] = ResNetShape(width, tuple(blocks), bottleneck)
    design, classes = Design(**facts), [str(name) for name in header["classes"]]
    if not (_is_possible(design) and len(set(classes)) == design.n_classes > 0):
        raise ValueError("the network is impossible")
    with torch.device("meta"):  # takes no memory until the arrays have been found to fit
        network = design.build()
    weights = {
        name: stored(archive, f"{prefix}.{name}", like)
        for name, like in network.state_dict().items()
    }
    network.load_state_dict(weights, assign=True)
    curve = np.array(header["curve"], float).reshape(-1, 3).tolist()
    history = dict(header["history"] or {})
    return YoloDetector(classes, design, network, history, curve, prints=Prints.stored(archive))


def weights_of(network: nn.Module, prefix: str) -> dict[str, np.ndarray]:
    """Its state, as arrays whose names start with `prefix`."""
    return {f"{prefix}.{name}": value.cpu().numpy() for name, value in network.state_dict().items()}


def stored(archive: Archive, name: str, like: Tensor) -> Tensor:
    """The named array, which must have this tensor's shape."""
    return torch.from_numpy(archive.array(name, *like.shape or [1])).to(like.dtype).view(like.shape)


def _is_possible(design: Design) -> bool:
    if not design.backbone:
        return design.side == REFERENCE_SIDE
    anchors = np.array(design.anchors or np.ones((BOXES, 2)), float)
    return (
        design.side in range(32, 4097, 32)
        and design.stride in (16, 32)
        and len(design.backbone.blocks) == 4
        and all(count in range(1, 101) for count in design.backbone.blocks)
        and design.reach in (0, 0.5)
        and anchors.shape == (BOXES, 2)
        and bool(((anchors > 0) & (anchors < 100)).all())
    )
