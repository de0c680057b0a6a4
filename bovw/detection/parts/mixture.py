"""What a part model consists of.

A filter is a grid of weights. It scores a window of a picture by its dot product with the window's
HOG features, of which there are 32 for each cell, a small square of pixels (`features/hog.py`).

A model is a mixture of components, one for each view of the object. A component has a coarse filter
for the whole object, its root, and finer filters for parts. A part may move away from its usual
place, its anchor, at a cost: the deformation. In a "3D" model a part may also move in scale, to
another level of the picture's pyramid.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import batched

import numpy as np

from bovw.features.hog import mirrored

#: The positions in `Part.deformation` of the coefficients of dz² and of dz, the move in scale.
SCALE_SQUARE = 4
SCALE_LINEAR = 5
#: Mirroring turns a move to the left into one to the right, so dx's coefficient changes sign.
_MIRRORED_MOVES = np.array([1, -1, 1, 1, 1, 1], np.int8)


@dataclass(frozen=True, eq=False)
class Part:
    """A filter (rows, columns, 32) that sees twice its root's detail, and may leave its anchor."""

    weights: np.ndarray
    #: The x and y of the part's top-left corner from the root's, in the part's own smaller cells.
    anchor: tuple[int, int]
    #: The coefficients a to f. Placed at anchor - (dx, dy, dz), the part adds
    #: a dx² + b dx + c dy² + d dy + e dz² + f dz to the score. The coefficients of the
    #: squares are negative, so a long move lowers the score. dz counts pyramid levels.
    deformation: np.ndarray


@dataclass(frozen=True, eq=False)
class Component:
    """One view of the object. It scores root + best placement of each part + bias."""

    root: np.ndarray
    parts: Sequence[Part]
    bias: float

    def mirror(self) -> Component:
        """The component for the object facing the other way."""
        width = 2 * self.root.shape[1]  # in the parts' cells
        parts = []
        for part in self.parts:
            x, y = part.anchor
            anchor = (width - part.weights.shape[1] - x, y)
            parts.append(Part(mirrored(part.weights), anchor, part.deformation * _MIRRORED_MOVES))
        return Component(mirrored(self.root), parts, self.bias)

    def mirrors(self, other: Component) -> bool:
        """Whether this is the other's mirror image, apart from the rounding in a model file."""
        own = self.vector()
        expected = other.mirror().vector()
        return own.shape == expected.shape and np.allclose(own, expected, atol=1e-4)

    def vector(self) -> np.ndarray:
        """All weights as one vector: the root's, each part's, then each part's deformation."""
        filters = [self.root, *(part.weights for part in self.parts)]
        pieces = [*filters, *(part.deformation for part in self.parts)]
        return np.concatenate([piece.ravel() for piece in pieces], dtype=np.float32)

    def with_vector(self, vector: np.ndarray, bias: float) -> Component:
        """Make a component with the same shapes and anchors, and the weights in `vector`."""
        ends = np.cumsum([self.root.size, *(part.weights.size for part in self.parts)])
        root, *filters, deformations = np.split(vector, ends)
        parts = [
            replace(part, weights=weights.reshape(part.weights.shape), deformation=deformation)
            for part, weights, deformation in zip(
                self.parts, filters, deformations.reshape(-1, 6), strict=True
            )
        ]
        return Component(root.reshape(self.root.shape), parts, bias)


def moves_in_scale(components: Sequence[Component]) -> bool:
    """Whether a mixture is 3D. FFLD's files show that only by a coefficient of dz that is not 0."""
    parts = (part for component in components for part in component.parts)
    return any(part.deformation[SCALE_LINEAR] for part in parts)


def with_mirrors(components: Sequence[Component]) -> list[Component]:
    """List each component, followed by its mirror image."""
    return [facing for component in components for facing in (component, component.mirror())]


def come_in_pairs(components: Sequence[Component]) -> bool:
    """Whether each component is followed by its mirror image, as in `with_mirrors`."""
    if len(components) % 2 == 1:
        return False
    return all(second.mirrors(first) for first, second in batched(components, 2, strict=True))
