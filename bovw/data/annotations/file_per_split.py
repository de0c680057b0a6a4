"""Finding the splits of a data set with one annotation file a split, as COCO and GTSDB have."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from bovw.data.annotations.coco_pictures import subset_of
from bovw.data.annotations.formats import COCO, COCO_PICTURES
from bovw.data.annotations.paths import in_picture_folder
from bovw.data.annotations.scene_set import SceneSet
from bovw.data.annotations.splits import DatasetSplits, LazySplit, only_one
from bovw.data.annotations.survey import Survey
from bovw.data.lists import grouped
from bovw.data.split_names import split_folders, split_kinds
from bovw.support.text import counted


def dataset_splits(
    found: Survey, files: list[Path], read: Callable[[Path], SceneSet]
) -> DatasetSplits:
    """The splits that these files stand for, by their own names or those of their folders."""
    files = [file for file in files if not _is_redundant(found, file)]
    # `split_folders` looks only at folders, so pretend that each file lies in one with its split's
    # name: instances_val2017.json becomes val2017/instances_val2017.json.
    as_nested = {file: file.parent / subset_of(file) / file.name for file in files}
    folders = split_folders(found.root, [*as_nested.values(), *found.pictures])
    files_by_split = grouped(files, lambda file: folders.of(as_nested[file]))
    outside = files_by_split.pop("", [])  # "" stands for no split
    if not files_by_split:
        return _by_picture_folders(found.root, read(only_one(outside, "annotation files")))

    def lazy_split(own: list[Path]) -> LazySplit:
        has_boxes = any(found.formats[file] != COCO_PICTURES for file in own)
        return LazySplit(lambda: read(only_one(own, "annotation files for one split")), has_boxes)

    splits = {name: lazy_split(own) for name, own in files_by_split.items()}
    kinds_with_files = {folders.kinds[name] for name in splits}
    pictures_by_split = grouped(found.pictures, folders.of)
    pictures_by_split.pop("", None)
    used_pictures = []
    for name, pictures in pictures_by_split.items():
        used_pictures += pictures
        if folders.kinds[name] not in kinds_with_files:
            splits[name] = LazySplit.without_annotations(pictures)
    if outside or not used_pictures:
        used_pictures += in_picture_folder(found.pictures, found.root)
    kinds = {name: folders.kinds[name] for name in splits}
    return DatasetSplits(splits, kinds, files=used_pictures, outside=outside)


def _is_redundant(found: Survey, file: Path) -> bool:
    """Whether a COCO file has no boxes while others do, and is no split of its own either."""
    if found.formats[file] != COCO_PICTURES or not found.files_in(COCO):
        return False
    return not split_kinds([subset_of(file), file.parent.name])


def _by_picture_folders(root: Path, whole: SceneSet) -> DatasetSplits:
    """The scenes of a single file, divided into the splits that their folders make, if any."""
    pictures = [scene.path for scene in whole.scenes]
    folders = split_folders(root, pictures)
    if len(folders.kinds) < 2:
        return DatasetSplits({"": LazySplit(lambda: whole)})

    def lazy_split(name: str) -> LazySplit:
        scenes = [scene for scene in whole.scenes if folders.of(scene.path) == name]
        has_boxes = any(scene.objects for scene in scenes)
        return LazySplit(lambda: replace(whole, scenes=scenes), has_boxes)

    strays = [picture for picture in pictures if not folders.of(picture)]
    notes = [f"left out {counted(len(strays), 'scene')} in no split"] if strays else []
    splits = {name: lazy_split(name) for name in folders.kinds}
    return DatasetSplits(splits, folders.kinds, files=pictures, notes=notes)
