"""The two networks. Each takes uint8 RGB squares (pictures, side, side, 3) and gives a `Grid`."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from bovw.detection.yolo.grid import BOXES, Grid
from bovw.detection.yolo.resnet import ResNet, ResNetShape

#: ImageNet's mean and standard deviation of each colour.
_MEAN, _DEVIATION = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)
#: Channels and kernel size of the reference's convolutions, with a max-pooling between the groups.
_REFERENCE = [
    [(16, 7)],
    [(32, 3)],
    [(64, 3), (32, 1), (64, 3)],
    [(128, 3), (64, 1), (128, 3)],
    [(256, 3), (128, 1), (256, 3)],
    [(512, 3), (256, 1), (512, 3), (128, 1)],
]
REFERENCE_SIDE, _REFERENCE_CELLS = 448, 7


@dataclass(frozen=True)
class Design:
    """All that it takes to build a network. Without a `backbone` it is the reference."""

    n_classes: int
    side: int = REFERENCE_SIDE
    backbone: ResNetShape | None = None
    #: Pixels to a cell, 16 or 32, if there is a backbone.
    stride: int = 32
    #: The width and height that each box of a cell starts from.
    anchors: Sequence[Sequence[float]] | None = None
    #: How far outside its cell a box's centre may lie, in cells.
    reach: float = 0

    @property
    def cells(self) -> int:
        """Along each side of the grid."""
        return self.side // self.stride if self.backbone else _REFERENCE_CELLS

    def build(self) -> nn.Module:
        """The network, with random weights."""
        return Pretrained(self, self.backbone) if self.backbone else Reference(self.n_classes)


def _convolution(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.LeakyReLU(0.1, inplace=True))


def _standardised(squares: Tensor) -> Tensor:
    """The colours stay last in memory, which is the order that convolutions run fastest in."""
    pixels = squares.float()
    return ((pixels - pixels.new_tensor(_MEAN)) / pixels.new_tensor(_DEVIATION)).permute(0, 3, 1, 2)


class Reference(nn.Module):
    """15 convolutions, 5 max-poolings and 2 dense layers, from 448 × 448 pixels to 7 × 7 cells."""

    def __init__(self, n_classes: int) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        inputs = 3
        for number, group in enumerate(_REFERENCE):
            if number:
                self.layers.append(nn.MaxPool2d(2))
            for outputs, kernel in group:
                self.layers.append(_convolution(inputs, outputs, kernel, 1 if number else 2))
                inputs = outputs
        places = _REFERENCE_CELLS**2
        self.layers.extend([nn.Flatten(), nn.Linear(places * inputs, 1024), nn.LeakyReLU(0.1)])
        self.last = nn.Linear(1024, places * BOXES * (5 + n_classes))
        _start_doubtful(self.last.bias, n_classes)

    def forward(self, squares: Tensor) -> Grid:
        outputs = self.last(self.layers(_standardised(squares)))
        return Grid.of(outputs.unflatten(1, (_REFERENCE_CELLS, _REFERENCE_CELLS, -1)))


class Pretrained(nn.Module):
    """A ResNet under a convolutional head that joins its last two stages."""

    def __init__(self, design: Design, shape: ResNetShape) -> None:
        super().__init__()
        self.design = design
        self.backbone = ResNet(shape)
        width = 4 * shape.width
        self.coarse = nn.Sequential(
            _convolution(shape.channels(4), width, 1), _convolution(width, width, 3)
        )
        self.fine = _convolution(shape.channels(3), width, 1)
        self.joined = _convolution(width, width, 3)
        self.last = nn.Conv2d(width, BOXES * (5 + design.n_classes), 1)
        _start_doubtful(self.last.bias, design.n_classes)

    def forward(self, squares: Tensor) -> Grid:
        fine, coarse = self.backbone(_standardised(squares))
        fine, coarse = self.fine(fine), self.coarse(coarse)
        if self.design.stride == 16:
            coarse = nn.functional.interpolate(coarse, scale_factor=2)
        else:
            fine = nn.functional.avg_pool2d(fine, 2)
        outputs = self.last(self.joined(fine + coarse)).permute(0, 2, 3, 1)
        anchors = self.design.anchors
        sizes = torch.tensor(anchors, device=outputs.device) if anchors else None
        return Grid.of(outputs, sizes, self.design.reach)


def _start_doubtful(biases: Tensor | None, n_classes: int) -> None:
    """Nearly every box is background. Unlearning a confidence of 0.5 would swamp early steps."""
    assert biases is not None
    nn.init.constant_(biases[:: 5 + n_classes], -4)


def fused(network: nn.Module) -> nn.Module:
    """A copy for prediction, with each normalisation folded into the convolution before it."""
    network = deepcopy(network).eval()
    for module in list(network.modules()):
        for (first, layer), (second, norm) in pairwise(list(module.named_children())):
            if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(module, first, fuse_conv_bn_eval(layer, norm))
                setattr(module, second, nn.Identity())
    return network.requires_grad_(False)
