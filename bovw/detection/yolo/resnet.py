"""ResNets (He et al. 2016), with their layers named as in timm's and torchvision's weights.

timm and torchvision are libraries that publish pretrained networks. With the same names, their
weights load straight into these classes. A ResNet has four stages of residual blocks, and each
stage after the first halves the resolution.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

from torch import Tensor, nn
lazy from safetensors import SafetensorError
lazy from safetensors.torch import load_file

from bovw.detection.yolo.settings import REPOSITORIES
from bovw.support.errors import InputError
from bovw.support.hub import hub_file


class ResNetShape(NamedTuple):
    """The first layer's channels, each stage's blocks, and whether a block has three layers."""

    width: int
    blocks: tuple[int, ...]
    bottleneck: bool

    @classmethod
    def of(cls, weights: Mapping[str, Tensor]) -> Self:
        """Work out the shape of the network that these weights belong to."""
        blocks = []
        for stage in range(1, 5):
            # A weight's name is like "layer2.0.conv1.weight", where 0 is the block.
            numbers = {key.split(".")[1] for key in weights if key.startswith(f"layer{stage}.")}
            blocks.append(len(numbers))
        width = len(weights["conv1.weight"])
        return cls(width, tuple(blocks), bottleneck="layer1.0.conv3.weight" in weights)

    def channels(self, stage: int) -> int:
        """The number of channels that a stage, from 1 to 4, puts out."""
        return self.width * 2 ** (stage - 1) * (4 if self.bottleneck else 1)


class _Block(nn.Module):
    """A residual block: two or three convolutions, whose result is added to their input."""

    def __init__(self, inputs: int, outputs: int, stride: int, bottleneck: bool) -> None:
        super().__init__()
        inner = outputs // 4
        # Each convolution's input channels, output channels, kernel size and stride.
        plan = [(inputs, outputs, 3, stride), (outputs, outputs, 3, 1)]
        if bottleneck:
            plan = [(inputs, inner, 1, 1), (inner, inner, 3, stride), (inner, outputs, 1, 1)]
        self.depth = len(plan)
        for n, (before, after, kernel, step) in enumerate(plan, 1):
            self.add_module(
                f"conv{n}", nn.Conv2d(before, after, kernel, step, kernel // 2, bias=False)
            )
            self.add_module(f"bn{n}", nn.BatchNorm2d(after))
        # The shortcut passes the input on unchanged, unless the block changes its shape.
        self.downsample = nn.Sequential()
        if inputs != outputs or stride != 1:
            self.downsample.append(nn.Conv2d(inputs, outputs, 1, stride, bias=False))
            self.downsample.append(nn.BatchNorm2d(outputs))

    def forward(self, x: Tensor) -> Tensor:
        shortcut = self.downsample(x)
        for n in range(1, self.depth + 1):
            x = getattr(self, f"bn{n}")(getattr(self, f"conv{n}")(x))
            if n == self.depth:
                x = x + shortcut
            x = x.relu_()
        return x


class ResNet(nn.Module):
    """A ResNet that gives the features of its last two stages, at strides of 16 and 32 pixels."""

    def __init__(self, shape: ResNetShape) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, shape.width, 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(shape.width)
        self.pool = nn.MaxPool2d(3, 2, 1)
        inputs = shape.width
        for stage, count in enumerate(shape.blocks, 1):
            outputs = shape.channels(stage)
            stride = 1 if stage == 1 else 2
            blocks = [_Block(inputs, outputs, stride, shape.bottleneck)]
            blocks += [_Block(outputs, outputs, 1, shape.bottleneck) for _ in range(count - 1)]
            self.add_module(f"layer{stage}", nn.Sequential(*blocks))
            inputs = outputs

    def stages(self) -> list[nn.Module]:
        """The network's four stages, from the finest to the coarsest."""
        return [self.get_submodule(f"layer{stage}") for stage in range(1, 5)]

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        first, second, third, fourth = self.stages()
        stem = self.pool(self.bn1(self.conv1(x))).relu_()
        fine = third(second(first(stem)))
        return fine, fourth(fine)


def pretrained(name: str) -> tuple[ResNetShape, dict[str, Tensor]]:
    """Read a ResNet's weights from a .safetensors file, a folder or a Hugging Face repository."""
    path = Path(name).expanduser()
    if name in REPOSITORIES or not (path.exists() or path.suffix == ".safetensors"):
        advice = "give --backbone the path of a model.safetensors"
        path = hub_file(REPOSITORIES.get(name, name), "model.safetensors", advice)
    try:
        weights = load_file(path / "model.safetensors" if path.is_dir() else path)
        # "fc" is the last layer, which classifies the whole picture and is not needed.
        weights = {key: value for key, value in weights.items() if not key.startswith("fc.")}
        shape = ResNetShape.of(weights)
        ResNet(shape).load_state_dict(weights)  # raises an error if the weights do not fit
    except FileNotFoundError:
        raise InputError(f"There are no weights at {name}; check --backbone.") from None
    except SafetensorError, KeyError, RuntimeError:
        raise InputError(
            f"{name} is not a plain ResNet in timm's safetensors layout; try --backbone resnet18."
        ) from None
    return shape, weights
