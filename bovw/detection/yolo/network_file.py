"""A network as an archive's header and arrays. docs/model-files.md describes them."""

import numpy as np
import torch
from torch import Tensor, nn

from bovw.detection.yolo.grid import BOXES
from bovw.detection.yolo.networks import REFERENCE_SIDE, Design
from bovw.detection.yolo.resnet import ResNetShape
from bovw.support.archive import Archive


def stored_design(archive: Archive) -> Design:
    """The one in the header, if a network can be built from it."""
    facts = dict(archive.header["design"])
    if facts["backbone"]:
        width, blocks, bottleneck = facts["backbone"]
        facts["backbone"] = ResNetShape(width, tuple(blocks), bottleneck)
    design = Design(**facts)
    if not _is_possible(design):
        raise ValueError("the network is impossible")
    return design


def stored_network(archive: Archive, design: Design, prefix: str) -> nn.Module:
    """The network whose `weights_of` have this prefix."""
    with torch.device("meta"):  # takes no memory until the arrays have been found to fit
        network = design.build()
    blank = network.state_dict()
    weights = {name: stored(archive, f"{prefix}.{name}", like) for name, like in blank.items()}
    network.load_state_dict(weights, assign=True)
    return network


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
