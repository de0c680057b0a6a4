# ruff: noqa: E402  it skips, before its imports, without PyTorch
import pytest

torch = pytest.importorskip("torch")

from bovw.detection.yolo.networks import Architecture, fused
from bovw.detection.yolo.resnet import ResNetShape
from tests.detection.helpers import TINY_RESNET

TINY = ResNetShape(*TINY_RESNET)


def test_the_reference_network_is_as_described():
    network = Architecture(20).build()
    kinds = [type(module).__name__ for module in network.modules()]
    assert [kinds.count(kind) for kind in ("Conv2d", "MaxPool2d", "Linear")] == [15, 5, 2]
    grid = network(torch.randint(0, 256, (2, 448, 448, 3), dtype=torch.uint8))
    assert [field.shape[1:] for field in grid] == [
        (7, 7, 5),
        (7, 7, 5, 2),
        (7, 7, 5, 2),
        (7, 7, 5, 20),
    ]
    assert all(field.min() >= 0 and field.max() <= 1 for field in grid)
    torch.testing.assert_close(grid.classes.sum(-1), torch.ones(2, 7, 7, 5))


@pytest.mark.parametrize("bottleneck", [False, True])
def test_folding_the_normalisations_changes_no_output(bottleneck):
    torch.manual_seed(0)
    network = Architecture(3, 64, TINY._replace(bottleneck=bottleneck), 16).build()
    squares = torch.randint(0, 256, (4, 64, 64, 3), dtype=torch.uint8)
    network(squares)  # moves the running means
    quick = fused(network)
    assert not any(isinstance(module, torch.nn.BatchNorm2d) for module in quick.modules())
    torch.testing.assert_close(quick(squares), network.eval()(squares), atol=1e-4, rtol=1e-3)
