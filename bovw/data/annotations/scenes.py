"""Scenes, which are pictures with the objects in them, whatever format they came in.

Inside the package a box is (left, top, right, bottom) in pixels from the picture's top-left corner,
so its width is right - left. Boxes are converted when a file is read or written.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bovw.data.names import ClassKeys

Box = tuple[float, float, float, float]


class Object(NamedTuple):
    """One annotated object. A difficult one counts neither for nor against a detector."""

    label: str
    box: Box
    difficult: bool = False
    #: The box holds many objects that are not told apart. A crowd is also difficult.
    crowd: bool = False
    #: The share of its box that the object fills, if its outline is known. COCO's scores class an
    #: object as small, medium or large by that area.
    filled: float = 1.0


class Selection(NamedTuple):
    """Which classes of a data set were selected, and what the data set says of all its classes."""

    #: The label of each selected class, by its key: the form of its name that all spellings share.
    labels: dict[str, str]
    #: For a class whose mirror image is another class, that other class.
    mirror_images: dict[str, str]
    #: Every class of the data set, in the order of its own numbers.
    order: list[str]
    keys: ClassKeys = ClassKeys()


@dataclass(frozen=True)
class Scene:
    """A picture, its name in result files, and its objects."""

    id: str | int
    path: Path
    objects: list[Object] = field(default_factory=list)
    #: The picture is one object cut out, with no background.
    is_crop: bool = False
    #: The classes that `SceneSet.of_class` or `of_classes` kept, if the scene came from there.
    selection: Selection | None = field(default=None, repr=False, compare=False)
    #: Every object before that selection. All count in deciding whether the scene may be
    #: mirrored, since the mirror image of an unselected "turn left" is a "turn right".
    annotated: list[Object] = field(default_factory=list, repr=False, compare=False)

    @property
    def boxes(self) -> np.ndarray:
        """The objects' boxes (n, 4), as left, top, right and bottom."""
        return np.array([item.box for item in self.objects], float).reshape(-1, 4)

    @property
    def difficult(self) -> np.ndarray:
        """Whether each object (n,) is difficult."""
        return np.array([item.difficult for item in self.objects], bool)

    def labelled(self, label: str, apart: frozenset[str] = frozenset()) -> Scene:
        """The scene with only the objects of one class, in any spelling.

        The names in `apart` match only their own spelling, for classes such as A and a.
        """
        keys = ClassKeys(exact=apart)
        objects = [item for item in self.objects if keys.of(item.label) == keys.of(label)]
        return replace(self, objects=objects)

    def key(self, item: Object) -> str:
        """The key of an object's class, which is equal for all spellings of that class."""
        keys = self.selection.keys if self.selection else ClassKeys()
        return keys.of(item.label)


def label_order(scenes: Sequence[Scene]) -> list[str]:
    """All the classes, in order, of the data set from which these scenes were selected, if any."""
    return next((scene.selection.order for scene in scenes if scene.selection), [])


def with_few_negatives(scenes: Sequence[Scene], most: int | None) -> list[Scene]:
    """Every scene with an object, and the first `most` without; all of them if `most` is None."""
    kept = []
    negatives = 0
    for scene in scenes:
        if scene.objects:
            kept.append(scene)
        elif most is None or negatives < most:
            kept.append(scene)
            negatives += 1
    return kept


def scene_ids(pictures: Sequence[Path], with_folders: bool = False) -> list[str]:
    """A distinct name for each picture: its stem, with folders and suffix where they are needed.

    >>> scene_ids([Path("set/a/1.jpg"), Path("set/b/1.jpg")])
    ['a/1', 'b/1']
    """
    stems = [path.stem for path in pictures]
    if not stems or (len(set(stems)) == len(stems) and not with_folders):
        return stems
    top = os.path.commonpath([os.path.abspath(path.parent) for path in pictures])
    names = [os.path.relpath(path, top).replace(os.sep, "/") for path in pictures]
    bare = [os.path.splitext(name)[0] for name in names]
    return bare if len(set(bare)) == len(bare) else names
