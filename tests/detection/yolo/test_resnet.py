# ruff: noqa: E402  it skips, before its imports, without PyTorch
import pytest

torch = pytest.importorskip("torch")

from bovw.detection.yolo.resnet import ResNet, ResNetShape


def test_resnets_have_the_published_numbers_of_parameters():
    published = {((2, 2, 2, 2), False): 11_689_512, ((3, 4, 6, 3), True): 25_557_032}
    for (blocks, bottleneck), count in published.items():
        shape = ResNetShape(64, blocks, bottleneck)
        with torch.device("meta"):
            network = ResNet(shape)
        classifier = 1000 * (shape.channels(4) + 1)
        assert sum(p.numel() for p in network.parameters()) + classifier == count
        assert ResNetShape.of(network.state_dict()) == shape
