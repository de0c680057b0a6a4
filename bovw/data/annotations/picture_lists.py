"""Text files that list a split's pictures: VOC's image sets, and YOLO's train.txt."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from bovw.data.annotations.picture_index import PictureIndex
from bovw.data.annotations.splits import only_one
from bovw.data.annotations.survey import grouped, home_of
from bovw.data.annotations.text_files import read_lines
from bovw.data.split_names import split_kinds
from bovw.support.errors import InputError

#: Ends each line of a VOC class's own list.
_PRESENCE = re.compile(r"\s+(-1|0|1)$")
#: Follows the picture in PaddleDetection's lists.
_XML_PATH = re.compile(r"\s+\S+\.xml$")
_OTHER_TASKS = ("layout", "segmentation", "action")


def split_lists(texts: Iterable[Path]) -> dict[Path, str]:
    """Of some text files, those that are named as splits, each with its kind."""
    found = {}
    for folder, own in grouped(texts, lambda file: file.parent).items():
        files = {file.stem: file for file in own if folder.name.lower() not in _OTHER_TASKS}
        kinds = split_kinds(files)
        # "car_test" beside "test" is one class's view of that split.
        plain = {name: kind for name, kind in kinds.items() if split_kinds([name])}
        lists = {files[name]: kind for name, kind in (plain or kinds).items()}
        if lists := {file: kind for file, kind in lists.items() if _is_split(file)}:
            found[folder] = lists
    # Converters leave copies of the image sets beside ImageSets.
    folders = [f for f in found if "imagesets" in map(str.lower, f.parts[-2:])] or [*found]
    if len(folders) > 1:
        only_one([home_of(next(iter(found[folder]))) for folder in folders], "data sets")
    return found[folders[0]] if folders else {}


def _is_split(file: Path) -> bool:
    return not all(_PRESENCE.search(line) for _, line in read_lines(file))


def read_list(
    file: Path, root: Path, pictures: Iterable[Path], bases: Sequence[Path] = ()
) -> tuple[list[Path], list[str]]:
    """The listed pictures, among `pictures` below `root` if they have moved, and the faults."""
    lines = {
        _XML_PATH.sub("", _PRESENCE.sub("", line)).strip('"'): place
        for place, line in read_lines(file)
        if not line.startswith("#")
    }
    index = PictureIndex(root, pictures, lines)
    found, faults = [], []
    for name, place in lines.items():
        try:
            found.append(index.find(name, bases))
        except InputError as error:
            faults.append(f"{place}: {error}")
    return list(dict.fromkeys(found)), faults
