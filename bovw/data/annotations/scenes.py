"""Scenes and their objects, whatever format they came in.

Inside the package a box is (left, top, right, bottom) in pixels from the picture's top-left corner,
so its width is right - left. Readers and writers convert at the edges.
"""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bovw.data.names import class_key, spelt_alike
from bovw.support.errors import InputError
from bovw.support.text import counted, listed

Box = tuple[float, float, float, float]


class Object(NamedTuple):
    """One annotated object. A difficult one counts neither for nor against a detector."""

    label: str
    box: Box
    difficult: bool = False
    #: The box holds many objects that are not told apart. A crowd is also difficult.
    crowd: bool = False
    #: The share of its box that it fills, where a mask says so. COCO's sizes go by that area.
    filled: float = 1.0


class Selection(NamedTuple):
    """Which classes `of_class` kept: each one's label by its `class_key`, and the known twins."""

    labels: dict[str, str]
    mirror_images: dict[str, str]
    #: Every class of the data set, in the order of its own numbers.
    order: list[str]
    #: The classes that differ only in their spelling.
    apart: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Scene:
    """A picture, its name in result files, and its objects."""

    id: str | int
    path: Path
    objects: list[Object] = field(default_factory=list)
    #: The picture is one object cut out, with no background.
    is_crop: bool = False
    #: After `of_class`, what it kept and every object as it was read. Mirroring depends on them.
    selection: Selection | None = field(default=None, repr=False, compare=False)
    annotated: list[Object] = field(default_factory=list, repr=False, compare=False)

    @property
    def boxes(self) -> np.ndarray:
        """(n, 4)"""
        return np.array([item.box for item in self.objects], float).reshape(-1, 4)

    @property
    def difficult(self) -> np.ndarray:
        """(n,)"""
        return np.array([item.difficult for item in self.objects], bool)

    def labelled(self, label: str, apart: frozenset[str] = frozenset()) -> Scene:
        """The scene with only one class's objects, in any spelling that is not kept `apart`."""
        key = class_key(label, apart)
        return replace(self, objects=[o for o in self.objects if class_key(o.label, apart) == key])

    def key(self, item: Object) -> str:
        """The `class_key` of one of its objects."""
        return class_key(item.label, self.selection.apart if self.selection else frozenset())


