"""A part model's filters, anchors and deformation costs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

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
    #: a to f. Placed at anchor - (dx, dy, dz), it adds a dx² + b dx + c dy² + d dy + e dz² + f dz.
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
        parts = [
            Part(
                mirrored(part.weights),
                (width - part.weights.shape[1] - part.anchor[0], part.anchor[1]),
                part.deformation * _MIRRORED_MOVES,
            )
            for part in self.parts
        ]
        return Component(mirrored(self.root), parts, self.bias)

    def mirrors(self, other: Component) -> bool:
        """Whether it is the other's mirror image, as nearly as a text file can say."""
        own, expected = self.vector(), other.mirror().vector()
        return own.shape == expected.shape and np.allclose(own, expected, atol=1e-4)

    def vector(self) -> np.ndarray:
        """The root's weights, each part's, then each part's deformation."""
        filters = [self.root, *(part.weights for part in self.parts)]
        pieces = [*filters, *(part.deformation for part in self.parts)]
        return np.concatenate([piece.ravel() for piece in pieces], dtype=np.float32)

    def with_vector(self, vector: np.ndarray, bias: float) -> Component:
        """The same shapes and anchors, with the values of `vector`."""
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
    """Each component, followed by its mirror image."""
    return [facing for component in components for facing in (component, component.mirror())]
