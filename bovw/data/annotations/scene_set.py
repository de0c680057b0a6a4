"""A data set's scenes with its classes, and selecting the classes that a detector is to find.

A *scene* is a picture with its objects. Class names are compared by their *keys*, which ignore
spelling: "Stop_sign" and "stop sign" have the same key (see `ClassKeys` in `data/names.py`).
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from bovw.data.annotations.scenes import Scene, Selection, scene_ids
from bovw.data.names import ClassKeys, ambiguous_names
from bovw.support.errors import InputError
from bovw.support.text import counted, listed

#: The most classes that a message names.
_MOST_NAMED = 100


@dataclass(frozen=True)
class SceneSet:
    """The scenes of a data set, or of one of its splits."""

    scenes: list[Scene]
    #: The id of each class, by its name. It is None without annotations.
    classes: dict[str, int] | None = None
    #: Names that stand for several classes, as "danger" does among traffic signs.
    groups: dict[str, list[str]] = field(default_factory=dict)
    #: For a class whose mirror image is another class, that other class.
    mirror_images: dict[str, str] = field(default_factory=dict)
    #: The name of the split that was read, if the data set has splits.
    split: str | None = None
    #: The kind of each split that the data set has, by its name.
    splits: dict[str, str] = field(default_factory=dict)
    #: The data set's annotation, label, names, list and yaml files, and every split's pictures.
    files: list[Path] = field(default_factory=list)
    #: What was left out or put right, as phrases.
    notes: list[str] = field(default_factory=list)

    @property
    def label_order(self) -> list[str]:
        """The names of the classes, in the order of their ids."""
        return sorted(self._ids, key=lambda name: self._ids[name])

    def summary(self) -> list[str]:
        """A line on what was read, and one on what was left out or put right, if anything was."""
        read = f"Read {counted(len(self.scenes), 'scene')}"
        if self.split:
            read += f" of the split {self.split}"
        if self.classes is None:
            read += ", without annotations."
        else:
            read += f" with {_objects_in_words(self.scenes)}."
        notes = "; ".join(self.notes)
        return [read, f"{notes[0].upper()}{notes[1:]}."] if notes else [read]

    def of_class(self, name: str) -> list[Scene]:
        """Every scene, with only the objects of a class, a group, or a list such as "33-35,38"."""
        labels = {key: key for key in self._keys_meant_by(name)}
        return self._selected(labels, self._class_keys(), relabel=False)

    def of_classes(self, names: Sequence[str] | None = None) -> list[Scene]:
        """Every scene, with only the objects of these classes, labelled as `names` spells them.

        The default is every class. Given several names, the annotations need have only one.
        """
        names = list(self._ids) if names is None else names
        keys = self._class_keys(names)
        if len(names) == 1:  # it may stand for a group, whose classes all get that name
            labels = dict.fromkeys(self._keys_meant_by(names[0]), names[0])
            return self._selected(labels, keys, relabel=True)
        labels = {keys.of(name): name for name in names}
        if labels.keys().isdisjoint(map(keys.of, self._ids)):
            raise InputError(
                f"The annotations have none of the classes {listed(list(names))}; they have: "
                f"{listed(list(self._ids), _MOST_NAMED) or 'none'}."
            )
        return self._selected(labels, keys, relabel=True)

    def class_id(self, name: str) -> int:
        """The annotations' own number for a class, or 1 for a group or without annotations."""
        if not self.classes:
            return 1
        keys = self._class_keys()
        meant = self._keys_meant_by(name)
        for label, number in self.classes.items():
            if meant == {keys.of(label)}:
                return number
        return 1

    def class_ids(self, names: Sequence[str]) -> dict[str, int]:
        """The number of each class. Among several, one that the annotations lack gets a new one."""
        if len(names) == 1:
            return {names[0]: self.class_id(names[0])}
        keys = self._class_keys(names)
        known = {keys.of(label): number for label, number in self._ids.items()}
        new_numbers = count(max(known.values(), default=0) + 1)
        ids = {}
        for name in dict.fromkeys(names):
            key = keys.of(name)
            ids[name] = known[key] if key in known else next(new_numbers)
        return ids

    @property
    def _ids(self) -> dict[str, int]:
        return self.classes or {}

    def _class_keys(self, names: Sequence[str] = ()) -> ClassKeys:
        """Keys that tell the set's own classes apart, and some distinct `names` too."""
        return ClassKeys(exact=ambiguous_names(self._ids) | ambiguous_names(names))

    def _selected(self, labels: dict[str, str], keys: ClassKeys, relabel: bool) -> list[Scene]:
        """Every scene, with only the objects whose class has its key in `labels`.

        `labels` maps each key to a name. With `relabel`, the objects are renamed to those names.
        """
        selection = Selection(labels, self.mirror_images, self.label_order, keys)
        scenes = []
        for scene in self.scenes:
            kept = [item for item in scene.objects if keys.of(item.label) in labels]
            if relabel:
                kept = [item._replace(label=labels[keys.of(item.label)]) for item in kept]
            scenes.append(
                replace(scene, objects=kept, selection=selection, annotated=scene.objects)
            )
        return scenes

    def _keys_meant_by(self, name: str) -> set[str]:
        """The key of each class that a name, a group, an id, a range or a list stands for."""
        keys = self._class_keys()
        key = keys.of(name)
        by_id = {str(number): keys.of(label) for label, number in self._ids.items()}
        if key in map(keys.of, self._ids):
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
            return {key for part in parts for key in self._keys_meant_by(part)}
        known = listed([*self.groups, *self._ids], _MOST_NAMED) or "none"
        raise InputError(f"The annotations have no class {name!r}; they have: {known}.")


def _objects_in_words(scenes: list[Scene]) -> str:
    """A count of some scenes' objects, such as "3 objects: cat 2, dog 1"."""
    counts = Counter(item.label for scene in scenes for item in scene.objects)
    total = counted(counts.total(), "object")
    by_class = [f"{label} {number}" for label, number in counts.most_common()]
    if len(by_class) > _MOST_NAMED:  # the middle is left out, as a stray label is among the rarest
        half = _MOST_NAMED // 2
        by_class[half:-half] = [f"{len(by_class) - _MOST_NAMED} more classes"]
    return f"{total}: {', '.join(by_class)}" if by_class else total


def unannotated(pictures: Sequence[Path]) -> SceneSet:
    """Some pictures as scenes about which nothing is known."""
    ids = scene_ids(pictures, with_folders=True)
    return SceneSet([Scene(own, path) for own, path in zip(ids, pictures, strict=True)])