@dataclass(frozen=True)
class SceneSet:
    """Scenes, with the id of each class name; without annotations there are no classes."""

    scenes: list[Scene]
    classes: dict[str, int] | None = None
    #: Names that stand for several classes.
    groups: dict[str, list[str]] = field(default_factory=dict)
    #: For a class whose mirror image is another class, that other class.
    mirror_images: dict[str, str] = field(default_factory=dict)
    #: The split that was read, and the kind of each split that the data set has.
    split: str | None = None
    splits: dict[str, str] = field(default_factory=dict)
    #: The data set's annotation, label, names, list and yaml files, and every split's pictures.
    files: list[Path] = field(default_factory=list)
    #: What was left out or put right, as phrases.
    notes: list[str] = field(default_factory=list)

    @property
    def label_order(self) -> list[str]:
        """The classes, in the order of their ids."""
        classes = self.classes or {}
        return sorted(classes, key=classes.__getitem__)

    @cached_property
    def apart(self) -> frozenset[str]:
        """The classes that the set numbers apart though they are spelt alike, such as A and a."""
        return spelt_alike(self.classes or {})

    def summary(self) -> list[str]:
        """A line on what was read, and one on what was left out or put right, if anything was."""
        read = f"Read {counted(len(self.scenes), 'scene')}"
        if self.split:
            read += f" of the split {self.split}"
        if self.classes is None:
            read += ", without annotations."
        else:
            counts = Counter(item.label for scene in self.scenes for item in scene.objects)
            by_class = [f"{label} {number}" for label, number in counts.most_common()]
            if len(by_class) > 100:  # a stray label is among the rarest
                by_class[50:-50] = [f"{len(by_class) - 100} more classes"]
            read += f" with {counted(counts.total(), 'object')}"
            read += f": {', '.join(by_class)}." if counts else "."
        notes = "; ".join(self.notes)
        return [read, f"{notes[0].upper()}{notes[1:]}."] if notes else [read]

    def of_class(self, name: str) -> list[Scene]:
        """Every scene, with only the objects of a class, a group, or a list such as "33-35,38"."""
        return self._selected({key: key for key in self._labels(name)}, self.apart, relabel=False)

    def of_classes(self, names: Sequence[str] | None = None) -> list[Scene]:
        """Every scene, with only the objects of these classes, labelled as `names` spells them.

        The default is every class. Of several names, some may be missing from the annotations.
        """
        names = list(self.classes or {}) if names is None else names
        apart = self.apart | spelt_alike(names)
        spellings = {class_key(name, apart): name for name in names}
        if len(names) == 1:
            spellings = dict.fromkeys(self._labels(names[0]), names[0])
        elif spellings.keys().isdisjoint(class_key(own, apart) for own in self.classes or {}):
            raise InputError(
                f"The annotations have none of the classes {listed(list(names))}; they have: "
                f"{listed(list(self.classes or {}), 100) or 'none'}."
            )
        return self._selected(spellings, apart, relabel=True)

    def _selected(
        self, labels: dict[str, str], apart: frozenset[str], relabel: bool
    ) -> list[Scene]:
        """Every scene, with only the objects whose `class_key` is in `labels`."""
        chosen = Selection(labels, self.mirror_images, self.label_order, apart)
        scenes = []
        for scene in self.scenes:
            kept = [item for item in scene.objects if class_key(item.label, apart) in labels]
            if relabel:
                kept = [item._replace(label=labels[class_key(item.label, apart)]) for item in kept]
            scenes.append(replace(scene, objects=kept, selection=chosen, annotated=scene.objects))
        return scenes

    def class_ids(self, names: Sequence[str]) -> dict[str, int]:
        """`class_id` for each name. Of several, those that the annotations lack are numbered on."""
        if len(names) == 1:
            return {names[0]: self.class_id(names[0])}
        apart = self.apart | spelt_alike(names)
        known = {class_key(label, apart): n for label, n in (self.classes or {}).items()}
        spare = count(max(known.values(), default=0) + 1)
        keys = {name: class_key(name, apart) for name in names}
        return {name: known[key] if key in known else next(spare) for name, key in keys.items()}

    def class_id(self, name: str) -> int:
        """The annotations' own number for a class, or 1 for a group or without annotations."""
        if not self.classes or len(labels := self._labels(name)) != 1:
            return 1
        numbers = (n for label, n in self.classes.items() if class_key(label, self.apart) in labels)
        return next(numbers, 1)

    def _labels(self, name: str) -> set[str]:
        """The `class_key` of each class that a name, a group, an id or a list stands for."""
        key = class_key(name, self.apart)
        classes = self.classes or {}
        by_id = {str(number): class_key(label, self.apart) for label, number in classes.items()}
        if any(key == class_key(label, self.apart) for label in classes):
            return {key}
        if key in self.groups:
            return set(self.groups[key])
        if key in by_id:
            return {by_id[key]}
        parts = name.split(",")
        ends = re.fullmatch(r"(\d{1,4}) (\d{1,4})", key)
        if ends and "-" in name:  # a range, whose hyphen is a space in the key
            parts = [str(number) for number in range(int(ends[1]), int(ends[2]) + 1)]
        if parts and parts != [name]:
            return {label for part in parts for label in self._labels(part)}
        known = listed([*self.groups, *classes], 100) or "none"
        raise InputError(f"The annotations have no class {name!r}; they have: {known}.")


def label_order(scenes: Sequence[Scene]) -> list[str]:
    """That of the set from which `of_classes` took these scenes, if it did."""
    return next((scene.selection.order for scene in scenes if scene.selection), [])


def with_few_negatives(scenes: Sequence[Scene], most: int | None) -> list[Scene]:
    """Every scene with an object, and the first `most` without; all of them if it is None."""
    negatives = count()
    return [scene for scene in scenes if scene.objects or most is None or next(negatives) < most]


def scene_ids(pictures: Sequence[Path], with_folders: bool = False) -> list[str]:
    """A distinct name for each picture: its stem, with folders and ending where they are needed.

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


def unannotated(pictures: Sequence[Path]) -> SceneSet:
    """Pictures as scenes about which nothing is known."""
    ids = scene_ids(pictures, with_folders=True)
    return SceneSet([Scene(*scene) for scene in zip(ids, pictures, strict=True)])
