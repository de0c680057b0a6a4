"""Typesetting a PDF from a Typst template.

Typst is a typesetting program like LaTeX, and the templates are the .typ files in this folder. A
template reads its text from a JSON file, so a * or # in a class name is never taken for markup.
"""

import json
import platform
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import typst

from bovw import __version__
from bovw.data.pixels import encoded
from bovw.report.drawing import typst_project
from bovw.support.text import printable

#: The contents of the files that a template may show, by name.
Assets = dict[str, bytes]


def typeset(template: str, content: dict[str, Any], assets: Assets) -> bytes:
    """The PDF that a template makes of this content."""
    here = Path(__file__).parent
    files = {
        "content.json": json.dumps(_printable(content)).encode(),
        "style.typ": (here / "style.typ").read_bytes(),
    }
    with typst_project((here / template).read_text("utf-8"), assets | files) as project:
        pdf: Any = typst.compile(**project)
        return pdf


def _printable(content: Any) -> Any:
    """A copy of the content in which every text is printable, however deep it lies."""
    if isinstance(content, dict):
        return {key: _printable(value) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return [_printable(item) for item in content]
    return printable(content) if isinstance(content, str) else content


def add_image(assets: Assets, rgb: np.ndarray) -> str:
    """Add an RGB picture to the assets, and return the name by which a template shows it."""
    name = f"{len(assets)}.jpg"
    assets[name] = encoded(rgb)
    return name


def versions() -> dict[str, str]:
    """The version of this package, and of everything else that shapes a result."""
    found = {"bovw": __version__, "Python": platform.python_version(), "OpenCV": cv2.__version__}
    for name in ("numpy", "numba", "scikit-learn"):
        found[name] = version(name)
    for name in ("torch", "transformers"):
        if name in sys.modules:  # only then did a network take part
            found[name] = version(name)
    return found
