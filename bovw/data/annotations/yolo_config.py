"""Reading a YOLO configuration: an Ultralytics yaml, or a Darknet .data file.

It names a data set's classes, and for each split some *entries*: folders, or lists of pictures.

    path: pets              the folder that the entries start from
    train: images/train     an entry that is a folder
    val: val.txt            an entry that is a list
    nc: 2                   the number of classes
    names: [cat, dog]
"""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

import yaml

from bovw.data.annotations import formats
from bovw.data.annotations.paths import absolute
from bovw.data.annotations.survey import Survey
from bovw.data.annotations.text_files import read_text, reading
from bovw.data.split_names import kind_of_split, split_kinds
from bovw.support.errors import InputError

#: A larger `nc` is a mistake, which would fill the memory with names.
_MOST_CLASSES = 100_000


@dataclass(frozen=True)
class ClassNames:
    """The class that each number in label files stands for, and the file that says so."""

    by_id: dict[int, str] = field(default_factory=dict)
    file: Path | None = field(default=None, compare=False)
    #: Whether the lines of the label files go on with keypoints after the box.
    has_keypoints: bool = field(default=False, compare=False)

    @property
    def are_words(self) -> bool:
        """Whether the classes have real names, and not only their numbers."""
        return any(name != str(number) for number, name in self.by_id.items())


@dataclass(frozen=True)
class YoloConfig:
    """A data set's classes, and the entries of each split."""

    file: Path
    names: ClassNames
    splits: dict[str, list[str]]
    #: The folders that its paths may start from, the likeliest first.
    bases: list[Path]

    def locate(self, entry: str) -> Path | None:
        """The folder or list that an entry means, or None if it is missing."""
        return _locate(entry, self.bases)

    @property
    def paths(self) -> dict[str, list[Path]]:
        """For each split, those of its folders and lists that exist."""
        paths = {}
        for name, entries in self.splits.items():
            paths[name] = [path for path in map(self.locate, entries) if path]
        return paths

    @property
    def existing_paths(self) -> list[Path]:
        """The absolute paths of all the splits' folders and lists that exist."""
        return [absolute(path) for own in self.paths.values() for path in own]


def _locate(entry: str, bases: list[Path]) -> Path | None:
    """Find a path from one of `bases`, even if it was written on another machine."""
    whole = entry.replace("\\", "/")
    # Roboflow writes ../train/images for a folder beside the yaml.
    attempts = [whole.removeprefix("../"), whole]
    # For /home/me/train/images, me/train/images and train/images are tried too. The split's own
    # folder is never dropped, since images alone could hold another split's pictures.
    parts = PureWindowsPath(entry).parts
    split_positions = [position for position, part in enumerate(parts) if kind_of_split(part)]
    most_dropped = max(split_positions, default=len(parts) - 1)
    attempts += ["/".join(parts[dropped:]) for dropped in range(1, most_dropped + 1)]
    for attempt in attempts:
        for base in bases:
            path = os.path.normpath(base / os.path.expanduser(attempt))
            if os.path.exists(path):
                return Path(path)
    return None


def main_configs(found: Survey) -> list[YoloConfig]:
    """The configurations nearest the top of a folder, ignoring duplicates and any without data."""
    distinct = []
    seen = []
    for file in found.files_in(formats.YOLO_CONFIG):
        config = read_config(file)
        paths = config.paths
        contents = list(paths.items()), list(config.names.by_id.items())
        if any(paths.values()) and contents not in seen:
            seen.append(contents)
            distinct.append(config)
    depth = min((len(config.file.parts) for config in distinct), default=0)
    return [config for config in distinct if len(config.file.parts) == depth]


def read_config(file: Path) -> YoloConfig:
    """Read an Ultralytics yaml or a Darknet .data file."""
    text = read_text(file)
    with reading(file, "a data set's description, with names or nc"):
        data = _parse_darknet(text) if file.suffix.lower() == ".data" else _parse_yaml(text)
        splits = _entries_by_split(data)
        bases = _bases(file.parent, data.get("path", ""))
        by_id = _names(data)
    names_file = file
    if isinstance(data.get("names"), str):  # the path of a list of names
        found = _locate(data["names"], bases)
        if not found:
            raise InputError(f"{file}: the names file {data['names']} is missing; add it.")
        names_file = found
        by_id = read_names(found).by_id
    names = ClassNames(by_id, names_file, has_keypoints="kpt_shape" in data)
    return YoloConfig(file, names, splits, bases)


def read_names(file: Path) -> ClassNames:
    """Read a list of class names, one a line, such as classes.txt."""
    lines = read_text(file).strip().splitlines()  # a blank line between names uses up a number
    by_id = {number: line.strip() for number, line in enumerate(lines) if line.strip()}
    return ClassNames(by_id, file)


def _parse_yaml(text: str) -> dict[str, Any]:
    try:
        data = yaml.load(text, yaml.BaseLoader)  # all as text, so that a class may be called "no"
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from None
    return {} if "backbone" in data else dict(data.items())  # a network's yaml has `nc` too


def _parse_darknet(text: str) -> dict[str, Any]:
    data = dict(re.findall(r"(?m)^\s*(\w+)\s*=[ \t]*(.*?)\s*$", text))
    data.pop("eval", None)  # it names a metric, and no split
    return data


def _entries_by_split(data: dict[str, Any]) -> dict[str, list[str]]:
    splits = {}
    for name in split_kinds(data):
        value = data[name]
        if not value or value in ("null", "~") or isinstance(value, dict):
            continue
        splits[name] = [value] if isinstance(value, str) else list(map(str, value))
    return splits


def _bases(folder: Path, stated_root: str) -> list[Path]:
    """The folders that entries may start from, given the file's own folder and its `path`."""
    root = os.path.expanduser(stated_root.replace("\\", "/"))
    bases = [folder / root, folder, folder / "datasets" / root]
    if last_name := PureWindowsPath(root).name:
        bases += [folder / last_name, Path(root)]
    return bases


def _names(data: dict[str, Any]) -> dict[int, str]:
    """The class names by number. With only their count, `nc`, the numbers are the names."""
    names = data.get("names")
    count = int(data.get("nc") or 0)
    if count > _MOST_CLASSES:
        raise ValueError(f"nc is {count}")
    if not names or isinstance(names, str):
        return {number: str(number) for number in range(count)}
    if count and count != len(names):
        raise InputError(f"nc is {count}, but there are {len(names)} names; make them agree.")
    numbered = names.items() if isinstance(names, dict) else enumerate(names)
    return {int(number): name.strip() or str(number) for number, name in numbered}
