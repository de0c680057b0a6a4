"""Telling segmentation masks from the pictures that they lie among.

A mask is named as one and looks like one. The name alone would take faces in `with_mask/` too, and
the look alone would take silhouettes.
"""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from bovw.data.decode import read_image
from bovw.data.folders import is_picture
from bovw.support.errors import InputError

_MASK_WORD = re.compile(
    r"(?<![a-z])(masks?|gt|ground.?truths?|seg(mentation)?s?|annotations?|labels?)(?![a-z])",
    re.IGNORECASE,
)
#: A mask is painted in a few flat greys. JPEG blurs the rest of its pixels, along the edges.
_FLAT_GREYS = 8
_FLAT_SHARE = 0.9


def find_masks(root: Path, folders: Mapping[Path, list[str]]) -> set[Path]:
    """The masks among the named files of each folder below `root`.

    The first picture speaks for the others in its folder that are named as masks.
    """
    masks: set[Path] = set()
    for folder, names in folders.items():
        if not _MASK_WORD.search(str(folder.relative_to(root))):
            named = [name for name in names if _MASK_WORD.search(name)]
            # A mask that only its own name marks lies beside the picture that it belongs to.
            names = named if len(named) < len(names) else []
        pictures = [folder / name for name in names if is_picture(folder / name)]
        if pictures and _is_flat(pictures[0]):
            masks.update(pictures)
    return masks


def _is_flat(path: Path) -> bool:
    try:
        pixels = read_image(path)
    except InputError:
        return False  # it is reported when it is needed
    counts = np.sort(np.bincount(pixels.ravel()))
    return bool(counts[-_FLAT_GREYS:].sum() >= _FLAT_SHARE * pixels.size)
