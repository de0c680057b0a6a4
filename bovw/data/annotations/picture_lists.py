"""Text files that list a split's pictures: VOC's image sets, and YOLO's train.txt."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from bovw.data.annotations.paths import root_of_list
from bovw.data.annotations.picture_finder import PictureFinder
from bovw.data.annotations.splits import only_one
from bovw.data.annotations.text_files import read_lines
from bovw.data.lists import grouped, preferring
from bovw.data.split_names import split_kind, split_kinds
from bovw.support.errors import InputError

#: Ends each line of a VOC class's own list, and says whether the picture shows that class.
_PRESENCE = re.compile(r"\s+(-1|0|1)$")
#: Follows the picture in PaddleDetection's lists.
_XML_PATH = re.compile(r"\s+\S+\.xml$")
#: VOC's folders of lists for tasks other than detection.
_OTHER_TASKS = ("layout", "segmentation", "action")


class PictureList(NamedTuple):
    """The pictures that a list names, and an error message for each line that names none."""

    pictures: list[Path]
    faults: list[str]


def split_lists(texts: Iterable[Path]) -> dict[Path, str]:
    """The text files, among these, that list a split's pictures, each with the split's kind."""
    by_folder = {}
    for folder, files in grouped(texts, lambda file: file.parent).items():
        if folder.name.lower() not in _OTHER_TASKS:
            lists = _split_lists_among(files)
            if lists:
                by_folder[folder] = lists
    if not by_folder:
        return {}
    # Converters leave copies of the image sets beside ImageSets.
    folders = preferring(list(by_folder), _is_in_image_sets)
    first_lists = [next(iter(by_folder[folder])) for folder in folders]
    only_one([root_of_list(file) for file in first_lists], "data sets")
    return by_folder[folders[0]]


def _split_lists_among(siblings: list[Path]) -> dict[Path, str]:
    files = {file.stem: file for file in siblings}
    kinds = split_kinds(files)
    names = preferring(list(kinds), split_kind)  # car_test beside test is only the list of a class
    return {files[name]: kinds[name] for name in names if not _is_list_of_a_class(files[name])}


def _is_in_image_sets(folder: Path) -> bool:
    return "imagesets" in map(str.lower, folder.parts[-2:])


def _is_list_of_a_class(file: Path) -> bool:
    return all(_PRESENCE.search(line) for _, line in read_lines(file))


def read_list(
    file: Path, root: Path, pictures: Iterable[Path], bases: Sequence[Path] = ()
) -> PictureList:
    """Read a list. Its paths start from one of `bases`, or mean one of `pictures` below `root`."""
    places = {}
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
