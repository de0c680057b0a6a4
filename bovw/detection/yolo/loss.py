"""YOLO's loss: which predicted boxes are responsible for an object, and the four errors.

The network predicts a few boxes in each cell of a grid (`grid.py`). A predicted box that is made
responsible for an object is called a target here. It learns that object's place, size and class,
and a high confidence. The other boxes learn a confidence of 0.

Overlap is intersection over union (IoU). An anchor is a typical width and height, which one box of
each cell predicts multiples of.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from bovw.detection.boxes import centres, iou, sides
from bovw.detection.yolo.grid import Grid

#: The class of an object that gets no target: a difficult one, or one that is mostly cut off.
NO_CLASS = -1
#: An anchor suits an object if, centred on it, it overlaps it this much.
_SUITS = 0.35
#: A box that overlaps an object of `NO_CLASS` by more than this is not background.
_IGNORED_OVERLAP = 0.5

#: Row, column and box.
Place = tuple[int, int, int]


class GroundTruth(NamedTuple):
    """One picture's boxes (n, 4), as shares of the square's side, and class indices (n,)."""

    boxes: np.ndarray
    classes: np.ndarray


class LossRules(NamedTuple):
    """Optional changes to the plain loss. Each makes a short training go further."""

    #: With anchors, an object's targets are the boxes whose anchors suit it. The error of a size is
    #: then the logarithm of its ratio to the true size, instead of the difference.
    anchors: Sequence[Sequence[float]] | None = None
    #: The two cells nearest to an object's centre are responsible for it too.
    neighbours: bool = False
    #: A target's confidence is drawn toward its IoU instead of 1, to rank good boxes first.
    graded: bool = False
    #: The class error is -log p. The squared error has no slope where p is near 0.
    cross_entropy: bool = False


class LossTerms(NamedTuple):
    """The four terms of the loss, each summed over a batch."""

    #: The error of the other boxes' confidence, which should be 0.
    background: Tensor
    #: The errors of the targets' confidence, of their centres and sizes, and of their classes.
    objects: Tensor
    coordinates: Tensor
    classes: Tensor

    def loss(self, weights: Sequence[float]) -> Tensor:
        """Add up the terms with these weights."""
        return torch.stack([w * error for w, error in zip(weights, self, strict=True)]).sum()


def targets(
    predicted: np.ndarray, truth: GroundTruth, rules: LossRules
) -> dict[Place, tuple[int, float]]:
    """Find the targets among one picture's predicted boxes (rows, columns, boxes, 4).

    In the cell of its centre, an object claims the box that overlaps it most, or with anchors every
    box whose anchor suits it. If two objects claim one box, the larger overlap wins.

    Returns each target's place, with the index of its object and their overlap.
    """
    claims = []
    for index in np.flatnonzero(truth.classes != NO_CLASS).tolist():
        box = truth.boxes[index]
        for row, column in _cells(box, len(predicted), rules.neighbours):
            overlaps = iou(box[None], predicted[row, column])[0]
            claimed = _suited(box, rules.anchors) if rules.anchors else [int(overlaps.argmax())]
            claims += [(overlaps[k], (row, column, k), index) for k in claimed]
    # The claims are sorted by overlap, so a place's best claim is written last and stays.
    return {place: (index, overlap) for overlap, place, index in sorted(claims)}


def _cells(box: np.ndarray, count: int, neighbours: bool) -> list[tuple[int, int]]:
    """The row and column of the cell of a box's centre, and perhaps of the two next nearest."""
    x, y = (centres(box) * count).clip(0, count - 1e-6)
    row, column = int(y), int(x)
    cells = [(row, column)]
    if neighbours:
        nearer_row = row + 1 if y - row > 0.5 else row - 1
        nearer_column = column + 1 if x - column > 0.5 else column - 1
        cells += [(nearer_row, column), (row, nearer_column)]
    return [cell for cell in cells if min(cell) >= 0 and max(cell) < count]


def _suited(box: np.ndarray, anchors: Sequence[Sequence[float]]) -> list[int]:
    """The indices of the anchors that suit a box, or else of the one that comes nearest."""
    # Only sizes are compared, so the box and the anchors all get their top-left corner at (0, 0).
    at_origin = np.hstack([np.zeros((1 + len(anchors), 2)), np.vstack([sides(box), *anchors])])
    overlaps = iou(at_origin[:1], at_origin[1:])[0]
    return np.flatnonzero(overlaps >= min(overlaps.max(), _SUITS)).tolist()


def loss_terms(grid: Grid, truths: Sequence[GroundTruth], rules: LossRules) -> LossTerms:
    """Compute the four terms of the loss for a batch. Objects of `NO_CLASS` count neither way."""
    predicted = grid.boxes().detach().cpu().numpy()
    is_background = np.ones(predicted.shape[:-1], bool)
    places = []
    classes = []
    overlaps = []
    boxes = []
    for picture, truth in enumerate(truths):
        ignored = iou(truth.boxes[truth.classes == NO_CLASS], predicted[picture].reshape(-1, 4))
        is_background[picture].flat = ignored.max(axis=0, initial=0) <= _IGNORED_OVERLAP
        for place, (index, overlap) in targets(predicted[picture], truth, rules).items():
            places.append((picture, *place))
            classes.append(truth.classes[index])
            overlaps.append(overlap)
            boxes.append(truth.boxes[index])
    where = np.array(places, int).reshape(-1, 4)  # each target's picture, row, column and box
    true_boxes = np.array(boxes, float).reshape(-1, 4)
    is_background[*where.T] = False

    confidence, offsets, sizes, probabilities = (field[*where.T] for field in grid)
    tensor = confidence.new_tensor  # makes a tensor of the predictions' type, on their device
    n_cells = predicted.shape[1]
    true_offsets = tensor(centres(true_boxes) * n_cells - where[:, [2, 1]])
    true_sizes = tensor(sides(true_boxes))
    true_confidence = tensor(overlaps) if rules.graded else 1
    one_hot = tensor(np.eye(probabilities.shape[1])[classes])
    size_errors = (sizes / true_sizes).log() if rules.anchors else sizes - true_sizes
    if rules.cross_entropy:
        class_errors = -one_hot * (probabilities + 1e-12).log()
    else:
        class_errors = (probabilities - one_hot).square()
    return LossTerms(
        background=(grid.confidence * tensor(is_background)).square().sum(),
        objects=(confidence - true_confidence).square().sum(),
        coordinates=(offsets - true_offsets).square().sum() + size_errors.square().sum(),
        classes=class_errors.sum(),
    )
