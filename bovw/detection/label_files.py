"""Writing detections as YOLO label files, which labelling tools open for correction."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bovw.data.annotations import Scene, scene_ids
from bovw.data.decode import read_size
from bovw.data.names import class_key
from bovw.detection.boxes import Detections, centres, sides
from bovw.support.errors import InputError
from bovw.support.files import write_all_or_none
from bovw.support.text import printable

CLASS_LIST = "classes.txt"


def label_paths(folder: Path, scenes: Sequence[Scene]) -> dict[Path, Path]:
    """Name each picture's label file. It must be new, or it may hold somebody's corrections."""
    names = scene_ids([scene.path for scene in scenes], with_folders=True)
    owners = {folder / CLASS_LIST: Path("the list of classes")}
    places = {}
    for scene, name in zip(scenes, names, strict=True):
        place = (folder / name).with_name(f"{scene.path.stem}.txt")
        if owners.setdefault(place, scene.path) != scene.path:
            raise InputError(f"{scene.path} and {owners[place]} would share {place}; rename one.")
        places[scene.path] = place
    for place in owners:
        if os.path.lexists(place):
            raise InputError(
                f"{place} exists, and may hold corrections; give --labels another folder."
            )
    return places


def write_labels(
    folder: Path,
    places: dict[Path, Path],
    scenes: Sequence[Scene],
    found: Sequence[Detections],
    order: Sequence[str],
) -> None:
    """Write a line of class, centre and size for each box. Without any, the file is empty.

    Classes keep their numbers in `order`, so that the files can join the data set that has it.
    """
    if not found:
        return
    listing, numbers = _numbered(found[0].names, order)
    texts = {}
    for scene, own in zip(scenes, found, strict=True):
        shares = np.hstack([centres(own.boxes), sides(own.boxes)])
        shares = shares / np.tile(read_size(scene.path), 2)
        lines = (
            f"{numbers[index]} {x:.6f} {y:.6f} {width:.6f} {height:.6f}\n"
            for index, (x, y, width, height) in zip(own.classes, shares, strict=True)
        )
        texts[places[scene.path]] = "".join(lines)
    texts[folder / CLASS_LIST] = "".join(f"{printable(name)}\n" for name in listing)
    write_all_or_none(texts)  # half of them would stand in the way of the next try


def _numbered(names: Sequence[str], order: Sequence[str]) -> tuple[list[str], list[int]]:
    """Add to `order` the names that it lacks. Returns that list, and each name's place in it.

    Another spelling stands for a name only where neither side has two that are alike.

    >>> _numbered(["stop sign", "A", "a"], ["a", "Stop_sign"])
    (['a', 'Stop_sign', 'A'], [1, 2, 0])
    """
    listing = list(order)
    numbers = []
    for name in names:
        theirs = [other for other in order if class_key(other) == class_key(name)]
        ours = [other for other in names if class_key(other) == class_key(name)]
        spelling = theirs[0] if len(theirs) == len(ours) == 1 else name
        if spelling not in listing:
            listing.append(spelling)
        numbers.append(listing.index(spelling))
    return listing, numbers
