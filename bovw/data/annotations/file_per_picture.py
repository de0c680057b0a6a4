"""Finding the splits of a data set with one annotation file a picture, as VOC and YOLO have.

A `Pairing` gives each picture its annotation file. Its *faults* are the files that could not be
given to a picture. A fault is an error only when the split that it belongs to is read.
"""

from collections.abc import Callable
from pathlib import Path

from bovw.data.annotations.formats import TEXT
from bovw.data.annotations.pairing import Pairing
from bovw.data.annotations.paths import in_picture_folder
from bovw.data.annotations.picture_lists import PictureList, read_list, split_lists
from bovw.data.annotations.scene_set import SceneSet, unannotated
from bovw.data.annotations.splits import DatasetSplits, LazySplit
from bovw.data.annotations.survey import Survey
from bovw.data.lists import grouped
from bovw.data.split_names import SplitFolders, split_folders
from bovw.support.errors import InputError

#: Reads pictures, each with its annotation file or None.
type Reader = Callable[[dict[Path, Path | None]], SceneSet]


def dataset_splits(found: Survey, pairing: Pairing, read: Reader) -> DatasetSplits:
    """The splits that lists such as train.txt give, or else those that the folders give."""
    pictures = scene_pictures(found, pairing)
    folders = split_folders(found.root, [*pictures, *pairing.faults])
    if not folders.kinds:  # the annotations alone may be sorted into splits
        folders = split_folders(found.root, [*pairing.files.values(), *pairing.faults])

    paired = set(pairing.files.values())
    list_kinds = split_lists(file for file in found.files_in(TEXT) if file not in paired)
    lists = {file: read_list(file, found.root, pictures) for file in list_kinds}
    listed = {picture for own in lists.values() for picture in own.pictures}
    # The lists decide, unless they name no picture or the folders show more splits than they do.
    if not listed or len(lists) < len(folders.kinds):
        return _by_folders(pictures, folders, pairing, read)
    return DatasetSplits(
        by_name={file.stem: split_of_list(own, pairing, read) for file, own in lists.items()},
        kinds={file.stem: kind for file, kind in list_kinds.items()},
        files=list(listed),
        outside=[file for picture, file in pairing.files.items() if picture not in listed],
    )


def _by_folders(
    pictures: list[Path], folders: SplitFolders, pairing: Pairing, read: Reader
) -> DatasetSplits:
    """The splits that the folders of the pictures give, or those of their annotation files."""

    def split_of(picture: Path) -> str:
        if picture in pairing.files:
            return folders.of(picture) or folders.of(pairing.files[picture])
        return folders.of(picture)

    # In both of these, "" stands for no split.
    pictures_in = grouped(pictures, split_of)
    faulty_in = grouped(pairing.faults, folders.of)

    outside = [pairing.files[path] for path in pictures_in.get("", []) if path in pairing.files]
    outside += faulty_in.get("", [])
    kinds = {name: kind for name, kind in folders.kinds.items() if name in pictures_in}
    in_splits = [picture for name in kinds for picture in pictures_in[name]]
    if outside and pairing.files.keys().isdisjoint(in_splits):
        kinds = {}  # no split has annotations, as with a lone unlabelled test/, so ignore splits
    for name, kind in folders.kinds.items():
        # A split whose pictures are all missing is kept, so that reading it reports them.
        if name in faulty_in and kind not in kinds.values():
            kinds[name] = kind
    if not kinds:
        faults = [pairing.error_for(file) for file in faulty_in.get("", [])]
        whole = split_of_pictures(pictures_in.get("", []), pairing, faults, read)
        return DatasetSplits({"": whole})

    splits = {}
    for name, kind in kinds.items():
        # Faults are matched by kind and not by name: train_images/ has its files in train_labels/.
        faults = []
        for other, files in faulty_in.items():
            if folders.kinds.get(other) == kind:
                faults += map(pairing.error_for, files)
        splits[name] = split_of_pictures(pictures_in.get(name, []), pairing, faults, read)
    used_pictures = [picture for name in kinds for picture in pictures_in.get(name, [])]
    return DatasetSplits(splits, kinds, files=used_pictures, outside=outside)


def scene_pictures(found: Survey, pairing: Pairing) -> list[Path]:
    """The pictures without the masks and previews that lie outside a folder such as images/."""
    inside = in_picture_folder(found.pictures, found.root)
    return inside if pairing.files.keys() <= set(inside) else found.pictures


def split_of_pictures(
    pictures: list[Path], pairing: Pairing, faults: list[str], read: Reader
) -> LazySplit:
    """A split of these pictures. Reading it raises the first of the `faults`, if there are any."""
    files = {picture: pairing.files.get(picture) for picture in pictures}
    is_annotated = any(files.values())

    def read_scenes() -> SceneSet:
        if faults:
            raise InputError(faults[0])
        return read(files) if is_annotated else unannotated(pictures)

    return LazySplit(read_scenes, is_annotated)


def split_of_list(listed: PictureList, pairing: Pairing, read: Reader) -> LazySplit:
    """A split of a list's pictures, with the faults of the files that are named after them."""
    unpaired = {picture.stem for picture in listed.pictures if picture not in pairing.files}
    faults = [pairing.error_for(file) for file in pairing.faults if file.stem in unpaired]
    return split_of_pictures(listed.pictures, pairing, listed.faults + faults, read)
