"""Storing a network in a model file, which is an archive of a JSON header and named arrays.

docs/model-files.md describes them. A file may be damaged, so `as_whole` and `as_number` check that
each number lies between the two limits that follow it.
"""

import numpy as np
import torch
from torch import Tensor, nn

from bovw.detection.yolo.grid import BOXES
from bovw.detection.yolo.networks import REFERENCE_SIDE, Architecture
from bovw.detection.yolo.resnet import ResNetShape
from bovw.support.archive import Archive, as_number, as_whole


def stored_architecture(archive: Archive) -> Architecture:
    """Read the architecture in a header, and refuse one from which no network can be built."""
    facts = archive.header["design"]
    n_classes = as_whole(facts["n_classes"], 1)
    side = as_whole(facts["side"], 32, 4096)
    if not facts["backbone"]:
        return Architecture(n_classes, as_whole(side, REFERENCE_SIDE, REFERENCE_SIDE))
    width, blocks, bottleneck = facts["backbone"]
    blocks = tuple(as_whole(count, 1, 100) for count in blocks)
    shape = ResNetShape(as_whole(width, 1), blocks, bool(bottleneck))
    anchors = facts["anchors"]
    if anchors is not None:
        anchors = [[as_number(across, 0, 100), as_number(down, 0, 100)] for across, down in anchors]
    stride = as_whole(facts["stride"], 16, 32)
    reach = as_number(facts["reach"], 0, 0.5)
    if side % 32 or stride % 16 or len(blocks) != 4 or (anchors and len(anchors) != BOXES):
        raise ValueError("the network is impossible")
    return Architecture(n_classes, side, shape, stride, anchors, reach)


def stored_network(archive: Archive, architecture: Architecture, prefix: str) -> nn.Module:
    """Read the network that `weights_of` stored under this prefix."""
    with torch.device("meta"):  # takes no memory until the arrays have been found to fit
        network = architecture.build()
    blank = network.state_dict()
    weights = {
        name: stored_tensor(archive, f"{prefix}.{name}", like) for name, like in blank.items()
    }
    network.load_state_dict(weights, assign=True)
    return network


def weights_of(network: nn.Module, prefix: str) -> dict[str, np.ndarray]:
    """A network's state, as arrays whose names start with `prefix`."""
    return {f"{prefix}.{name}": value.cpu().numpy() for name, value in network.state_dict().items()}


def stored_tensor(archive: Archive, name: str, like: Tensor) -> Tensor:
    """Read the named array as a tensor, which must have the shape of `like`."""
    shape = like.shape or [1]  # an archive gives a single number as an array of one
    return torch.from_numpy(archive.array(name, *shape)).to(like.dtype).view(like.shape)
