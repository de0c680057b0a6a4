"""The style that every figure shares, and turning figures into SVG and PNG.

Typst is the typesetting program that makes the PDFs. Matplotlib lays a figure out, but Typst draws
its text, since Typst finds a font for a class name in any alphabet.
"""

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib
import typst
from matplotlib.figure import Figure
lazy from matplotlib import style

from bovw.support.files import atomic_write

# A dark blue and a light orange, which stay apart when printed in grey.
INK = "#1d4477"
ACCENT = "#f2a541"
#: The inches between the report's margins.
PAGE_WIDTH = 6.7
_SCREEN_DPI = 110
_FILE_DPI = 160

_STYLE: Any = {
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.use": True,
    "svg.fonttype": "none",  # text stays text, for Typst to draw
    "svg.hashsalt": "bovw",  # the same figure gives the same file
    "text.parse_math": False,  # a $ in a class name is a dollar sign
}


@contextmanager
def house_style() -> Iterator[None]:
    """A context, or decorator, in which figures get this package's style and not the user's."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


class NotebookFigure(Figure):
    """A figure that a notebook shows even if pyplot has never been imported."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        with house_style():
            self.savefig(buffer, format="png", dpi=_SCREEN_DPI)
        return buffer.getvalue()


def svg(figure: Figure) -> bytes:
    """The figure as SVG, with its text kept as text."""
    buffer = io.BytesIO()
    with house_style():
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()


@contextmanager
def typst_project(source: str, assets: Mapping[str, bytes]) -> Iterator[dict[str, Any]]:
    """Typst's arguments for compiling `source`, which can read the `assets` and no other file."""
    fonts = str(Path(matplotlib.get_data_path(), "fonts", "ttf"))
    with TemporaryDirectory() as scratch:
        for name, content in assets.items():
            Path(scratch, name).write_bytes(content)
        main = Path(scratch, "main.typ")
        main.write_bytes(source.encode())
        yield {"input": str(main), "font_paths": [fonts]}


def save_pngs(drawings: Mapping[Path, bytes]) -> None:
    """Write each SVG drawing to its path as a PNG."""
    assets = {f"{number}.svg": drawing for number, drawing in enumerate(drawings.values())}
    pages = [f'#page(width: auto, height: auto, margin: 0pt, image("{name}"))' for name in assets]
    with typst_project("".join(pages), assets) as project:
        pngs: Any = typst.compile(**project, format="png", ppi=_FILE_DPI)
    if not isinstance(pngs, list):  # Typst returns a single page as it is
        pngs = [pngs]
    for path, png in zip(drawings, pngs, strict=True):
        with atomic_write(path) as file:
            file.write(png)
