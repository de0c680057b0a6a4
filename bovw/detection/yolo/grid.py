"""What a network predicts: a grid of cells with a few boxes each.

The picture is fitted into a square, which is divided into cells. Each cell predicts `BOXES` boxes
for the objects whose centres lie in it. A box's confidence says whether it holds an object at all.
"""

from typing import NamedTuple, Self

import torch
from torch import Tensor

#: The boxes that each cell predicts.
BOXES = 5
#: A box's outputs before those of the classes: its confidence, x, y, width and height.
BOX_OUTPUTS = 5


class Grid(NamedTuple):
    """A network's predictions, from 0 to 1. Each field's first axes: picture, row, column, box."""

    confidence: Tensor
    #: x and y within the cell, or up to `reach` cells outside it.
    centres: Tensor
    #: Width and height as shares of the square's side. With anchors they may exceed 1.
    sizes: Tensor
    #: Probabilities that sum to 1.
    classes: Tensor

    @classmethod
    def of(cls, outputs: Tensor, anchors: Tensor | None = None, reach: float = 0) -> Self:
        """Read a last layer's (picture, row, column, box × (5 + classes)) outputs.

        `anchors` (box, 2) are typical widths and heights, which the predicted sizes are multiples
        of. `reach` is how far a centre may lie outside its cell, in cells.
        """
        outputs = outputs.float().unflatten(-1, (BOXES, -1))
        n_classes = outputs.shape[-1] - BOX_OUTPUTS
        confidence, centres, sizes, classes = outputs.split([1, 2, 2, n_classes], -1)
        # The clamp keeps exp from overflowing.
        sizes = sizes.sigmoid() if anchors is None else anchors * sizes.clamp(-6, 6).exp()
        centres = centres.sigmoid() * (1 + 2 * reach) - reach
        return cls(confidence[..., 0].sigmoid(), centres, sizes, classes.softmax(-1))

    def boxes(self) -> Tensor:
        """The boxes (picture, row, column, box, 4), as shares of the square's side."""
        cells = self.centres.shape[1]
        steps = torch.arange(cells, device=self.centres.device)
        corners = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1)[:, :, None]
        centres = (corners + self.centres) / cells
        return torch.cat([centres - self.sizes / 2, centres + self.sizes / 2], -1)
