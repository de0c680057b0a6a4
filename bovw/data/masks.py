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
from bovw.data.names import words_of
from bovw.data.split_names import split_kinds
from bovw.support.errors import InputError

_MASK_WORD = re.compile(r"(mask|gt|groundtruth|truth|trimap|seg|segmentation|annotation|label)s?")
#: So many pictures speak for the others in their folder, if they agree.
_SAMPLE = 5
#: A mask is painted in a few flat greys. JPEG blurs the rest of its pixels, along the edges.
_FLAT_GREYS = 8
_FLAT_SHARE = 0.9


def find_masks(root: Path, folders: Mapping[Path, list[str]]) -> set[Path]:
    """The masks among the named files of each folder below `root`."""
    suspects = {}
    for folder, names in folders.items():
        route = folder.relative_to(root).parts
        if not any(_says_mask(name) for name in route if not split_kinds([name])):
            names = [name for name in names if _says_mask(name)]
        suspects[folder] = names
    others = (
        folder / name for folder in folders for name in {*folders[folder]} - {*suspects[folder]}
    )
    if not any(map(is_picture, others)):  # as in label_0/ and label_1/: there is nothing to mask
        return set()
    masks = set()
    for folder, names in suspects.items():
        masks.update(_flat_ones([folder / name for name in names if is_picture(folder / name)]))
    return masks


def _says_mask(name: str) -> bool:
    if not _MASK_WORD.search(name.lower()):  # quick, for the many names that come nowhere near
        return False
    return any(_MASK_WORD.fullmatch(word) for word in words_of(name))


def _flat_ones(pictures: list[Path]) -> list[Path]:
    sample = [_is_flat(path) for path in pictures[:: max(1, len(pictures) // _SAMPLE)]]
    if all(sample):
        return pictures
    return [path for path in pictures if _is_flat(path)] if any(sample) else []


def _is_flat(path: Path) -> bool:
    try:
        pixels = read_image(path)
    except InputError:
        return False  # it is reported when it is needed
    counts = np.sort(np.bincount(pixels.ravel()))
    return bool(counts[-_FLAT_GREYS:].sum() >= _FLAT_SHARE * pixels.size)
