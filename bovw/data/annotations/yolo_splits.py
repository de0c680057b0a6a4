"""Finding the pictures and label files of the splits that a YOLO configuration names.

A configuration (see `yolo_config.py`) gives each split some *entries*, each a folder such as
images/train or a list of pictures such as train.txt.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from bovw.data.annotations import formats, yolo
from bovw.data.annotations.file_per_picture import split_of_pictures
from bovw.data.annotations.pairing import pair
from bovw.data.annotations.paths import absolute, in_picture_folder, labels_folder
from bovw.data.annotations.picture_lists import read_list
from bovw.data.annotations.splits import DatasetSplits
from bovw.data.annotations.survey import Survey, annotation_files
from bovw.data.annotations.yolo_config import YoloConfig
from bovw.data.folders import find_pictures
from bovw.data.split_names import TEST, kind_of_split, split_kinds


@dataclass
class _SplitContents:
    """What a configuration's entries for one split lead to."""

    pictures: list[Path] = field(default_factory=list)
    #: The folders whose every file belongs to the split, such as images/train and labels/train.
    folders: list[Path] = field(default_factory=list)
    lists: list[Path] = field(default_factory=list)
    #: An error message for each entry or listed picture that is missing.
    faults: list[str] = field(default_factory=list)


def splits_in_config(
    config: YoloConfig, labels_elsewhere: dict[Path, Path] | None = None
) -> DatasetSplits:
    """The splits that a yaml or a .data file names, and a test split that lies beside them.

    `labels_elsewhere` maps pictures to label files that a wider search found. It is used for a
    split that has no labels beside its pictures or in labels/.
    """
    entries = dict(config.splits)
    if unnamed := _unnamed_test_split(config):
        entries[TEST] = [str(unnamed)]
    read = partial(yolo.read_files, given=config.file.parent, stated=config.names)
    files = [config.file]
    if config.names.file:
        files.append(config.names.file)

    splits = {}
    for name, own_entries in entries.items():
        contents = _follow(config, own_entries)
        texts = _label_files(contents)
        pairing = pair(contents.pictures, list(texts))
        if labels_elsewhere and not pairing.files:
            pairing = replace(pairing, files=labels_elsewhere)
        faults = list(contents.faults)
        for file in pairing.faults:
            # A label file without a picture is an error only in the split's own folders. A list
            # may share its folders with other splits.
            if texts[file] == formats.YOLO and any(map(file.is_relative_to, contents.folders)):
                faults.append(pairing.error_for(file))
        splits[name] = split_of_pictures(contents.pictures, pairing, faults, read)
        files += contents.lists + contents.pictures
        files += Survey(config.file.parent, contents.pictures, texts).dataset_files
    return DatasetSplits(splits, split_kinds(splits), files=files)


def _follow(config: YoloConfig, entries: list[str]) -> _SplitContents:
    """Collect the pictures of some entries, each of which is a folder or a list."""
    contents = _SplitContents()
    for entry in entries:
        path = config.locate(entry)
        if not path:
            contents.faults.append(f"{config.file}: {entry} is missing; correct the path.")
        elif path.is_dir():
            contents.pictures += in_picture_folder(list(find_pictures(path)), path)
            contents.folders += _with_labels_folder(path)
        else:
            root = next(base for base in [*config.bases, path.parent] if base.is_dir())
            listed = read_list(path, root, _pictures_on_demand(root), [path.parent, *config.bases])
            contents.pictures += listed.pictures
            contents.faults += listed.faults
            contents.lists.append(path)
    return contents


def _pictures_on_demand(root: Path) -> Iterator[Path]:
    """The pictures below `root`, as a generator, so that nothing is searched unless it is used."""
    yield from find_pictures(root)


def _with_labels_folder(folder: Path) -> list[Path]:
    """The folders in which the labels of a folder's pictures may lie."""
    labels = labels_folder(folder)
    return [absolute(folder), labels] if labels else [absolute(folder)]


def _label_files(contents: _SplitContents) -> dict[Path, str]:
    """The format of each text file in a split's folders, or where its pictures' labels belong."""
    files: dict[Path, str] = {}
    for folder in contents.folders:
        files |= annotation_files(folder, ".txt")
    near_pictures: set[Path] = set()
    for folder in {picture.parent for picture in contents.pictures}:
        near_pictures.update(_with_labels_folder(folder))
    for folder in sorted(near_pictures):
        if not any(map(folder.is_relative_to, contents.folders)):
            files |= annotation_files(folder, ".txt", nested=False)
    return {file: format for file, format in files.items() if format != formats.NAMES}


def _unnamed_test_split(config: YoloConfig) -> Path | None:
    """A test folder or list beside the splits of a configuration that names no test split."""
    kinds = split_kinds(config.splits)
    if not kinds or TEST in kinds.values():
        return None
    named = config.existing_paths
    # The split's name comes last in images/val and val.txt, and before that in valid/images.
    parents = []
    for path in named:
        parents += [own.parent for own in (path, path.parent) if kind_of_split(own.stem)]
    uses_lists = any(path.is_file() for path in named)
    for parent in parents:
        lists = sorted(parent.glob("*.txt")) if uses_lists else []
        for candidate in [*lists, *sorted(parent.glob("*/")), *sorted(parent.glob("images/*/"))]:
            is_named = any(path.is_relative_to(candidate) for path in named)
            if kind_of_split(candidate.stem) == TEST and not is_named:
                return candidate
    return None
