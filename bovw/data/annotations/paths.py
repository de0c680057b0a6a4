"""What the names of a data set's folders say, such as images/, labels/ and train/."""

import os
import re
from pathlib import Path

from bovw.data.lists import preferring
from bovw.data.split_names import kind_of_split

PICTURE_FOLDER = re.compile(r"(jpe?g|png)?images?|imgs?", re.IGNORECASE)
ANNOTATION_FOLDER = re.compile(r"annotations?|ann(ot|o)?s?|labels?|xmls?|jsons?", re.IGNORECASE)


def absolute(path: Path) -> Path:
    """The absolute path, without "..", and with links left as they are."""
    return Path(os.path.abspath(path))


def is_generic_folder(name: str) -> bool:
    """Whether a folder's name only says what kind of files it holds, as images and labels do."""
    return bool(PICTURE_FOLDER.fullmatch(name) or ANNOTATION_FOLDER.fullmatch(name))


def labels_folder(folder: Path) -> Path | None:
    """Where YOLO keeps a picture folder's labels, if that exists: labels/val for images/val."""
    folder = absolute(folder)
    for above in (folder, *folder.parents):
        if not PICTURE_FOLDER.fullmatch(above.name):
            continue
        for name in ("labels", "Labels"):
            labels = above.with_name(name) / folder.relative_to(above)
            if labels.is_dir():
                return labels
    return None


def dataset_root(folder: Path) -> Path:
    """The first folder at or above this one that is not named like images/ or train/."""
    folder = absolute(folder)
    while is_generic_folder(folder.name) or kind_of_split(folder.name):
        folder = folder.parent
    return folder


def root_of_list(file: Path) -> Path:
    """The folder of a list's data set: voc for both voc/ImageSets/Main/val.txt and voc/val.txt."""
    for folder in (*file.parents[:2], *file.absolute().parents[:2]):
        if folder.name.lower() == "imagesets":
            return folder.parent
    return file.parent


def series_key(name: str) -> str:
    """A key that is equal for the folders of one numbered series, such as cam1 and cam2."""
    return re.sub(r"\d+", "0", name)


def in_picture_folder(pictures: list[Path], root: Path) -> list[Path]:
    """The pictures in a folder such as images/ below `root`, or all of them if none is in one.

    If a data set has such a folder, the pictures outside it are taken to be masks or previews.
    """
    depth = len(root.parts)
    return preferring(
        pictures, lambda picture: any(map(PICTURE_FOLDER.fullmatch, picture.parts[depth:-1]))
    )
