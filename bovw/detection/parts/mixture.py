"""What a part model consists of.

A model is a mixture of components, one for each view of the object. A component has a coarse filter
for the whole object, its root, and finer filters for parts. A part may move away from its usual
place, its anchor, at a cost: the deformation.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import batched

import numpy as np

from bovw.features.hog import mirrored

#: Mirroring turns a move to the left into a move to the right.
_MIRRORED_MOVES = np.array([1, -1, 1, 1, 1, 1], np.int8)


@dataclass(frozen=True, eq=False)
class Part:
    """A filter (rows, columns, 32) that sees twice its root's detail, and may leave its anchor."""

    weights: np.ndarray
    #: x and y of its top-left cell from the root's, in its own cells.
    anchor: tuple[int, int]
    #: The coefficients a to f. Placed at anchor - (dx, dy, dz), the part adds
    #: a dx² + b dx + c dy² + d dy + e dz² + f dz to the score.
    deformation: np.ndarray


@dataclass(frozen=True, eq=False)
class Component:
    """One view of the object. It scores root + best placement of each part + bias."""

    root: np.ndarray
    parts: Sequence[Part]
    bias: float

    def mirror(self) -> Component:
        """The component for the object facing the other way."""
        width = 2 * self.root.shape[1]
        parts = []
        for part in self.parts:
            x, y = part.anchor
            anchor = (width - part.weights.shape[1] - x, y)
            parts.append(Part(mirrored(part.weights), anchor, part.deformation * _MIRRORED_MOVES))
        return Component(mirrored(self.root), parts, self.bias)

    def mirrors(self, other: Component) -> bool:
        """Whether this is the other's mirror image, as nearly as a text file can say."""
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
    """Whether a mixture is 3D. FFLD's files say so only through an f that is not 0."""
    return any(part.deformation[5] for component in components for part in component.parts)


def with_mirrors(components: Sequence[Component]) -> list[Component]:
    """List each component, followed by its mirror image."""
    return [facing for component in components for facing in (component, component.mirror())]


def come_in_pairs(components: Sequence[Component]) -> bool:
    """Whether each component is followed by its mirror image, as in `with_mirrors`."""
    if len(components) % 2 == 1:
        return False
    return all(second.mirrors(first) for first, second in batched(components, 2, strict=True))
