"""Telling segmentation masks from the pictures that they lie among.

A segmentation mask is an image that marks the regions of another, and must not be trained on. A
file counts as a mask if its name or folder has a word such as "mask", and it is also *flat*: made
of a few greys. The name alone would catch faces in `with_mask/`, and flatness alone silhouettes.
"""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from bovw.data.decode import read_image
from bovw.data.folders import is_picture
from bovw.data.names import words_of
from bovw.data.split_names import kind_of_split
from bovw.support.errors import InputError

_MASK_WORD = re.compile(r"(mask|gt|groundtruth|truth|trimap|seg|segmentation|annotation|label)s?")
#: About this many pictures of a folder are read. If they agree, the others are taken to be alike.
_SAMPLE = 5
#: In a flat picture, this many greys cover this share of the pixels. JPEG blurs the others.
_FLAT_GREYS = 8
_FLAT_SHARE = 0.9


def find_masks(root: Path, folders: Mapping[Path, list[str]]) -> set[Path]:
    """The masks among some files. `folders` maps each folder below `root` to its files' names."""
    suspects = {folder: _named_as_masks(root, folder, names) for folder, names in folders.items()}
    # Masks need pictures to belong to. Folders such as label_0/ and label_1/ alone are classes.
    if not _has_other_pictures(folders, suspects):
        return set()
    masks = set()
    for folder, names in suspects.items():
        masks.update(_flat_ones([folder / name for name in names if is_picture(folder / name)]))
    return masks


def _named_as_masks(root: Path, folder: Path, names: list[str]) -> list[str]:
    """The names of a folder's files that say mask, or all of them if a folder around them does."""
    route = folder.relative_to(root).parts
    # seg_train has the word "seg", but is the name of a split.
    if any(_says_mask(name) for name in route if not kind_of_split(name)):
        return names
    return [name for name in names if _says_mask(name)]


def _has_other_pictures(
    folders: Mapping[Path, list[str]], suspects: Mapping[Path, list[str]]
) -> bool:
    for folder, names in folders.items():
        others = set(names) - set(suspects[folder])
        if any(is_picture(folder / name) for name in others):
            return True
    return False


def _says_mask(name: str) -> bool:
    if not _MASK_WORD.search(name.lower()):  # a quick test, which rules out most names
        return False
    return any(_MASK_WORD.fullmatch(word) for word in words_of(name))


def _flat_ones(pictures: list[Path]) -> list[Path]:
    """The pictures of one folder that are painted in a few flat greys."""
    step = max(1, len(pictures) // _SAMPLE)
    sample = [_is_flat(path) for path in pictures[::step]]
    if all(sample):
        return pictures
    if not any(sample):
        return []
    return [path for path in pictures if _is_flat(path)]


def _is_flat(path: Path) -> bool:
    try:
        pixels = read_image(path)
    except InputError:
        return False  # the step that later reads this picture reports the error
    counts = np.sort(np.bincount(pixels.ravel()))
    return bool(counts[-_FLAT_GREYS:].sum() >= _FLAT_SHARE * pixels.size)
