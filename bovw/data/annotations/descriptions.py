"""What goes with YOLO labels: an Ultralytics yaml, a Darknet .data file, or a list of names."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Any

import yaml

from bovw.data.annotations import formats
from bovw.data.annotations.survey import absolute, described_files, has_role, labels_twin
from bovw.data.annotations.text_files import read_text, reading
from bovw.data.split_names import TEST, split_kinds
from bovw.support.errors import InputError

_MOST_CLASSES = 100_000
_DARKNET_FOLDER = re.compile(r"obj(_.+_data)?")


@dataclass(frozen=True)
class ClassNames:
    """The class that each number in label files stands for, and the file that says so."""

    by_id: dict[int, str] = field(default_factory=dict)
    file: Path | None = field(default=None, compare=False)
    has_keypoints: bool = field(default=False, compare=False)

    @property
    def are_words(self) -> bool:
        """False where only the number of classes is known, or nothing."""
        return any(name != str(number) for number, name in self.by_id.items())


@dataclass(frozen=True)
class Description:
    """A data set's classes, and for each split the folders and lists that it names."""

    file: Path
    names: ClassNames
    splits: dict[str, list[str]]
    #: The folders that its paths may start from, the likeliest first.
    bases: list[Path]

    def locate(self, entry: str) -> Path | None:
        """The folder or list that an entry means, even if it was written on another machine."""
        parts = PureWindowsPath(entry).parts
        # Leading folders may be dropped, but not the one that tells the split.
        telling = [position for position, part in enumerate(parts) if split_kinds([part])]
        last = max(telling, default=len(parts) - 1)
        tails = ["/".join(parts[start:]) for start in range(1, last + 1)]
        whole = entry.replace("\\", "/")
        # Roboflow writes ../train/images for a folder beside the yaml.
        for route in [whole.removeprefix("../"), whole, *tails]:
            for base in self.bases:
                if os.path.exists(path := os.path.normpath(base / os.path.expanduser(route))):
                    return Path(path)
        return None

    @property
    def places(self) -> dict[str, list[Path]]:
        """For each split, those of its folders and lists that exist."""
        return {name: [*filter(None, map(self.locate, own))] for name, own in self.splits.items()}

    def unnamed_test_split(self) -> Path | None:
        """A test folder or list beside those that it names, if it names no test split."""
        kinds = split_kinds(self.splits)
        if not kinds or TEST in kinds.values():
            return None
        named = [absolute(place) for own in self.places.values() for place in own]
        # The split's name comes last in images/val and val.txt, and before that in valid/images.
        homes = [
            p.parent for place in named for p in (place, place.parent) if split_kinds([p.stem])
        ]
        for home in homes:
            lists = sorted(home.glob("*.txt")) if any(map(Path.is_file, named)) else []
            for path in [*lists, *sorted(home.glob("*/")), *sorted(home.glob("images/*/"))]:
                is_named = any(place.is_relative_to(path) for place in named)
                if split_kinds([path.stem]).get(path.stem) == TEST and not is_named:
                    return path
        return None


def read_description(file: Path) -> Description:
    """An Ultralytics yaml or a Darknet .data file."""
    text, folder = read_text(file), file.parent
    with reading(file, "a data set's description, with names or nc"):
        data = _settings(text) if file.suffix.lower() == ".data" else _yaml(text)
        entries = {key: data[key] for key in split_kinds(data) if data[key]}
        splits = {
            key: [value] if isinstance(value, str) else [*map(str, value)]
            for key, value in entries.items()
            if value not in ("null", "~") and not isinstance(value, dict)
        }
        home = os.path.expanduser(data.get("path", "").replace("\\", "/"))
        bases = [folder / home, folder, folder / "datasets" / home]
        if PureWindowsPath(home).name:
            bases += [folder / PureWindowsPath(home).name, Path(home)]
        by_id = _names(data)
    names_file = file
    if isinstance(data.get("names"), str):
        if not (found := Description(file, ClassNames(), {}, bases).locate(data["names"])):
            raise InputError(f"{file}: the names file {data['names']} is missing; add it.")
        names_file, by_id = found, _listed_names(found).by_id
    return Description(file, ClassNames(by_id, names_file, "kpt_shape" in data), splits, bases)


def _yaml(text: str) -> dict[str, Any]:
    try:
        data = yaml.load(text, yaml.BaseLoader)  # all as text, so that a class may be called "no"
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from None
    return {} if "backbone" in data else dict(data.items())  # a network's yaml has `nc` too


def _settings(text: str) -> dict[str, Any]:
    data = dict(re.findall(r"(?m)^\s*(\w+)\s*=[ \t]*(.*?)\s*$", text))
    return {key: value for key, value in data.items() if key != "eval"}


def _names(data: dict[str, Any]) -> dict[int, str]:
    names, number = data.get("names"), int(data.get("nc") or 0)
    if number > _MOST_CLASSES:
        raise ValueError(f"nc is {number}")
    if not names or isinstance(names, str):
        return {n: str(n) for n in range(number)}
    if number and number != len(names):
        raise InputError(f"nc is {number}, but there are {len(names)} names; make them agree.")
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {int(n): name.strip() or str(n) for n, name in pairs}


def _listed_names(file: Path) -> ClassNames:
    lines = read_text(file).strip().splitlines()  # a blank line between names uses up a number
    return ClassNames({n: line.strip() for n, line in enumerate(lines) if line.strip()}, file)


def names_of_labels(labels: Path, given: Path, stated: ClassNames | None) -> ClassNames:
    """The names for a folder of labels: the `stated` ones, or else the nearest that fit them."""
    if not stated:
        return _names_near(labels, given)
    if stated.are_words:
        return stated
    near = _names_near(labels, given)
    if stated.by_id and len(near.by_id) != len(stated.by_id):
        return stated
    return replace(near, has_keypoints=near.has_keypoints or stated.has_keypoints)


def _names_near(labels: Path, given: Path) -> ClassNames:
    """The nearest names at or above a folder of labels, within the data set that was `given`."""
    labels, given = absolute(labels), absolute(given)
    twin = labels_twin(given)
    top = Path(os.path.commonpath([given, twin])) if twin else given
    while has_role(top.name) or split_kinds([top.name]) or _DARKNET_FOLDER.fullmatch(top.name):
        top = top.parent
    numbers_only = []
    for folder in (labels, *labels.parents):
        if not folder.is_relative_to(top) and folder not in top.parents[:2]:
            break
        found = _names_in(folder) if folder.is_relative_to(top) else _names_for(given, folder)
        worded = [names for names in found if names.are_words]
        if other := next((names for names in worded if names != worded[0]), None):
            raise InputError(
                f"{worded[0].file} and {other.file} name the classes differently; give the yaml "
                "that is meant, or remove one of the two."
            )
        if worded:
            return worded[0]
        numbers_only += [names for names in found if names.by_id]
    return numbers_only[0] if numbers_only else ClassNames()


def _names_in(folder: Path) -> list[ClassNames]:
    files = described_files(folder, nested=False)
    described = [read_description(f).names for f in files if files[f] == formats.DESCRIPTION]
    return described + [_listed_names(file) for file in files if files[file] == formats.NAMES]


def _names_for(given: Path, folder: Path) -> list[ClassNames]:
    """Outside the data set's own folder, only a yaml that points into it counts."""
    found = []
    for file in sorted(folder.glob("[!.]*.y*ml")):
        with suppress(InputError):
            description = read_description(file)
            places = [absolute(p) for own in description.places.values() for p in own]
            if any(place.is_relative_to(given) or given.is_relative_to(place) for place in places):
                found.append(description.names)
    return found
