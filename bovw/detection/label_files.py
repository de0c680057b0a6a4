"""Writing detections as YOLO label files, which labelling tools open for correction.

Each picture gets a text file with a line for each box, such as `2 0.5 0.5 0.1 0.3`. That is the
class's number, then the box's centre x, centre y, width and height as shares of the picture's width
and height. `classes.txt` lists the classes' names in the order of their numbers.
"""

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
    """Map each picture's path to the path of its label file.

    A label file that exists already is refused, since it may hold somebody's corrections.
    """
    names = scene_ids([scene.path for scene in scenes], with_folders=True)
    # What each file will be written for, so that a clash can name both sides.
    owners = {folder / CLASS_LIST: Path("the list of classes")}
    places = {}
    for scene, name in zip(scenes, names, strict=True):
        place = (folder / name).with_name(f"{scene.path.stem}.txt")
        owner = owners.setdefault(place, scene.path)
        if owner != scene.path:
            raise InputError(f"{scene.path} and {owner} would share {place}; rename one.")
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
    """Write the list of classes and each scene's label file, which is empty if it has no boxes.

    `places` comes from `label_paths`. `order` lists the classes of an existing data set, whose
    numbers are their positions in that list. The same numbers are used here, so that the new files
    can be added to that data set.
    """
    if not found:
        return
    class_list, numbers = _numbered(found[0].names, order)
    texts = {}
    for scene, detections in zip(scenes, found, strict=True):
        pixels = np.hstack([centres(detections.boxes), sides(detections.boxes)])
        shares = pixels / np.tile(read_size(scene.path), 2)  # by width, height, width, height
        lines = (
            f"{numbers[index]} {x:.6f} {y:.6f} {width:.6f} {height:.6f}\n"
            for index, (x, y, width, height) in zip(detections.classes, shares, strict=True)
        )
        texts[places[scene.path]] = "".join(lines)
    texts[folder / CLASS_LIST] = "".join(f"{printable(name)}\n" for name in class_list)
    # Files left by a failed run would make `label_paths` refuse the next run.
    write_all_or_none(texts)


def _numbered(names: Sequence[str], order: Sequence[str]) -> tuple[list[str], list[int]]:
    """Number the detector's classes, `names`, as the data set's list `order` numbers them.

    Returns `order` with any new classes added at its end, and the number of each of `names`.

    Spelling is ignored, so below "stop sign" gets the number of "Stop_sign". But where either list
    has two names that differ only in spelling, as "A" and "a" do, those must match exactly.

    >>> _numbered(["stop sign", "A", "a"], ["a", "Stop_sign"])
    (['a', 'Stop_sign', 'A'], [1, 2, 0])
    """
    class_list = list(order)
    numbers = []
    for name in names:
        alike_in_order = [other for other in order if class_key(other) == class_key(name)]
        alike_in_names = [other for other in names if class_key(other) == class_key(name)]
        is_unambiguous = len(alike_in_order) == 1 and len(alike_in_names) == 1
        spelling = alike_in_order[0] if is_unambiguous else name
        if spelling not in class_list:
            class_list.append(spelling)
        numbers.append(class_list.index(spelling))
    return class_list, numbers
