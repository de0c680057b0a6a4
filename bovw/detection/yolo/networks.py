"""The two networks. Each takes uint8 RGB squares (pictures, side, side, 3) and gives a `Grid`.

- `ResNetYolo`, the default, puts a few new layers, the head, on a pretrained ResNet, the backbone.
- `ReferenceYolo`, "the reference", is a small network in the style of the first YOLO paper. It is
  trained from random weights.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from bovw.detection.yolo.grid import BOX_OUTPUTS, BOXES, Grid
from bovw.detection.yolo.resnet import ResNet, ResNetShape

#: ImageNet's mean and standard deviation of each colour.
_MEAN = (123.7, 116.3, 103.5)
_DEVIATION = (58.4, 57.1, 57.4)
#: Channels and kernel size of the reference's convolutions, with a max-pooling between the groups.
_REFERENCE = [
    [(16, 7)],
    [(32, 3)],
    [(64, 3), (32, 1), (64, 3)],
    [(128, 3), (64, 1), (128, 3)],
    [(256, 3), (128, 1), (256, 3)],
    [(512, 3), (256, 1), (512, 3), (128, 1)],
]
REFERENCE_SIDE = 448
_REFERENCE_CELLS = 7


@dataclass(frozen=True)
class Architecture:
    """All that it takes to build a network. Without a `backbone` it is the reference."""

    n_classes: int
    side: int = REFERENCE_SIDE
    backbone: ResNetShape | None = None
    #: Pixels to a cell, 16 or 32, if there is a backbone.
    stride: int = 32
    #: For each box of a cell, the width and height that its predicted size is a multiple of.
    anchors: Sequence[Sequence[float]] | None = None
    #: How far outside its cell a box's centre may lie, in cells.
    reach: float = 0

    @property
    def cells(self) -> int:
        """The number of cells along each side of the grid."""
        return self.side // self.stride if self.backbone else _REFERENCE_CELLS

    def build(self) -> nn.Module:
        """Build the network, with random weights."""
        return ResNetYolo(self, self.backbone) if self.backbone else ReferenceYolo(self.n_classes)


def _convolution(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.LeakyReLU(0.1, inplace=True))


def _standardised(squares: Tensor) -> Tensor:
    """Standardise the colours, and reorder the axes to (pictures, colours, side, side).

    Only the view changes. In memory the colours stay last, which makes convolutions fastest.
    """
    pixels = squares.float()
    return ((pixels - pixels.new_tensor(_MEAN)) / pixels.new_tensor(_DEVIATION)).permute(0, 3, 1, 2)


class ReferenceYolo(nn.Module):
    """The reference network: 15 convolutions and 2 dense layers, from 448 pixels to 7 cells."""

    def __init__(self, n_classes: int) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        inputs = 3
        for number, group in enumerate(_REFERENCE):
            is_first = number == 0
            if not is_first:
                self.layers.append(nn.MaxPool2d(2))
            for outputs, kernel in group:
                self.layers.append(_convolution(inputs, outputs, kernel, 2 if is_first else 1))
                inputs = outputs
        places = _REFERENCE_CELLS**2
        self.layers.extend([nn.Flatten(), nn.Linear(places * inputs, 1024), nn.LeakyReLU(0.1)])
        self.last = nn.Linear(1024, places * BOXES * (BOX_OUTPUTS + n_classes))
        _start_with_low_confidence(self.last.bias, n_classes)

    def forward(self, squares: Tensor) -> Grid:
        outputs = self.last(self.layers(_standardised(squares)))
        return Grid.of(outputs.unflatten(1, (_REFERENCE_CELLS, _REFERENCE_CELLS, -1)))


class ResNetYolo(nn.Module):
    """A ResNet under a convolutional head that joins its last two stages."""

    def __init__(self, architecture: Architecture, shape: ResNetShape) -> None:
        super().__init__()
        self.architecture = architecture
        self.backbone = ResNet(shape)
        width = 4 * shape.width
        self.coarse = nn.Sequential(
            _convolution(shape.channels(4), width, 1), _convolution(width, width, 3)
        )
        self.fine = _convolution(shape.channels(3), width, 1)
        self.joined = _convolution(width, width, 3)
        self.last = nn.Conv2d(width, BOXES * (BOX_OUTPUTS + architecture.n_classes), 1)
        _start_with_low_confidence(self.last.bias, architecture.n_classes)

    def forward(self, squares: Tensor) -> Grid:
        fine, coarse = self.backbone(_standardised(squares))
        fine = self.fine(fine)
        coarse = self.coarse(coarse)
        # `fine` has cells of 16 pixels and `coarse` of 32. One is resized to match the other.
        if self.architecture.stride == 16:
            coarse = nn.functional.interpolate(coarse, scale_factor=2)
        else:
            fine = nn.functional.avg_pool2d(fine, 2)
        outputs = self.last(self.joined(fine + coarse)).permute(0, 2, 3, 1)
        anchors = self.architecture.anchors
        sizes = torch.tensor(anchors, device=outputs.device) if anchors else None
        return Grid.of(outputs, sizes, self.architecture.reach)


def _start_with_low_confidence(biases: Tensor | None, n_classes: int) -> None:
    """Start every confidence near 0, since nearly every box is background.

    Unlearning a confidence of 0.5 would swamp the early steps.
    """
    assert biases is not None
    nn.init.constant_(biases[:: BOX_OUTPUTS + n_classes], -4)  # sigmoid(-4) is about 0.02


def fused(network: nn.Module) -> nn.Module:
    """Copy a network for prediction, with each batch normalisation folded into its convolution.

    After training, a normalisation only scales and shifts, which the convolution can do for free.
    """
    network = deepcopy(network).eval()
    for module in list(network.modules()):
        for (first, layer), (second, norm) in pairwise(list(module.named_children())):
            if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(module, first, fuse_conv_bn_eval(layer, norm))
                setattr(module, second, nn.Identity())
    return network.requires_grad_(False)
