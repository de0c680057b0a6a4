"""A network as an archive's header and arrays. docs/model-files.md describes them."""

import numpy as np
import torch
from torch import Tensor, nn

from bovw.detection.yolo.grid import BOXES
from bovw.detection.yolo.networks import REFERENCE_SIDE, Design
from bovw.detection.yolo.resnet import ResNetShape
from bovw.support.archive import Archive, as_number, as_whole


def stored_design(archive: Archive) -> Design:
    """The one in the header, if a network can be built from it."""
    facts = archive.header["design"]
    n_classes, side = as_whole(facts["n_classes"], 1), as_whole(facts["side"], 32, 4096)
    if not facts["backbone"]:
        return Design(n_classes, as_whole(side, REFERENCE_SIDE, REFERENCE_SIDE))
    width, blocks, bottleneck = facts["backbone"]
    blocks = tuple(as_whole(count, 1, 100) for count in blocks)
    shape = ResNetShape(as_whole(width, 1), blocks, bool(bottleneck))
    anchors = facts["anchors"]
    if anchors is not None:
        anchors = [[as_number(across, 0, 100), as_number(down, 0, 100)] for across, down in anchors]
    stride, reach = as_whole(facts["stride"], 16, 32), as_number(facts["reach"], 0, 0.5)
    if side % 32 or stride % 16 or len(blocks) != 4 or (anchors and len(anchors) != BOXES):
        raise ValueError("the network is impossible")
    return Design(n_classes, side, shape, stride, anchors, reach)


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
