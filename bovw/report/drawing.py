"""One look for every figure, and one way to turn figures into files.

Matplotlib lays a figure out and Typst draws its text, since Typst finds a font for any script.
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
INK, ACCENT = "#1d4477", "#f2a541"
_SCREEN_DPI = 110

_STYLE: Any = {
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.use": True,
    "svg.fonttype": "none",
    "svg.hashsalt": "bovw",
    "text.parse_math": False,  # a $ in a class name is a dollar sign
}


@contextmanager
def house_style() -> Iterator[None]:
    """Figures are made and saved inside this, whatever the user's own Matplotlib settings are."""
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
    """The figure, with its text kept as text."""
    buffer = io.BytesIO()
    with house_style():
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()


@contextmanager
def typst_project(source: str, assets: Mapping[str, bytes]) -> Iterator[dict[str, Any]]:
    """Typst's arguments for compiling `source`, which can read the `assets` and no other file."""
    fonts = str(Path(matplotlib.get_data_path(), "fonts", "ttf"))
    with TemporaryDirectory() as scratch:
        for name, content in {**assets, "main.typ": source.encode()}.items():
            Path(scratch, name).write_bytes(content)
        yield {"input": str(Path(scratch, "main.typ")), "font_paths": [fonts]}


def save_pngs(drawings: Mapping[Path, bytes]) -> None:
    """Write each SVG drawing to its path as a PNG."""
    assets = {f"{number}.svg": drawing for number, drawing in enumerate(drawings.values())}
    pages = "".join(f'#page(width: auto, height: auto, margin: 0pt, image("{n}"))' for n in assets)
    with typst_project(pages, assets) as project:
        pngs: Any = typst.compile(**project, format="png", ppi=160)
    for path, png in zip(drawings, pngs if isinstance(pngs, list) else [pngs], strict=True):
        with atomic_write(path) as file:
            file.write(png)
