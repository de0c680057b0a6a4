# ruff: noqa: E402  it skips, before its imports, without PyTorch
import numpy as np
import pytest

torch = pytest.importorskip("torch")

from bovw.detection.yolo.grid import Grid
from bovw.detection.yolo.loss import NO_CLASS, GroundTruth, LossRules, loss_terms, targets


def worked_grid():
    """2 × 2 cells. Every box is centred, 0.1 confident and undecided; box k is 0.1 (k + 1) wide."""
    sizes = (0.1 * torch.arange(1, 6))[:, None].expand(1, 2, 2, 5, 2)
    halves = torch.full((1, 2, 2, 5, 2), 0.5)
    return Grid(torch.full((1, 2, 2, 5), 0.1), halves, sizes, halves)


def claimed(truth, **rules):
    found = targets(worked_grid().boxes()[0].numpy(), truth, LossRules(**rules))
    return {place: index for place, (index, _) in found.items()}


def test_the_loss_matches_a_worked_example():
    # Centre (0.7, 0.3): the top right cell, at (0.4, 0.6) within it. Size 0.4 × 0.5.
    # Box 3 (0.4 wide) has an IoU of 0.14 / 0.22 with it, and box 4 has 0.18 / 0.27, the most.
    truth = GroundTruth(np.array([[0.5, 0.05, 0.9, 0.55]]), np.array([1]))
    assert claimed(truth) == {(0, 1, 4): 0}
    found = loss_terms(worked_grid(), [truth], LossRules())
    by_hand = [19 * 0.1**2, 0.9**2, 0.1**2 + 0.1**2 + 0.1**2 + 0, 0.5**2 + 0.5**2]
    assert [float(error) for error in found] == pytest.approx(by_hand)
    assert float(found.loss([1, 1, 1, 1])) == pytest.approx(1.53)
    assert float(found.loss([0.5, 1, 5, 2])) == pytest.approx(0.095 + 0.81 + 0.15 + 1)

    anchors = [[0.1, 0.1]] * 4 + [[0.5, 0.5]]
    found = loss_terms(worked_grid(), [truth], LossRules(anchors, graded=True, cross_entropy=True))
    by_hand = [0.19, (0.18 / 0.27 - 0.1) ** 2, 0.02 + np.log(0.5 / 0.4) ** 2, np.log(2)]
    assert [float(error) for error in found] == pytest.approx(by_hand)
    assert set(claimed(truth, anchors=anchors, neighbours=True)) == {
        (0, 0, 4),
        (1, 1, 4),
        (0, 1, 4),
    }
    difficult = loss_terms(
        worked_grid(), [truth._replace(classes=np.array([NO_CLASS]))], LossRules()
    )
    assert float(difficult.loss([1, 1, 1, 1])) == pytest.approx(18 * 0.1**2)


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [3, 2, 1, 0]])
def test_the_best_overlap_keeps_a_contested_box(order):
    halves = np.array([0.14, 0.15, 0.05, 0.25])[order, None]
    truth = GroundTruth(0.25 + halves * (-1, -1, 1, 1), np.array([0, 0, 0, NO_CLASS])[order])
    expected = {(0, 0, 2): order.index(1), (0, 0, 0): order.index(2)}
    assert claimed(truth) == expected


def test_a_picture_without_objects_has_background_errors_alone():
    found = loss_terms(
        worked_grid(), [GroundTruth(np.empty((0, 4)), np.empty(0, int))], LossRules()
    )
    assert [float(error) for error in found] == pytest.approx([0.2, 0, 0, 0])
