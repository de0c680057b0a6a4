"""Recognising the format of a data set, and passing it to the module that finds its splits.

    COCO, GTSDB                 one annotation file a split       file_per_split.py
    VOC, YOLO                   one annotation file a picture     file_per_picture.py
    YOLO with a yaml or .data   the splits are named there        yolo_splits.py

These are the common formats for boxes around objects. A yaml or .data file is called a
*configuration*. docs/annotations.md has the layouts that are read.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

from bovw.data.annotations import coco, file_per_picture, file_per_split, formats, gtsdb, voc, yolo
from bovw.data.annotations.formats import COCO, COCO_PICTURES, GTSDB, TEXT, VOC, YOLO
from bovw.data.annotations.pairing import Pairing, pair
from bovw.data.annotations.paths import absolute, dataset_root, is_generic_folder, root_of_list
from bovw.data.annotations.picture_lists import read_list
from bovw.data.annotations.splits import DatasetSplits, LazySplit, check_at_most_one
from bovw.data.annotations.survey import Survey, annotation_files, file_about_pictures, survey
from bovw.data.annotations.yolo_config import ClassNames, YoloConfig, main_configs, read_config
from bovw.data.annotations.yolo_splits import splits_in_config
from bovw.support.errors import InputError


def splits_at(path: Path) -> DatasetSplits:
    """The splits of the data set that a folder holds, or that a file describes."""
    return _of_folder(path) if path.is_dir() else _of_file(path)


def _of_folder(folder: Path, names: ClassNames | None = None) -> DatasetSplits:
    """The data set in a folder, at whatever depth. `names` are from a yaml that was given."""
    found = survey(folder)
    yolo_labels = pair(found.pictures, found.files_in(YOLO, TEXT))
    format = _main_format(found, yolo_labels)
    configs = main_configs(found) if format in (YOLO, None) and not names else []
    if configs:
        check_at_most_one([config.file for config in configs], "descriptions of data sets")
        format = YOLO  # even if no label files were found
        splits = splits_in_config(configs[0], yolo_labels.files)
    elif format is None:
        return _without_annotations(found)
    elif format == COCO:
        files = coco.main_files(found.files_in(COCO, COCO_PICTURES))
        splits = file_per_split.dataset_splits(found, files, partial(coco.read_json, top=folder))
    elif format == GTSDB:
        splits = file_per_split.dataset_splits(
            found, found.files_in(GTSDB), gtsdb.read_ground_truth
        )
    elif not found.pictures:
        above = min(dataset_root(folder), absolute(folder).parent)
        raise InputError(
            f"{folder} has {format} annotations but no pictures; give the folder that holds "
            f"both, such as {above}, or export the set with its pictures."
        )
    elif format == VOC:
        splits = file_per_picture.dataset_splits(found, _voc_pairing(found), voc.read_files)
    else:
        # Other text without a picture, such as a README, is no fault.
        faults = {
            file: fault for file, fault in yolo_labels.faults.items() if found.formats[file] == YOLO
        }
        read = partial(yolo.read_files, given=folder, stated=names)
        splits = file_per_picture.dataset_splits(found, Pairing(yolo_labels.files, faults), read)
    notes = splits.notes + _notes_on_other_formats(found, format)
    return replace(splits, files=found.dataset_files + splits.files, notes=notes)


def _voc_pairing(found: Survey) -> Pairing:
    return pair(found.pictures, found.files_in(VOC), voc.picture_name)


def _main_format(found: Survey, yolo_labels: Pairing) -> str | None:
    """The format to read. A folder that was converted may hold several."""
    n_voc = len(found.files_in(VOC))
    n_yolo = len(yolo_labels.files) if found.files_in(YOLO) else 0
    if found.files_in(GTSDB):
        return GTSDB
    most_have_own_file = max(n_voc, n_yolo) > len(found.pictures) / 2
    if found.files_in(COCO) and not most_have_own_file:
        return COCO
    if n_voc and n_yolo and main_configs(found):
        return YOLO
    if n_voc or n_yolo:
        return VOC if n_voc >= n_yolo else YOLO
    if found.files_in(COCO_PICTURES):
        return COCO
    if found.files_in(YOLO):
        return YOLO
    # Text files that are named after pictures may be YOLO labels that are all empty or faulty.
    all_are_readable = all(format in formats.READABLE for format in found.formats.values())
    return YOLO if yolo_labels.files and all_are_readable else None


def _notes_on_other_formats(found: Survey, read: str) -> list[str]:
    """A phrase for each format that is present and was not read, with its first file."""
    examples = {}
    for path, format in reversed(found.formats.items()):
        if format in (VOC, COCO, YOLO, GTSDB) and format != read:
            examples[format] = path
    return [
        f"read the {read} annotations, and not the {format} ones such as {path}"
        for format, path in examples.items()
    ]


def _without_annotations(found: Survey) -> DatasetSplits:
    for path, format in found.formats.items():
        if format not in formats.READABLE:
            raise formats.refusal(path, format)
    return DatasetSplits({"": LazySplit.without_annotations(found.pictures)}, notes=_hints(found))


def _hints(found: Survey) -> list[str]:
    """Advice for a folder in which no annotations were found: a file that may hold them, if any."""
    root = dataset_root(found.root)
    if root != absolute(found.root):
        generic = [folder for folder in root.glob("*/") if is_generic_folder(folder.name)]
        for folder in [root, *generic]:
            for path, format in annotation_files(folder, nested=False).items():
                if format in (VOC, COCO) or format not in formats.READABLE:
                    return [f"to use the annotations in {path}, give {root}"]
    if file := file_about_pictures(found):
        return [f"{file} is no COCO, VOC or YOLO file, so convert any boxes in it to one of those"]
    return []


def _of_file(path: Path) -> DatasetSplits:
    """The data set that one file describes, or else that file as a single picture."""
    format = formats.format_of(path)
    suffix = path.suffix.lower()
    if format and format not in formats.READABLE:
        raise formats.refusal(path, format)
    if suffix == ".json":
        whole = LazySplit(partial(coco.read_json, path))
        return DatasetSplits({"": whole}, files=_other_json_files(path))
    if format == GTSDB:
        return DatasetSplits({"": LazySplit(partial(gtsdb.read_ground_truth, path))})
    if suffix in (".yaml", ".yml", ".data"):
        return _of_config(read_config(path))
    if format in (VOC, YOLO, formats.NAMES):
        raise InputError(
            f"{path} is one file of a {VOC if format == VOC else YOLO} set; give the folder that "
            f"holds the pictures too, such as {dataset_root(path.parent)}."
        )
    if suffix == ".txt":
        return _of_list(path)
    return DatasetSplits({"": LazySplit.without_annotations([path])})


def _other_json_files(file: Path) -> list[Path]:
    """The other splits' files beside a COCO file."""
    siblings = [path for path in file.parent.glob("[!.]*.json") if path != file and path.is_file()]
    return [path for path in siblings if formats.format_of(path)]


def _of_config(config: YoloConfig) -> DatasetSplits:
    """The data set that a yaml or a .data file describes."""
    named = splits_in_config(config)
    if named.is_annotated or (config.splits and not config.existing_paths):
        return named
    # The labels are not where Ultralytics keeps them, or the file names only the classes.
    searched = _of_folder(config.file.parent, config.names)
    if config.splits and not (searched.is_annotated and searched.kinds):
        return named
    return replace(searched, files=[config.file, *searched.files])


def _of_list(file: Path) -> DatasetSplits:
    """The pictures that a text file lists, with the VOC or YOLO annotations around it."""
    found = survey(root_of_list(file))
    if found.files_in(VOC):
        pairing = _voc_pairing(found)
        listed = read_list(file, found.root, file_per_picture.scene_pictures(found, pairing))
        whole = file_per_picture.split_of_list(listed, pairing, voc.read_files)
        return DatasetSplits({"": whole}, files=[file, *found.dataset_files])
    config = YoloConfig(file, ClassNames(), splits={"": [file.name]}, bases=[file.parent])
    splits = splits_in_config(config, pair(found.pictures, found.files_in(YOLO)).files)
    return replace(splits, files=splits.files + found.dataset_files)
