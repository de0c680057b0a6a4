"""Writing numbers on a chart of coloured squares."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh

#: From this far along the colour scale, a square is so dark that its text is white.
_DARK = 0.55


def write_numbers(
    axes: Axes, mesh: QuadMesh, numbers: np.ndarray, *, where: np.ndarray, form: str, size: float
) -> None:
    """Write each number in its square, if `where` is true there. `form` is a format like ".1f"."""
    for row, column in np.argwhere(where):
        number = numbers[row, column]
        colour = "white" if np.asarray(mesh.norm(number)) > _DARK else "black"
        text = format(number, form)
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, size=size)
