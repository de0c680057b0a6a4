"""Text files that list a split's pictures: VOC's image sets, and YOLO's train.txt.

Such a list names one picture a line. VOC keeps its lists in ImageSets/Main: one for each split,
such as test.txt, and one for each class in each split, such as car_test.txt. Only the first sort
defines a split.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from bovw.data.annotations.paths import root_of_list
from bovw.data.annotations.picture_finder import PictureFinder
from bovw.data.annotations.splits import check_at_most_one
from bovw.data.annotations.text_files import read_lines
from bovw.data.lists import grouped, preferring
from bovw.data.split_names import kind_of_split, split_kinds
from bovw.support.errors import InputError

#: A line of car_test.txt, such as "000012 -1", ends in a number that says if there is a car.
_PRESENCE = re.compile(r"\s+(-1|0|1)$")
#: PaddleDetection's lists name the annotation file too: "images/1.jpg annotations/1.xml".
_XML_PATH = re.compile(r"\s+\S+\.xml$")
#: VOC's folders of lists for tasks other than detection.
_OTHER_TASKS = ("layout", "segmentation", "action")


class PictureList(NamedTuple):
    """The pictures that a list names, and an error message for each line that names none."""

    pictures: list[Path]
    faults: list[str]


def split_lists(texts: Iterable[Path]) -> dict[Path, str]:
    """Find the lists of splits among some text files, each with its kind: train, val or test."""
    by_folder = {}
    for folder, files in grouped(texts, lambda file: file.parent).items():
        if folder.name.lower() not in _OTHER_TASKS:
            lists = _split_lists_among(files)
            if lists:
                by_folder[folder] = lists
    if not by_folder:
        return {}
    # Conversion tools leave copies of the lists elsewhere, so the lists in ImageSets come first.
    folders = preferring(list(by_folder), _is_in_image_sets)
    first_lists = [next(iter(by_folder[folder])) for folder in folders]
    # Lists in several folders are taken for several data sets, of which the user must choose one.
    check_at_most_one([root_of_list(file) for file in first_lists], "data sets")
    return by_folder[folders[0]]


def _split_lists_among(siblings: list[Path]) -> dict[Path, str]:
    files = {file.stem: file for file in siblings}
    kinds = split_kinds(files)
    # If there are plain names such as test, drop longer ones such as car_test, which list a class.
    names = preferring(list(kinds), kind_of_split)
    return {files[name]: kinds[name] for name in names if not _is_list_of_a_class(files[name])}


def _is_in_image_sets(folder: Path) -> bool:
    return "imagesets" in map(str.lower, folder.parts[-2:])


def _is_list_of_a_class(file: Path) -> bool:
    return all(_PRESENCE.search(line) for _, line in read_lines(file))


def read_list(
    file: Path, root: Path, pictures: Iterable[Path], bases: Sequence[Path] = ()
) -> PictureList:
    """Find the picture that each line of a list names.

    A line is first tried as a path relative to each folder in `bases`. If there is no such file,
    it is matched by name with `pictures`, which lie below the folder `root`.
    """
    places = {}  # where each name stands, such as "train.txt, line 3", for error messages
    for place, line in read_lines(file):
        if not line.startswith("#"):
            name = _XML_PATH.sub("", _PRESENCE.sub("", line)).strip('"')
            places[name] = place
    finder = PictureFinder(root, pictures, names=places)
    found = []
    faults = []
    for name, place in places.items():
        try:
            found.append(finder.find(name, bases))
        except InputError as error:
            faults.append(f"{place}: {error}")
    return PictureList(list(dict.fromkeys(found)), faults)
