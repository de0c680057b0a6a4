"""Which boxes answer for which object, and YOLO's four errors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from bovw.detection.boxes import iou, sides
from bovw.detection.yolo.grid import Grid

#: The class of an object that is no target: a difficult one, or one that is mostly cut off.
NO_CLASS = -1
#: An anchor suits an object if, centred on it, it overlaps it this much.
_SUITS = 0.35

#: Row, column and box.
Place = tuple[int, int, int]


class Truth(NamedTuple):
    """One picture's boxes (n, 4), as shares of the square's side, and class indices (n,)."""

    boxes: np.ndarray
    classes: np.ndarray


class Rules(NamedTuple):
    """Departures from the reference, which has none. Each makes a short training go further."""

    #: Each box's starting width and height. They choose the targets, and sizes err by ratio.
    anchors: Sequence[Sequence[float]] | None = None
    #: The two cells nearest to an object's centre answer for it too.
    neighbours: bool = False
    #: A target's confidence is drawn toward its IoU instead of 1, to rank good boxes first.
    graded: bool = False
    #: The class error is -log p. The squared error has no slope where p is near 0.
    cross_entropy: bool = False


class Errors(NamedTuple):
    """Sums of squared errors over a batch."""

    #: Confidence of the boxes that are no target, toward 0, and of the targets, toward 1.
    background: Tensor
    objects: Tensor
    coordinates: Tensor
    classes: Tensor

    def loss(self, weights: Sequence[float]) -> Tensor:
        """Their weighted sum."""
        return torch.stack([w * error for w, error in zip(weights, self, strict=True)]).sum()


def targets(predicted: np.ndarray, truth: Truth, rules: Rules) -> dict[Place, tuple[int, float]]:
    """Of one picture's boxes, the targets: each with its object's index and their overlap.

    An object claims the box of its centre's cell that overlaps it most. The best overlap keeps it.
    """
    claims = []
    for index in np.flatnonzero(truth.classes != NO_CLASS).tolist():
        box = truth.boxes[index]
        for row, column in _cells(box, len(predicted), rules.neighbours):
            overlaps = iou(box[None], predicted[row, column])[0]
            claimed = _suited(box, rules.anchors) if rules.anchors else [int(overlaps.argmax())]
            claims += [(overlaps[k], (row, column, k), index) for k in claimed]
    return {place: (index, overlap) for overlap, place, index in sorted(claims)}


def _cells(box: np.ndarray, count: int, neighbours: bool) -> list[tuple[int, int]]:
    x, y = ((box[:2] + box[2:]) / 2 * count).clip(0, count - 1e-6)
    cells = [(int(y), int(x))]
    if neighbours:
        cells += [(int(y) + (1 if y % 1 > 0.5 else -1), int(x))]
        cells += [(int(y), int(x) + (1 if x % 1 > 0.5 else -1))]
    return [cell for cell in cells if min(cell) >= 0 and max(cell) < count]


def _suited(box: np.ndarray, anchors: Sequence[Sequence[float]]) -> list[int]:
    at_origin = np.hstack([np.zeros((1 + len(anchors), 2)), np.vstack([sides(box), *anchors])])
    overlaps = iou(at_origin[:1], at_origin[1:])[0]
    return np.flatnonzero(overlaps >= min(overlaps.max(), _SUITS)).tolist()


def errors(grid: Grid, truths: Sequence[Truth], rules: Rules) -> Errors:
    """A box that finds an object of `NO_CLASS` counts neither way."""
    predicted = grid.boxes().detach().cpu().numpy()
    is_background = np.ones(predicted.shape[:-1], bool)
    found = []
    for picture, truth in enumerate(truths):
        excused = iou(truth.boxes[truth.classes == NO_CLASS], predicted[picture].reshape(-1, 4))
        is_background[picture].flat = excused.max(axis=0, initial=0) <= 0.5
        for place, (index, overlap) in targets(predicted[picture], truth, rules).items():
            found.append([picture, *place, truth.classes[index], overlap, *truth.boxes[index]])
    where, classes, overlaps, true = np.split(np.reshape(found, (-1, 10)), [4, 5, 6], axis=1)
    where = where.astype(int)
    is_background[*where.T] = False

    confidence, centres, sizes, probabilities = (field[*where.T] for field in grid)
    tensor = confidence.new_tensor
    true_centres = tensor((true[:, :2] + true[:, 2:]) / 2 * predicted.shape[1] - where[:, 2:0:-1])
    true_sizes = tensor(sides(true))
    one_hot = tensor(classes == np.arange(probabilities.shape[1]))
    size_errors = (sizes / true_sizes).log() if rules.anchors else sizes - true_sizes
    if rules.cross_entropy:
        class_errors = -one_hot * (probabilities + 1e-12).log()
    else:
        class_errors = (probabilities - one_hot).square()
    return Errors(
        (grid.confidence * tensor(is_background)).square().sum(),
        (confidence - (tensor(overlaps[:, 0]) if rules.graded else 1)).square().sum(),
        (centres - true_centres).square().sum() + size_errors.square().sum(),
        class_errors.sum(),
    )
