"""Reading a folder that has one subfolder of pictures for each class.

`folder_splits.py` handles training and test splits above or inside the class folders.
docs/labels.md has the rules of both as a table.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from bovw.data.folders import (
    CALTECH_FOLDER,
    find_pictures,
    is_picture,
    loose_pictures,
    picture_folders,
    subfolders,
)
from bovw.data.masks import find_masks
from bovw.data.names import folded
from bovw.data.split_names import Route
from bovw.support.errors import InputError

#: The folders of each class, by its name. Class number i is at position i - 1.
type Classes = dict[str, list[Path]]

#: Caltech101's folder of clutter, which is not one of its 101 classes.
_BACKGROUND = "background_google"
_ANNOTATIONS = re.compile("annotations?|labels", re.IGNORECASE)


def data_root(data_path: str | Path) -> Path:
    """The folder that holds the classes or splits, below any folders that only wrap it.

    Unpacking an archive often gives flowers/flowers/ or flowers/images/. Where that inner folder is
    the only one, apart from annotations, and holds only folders of pictures, it is the root.
    """
    root = Path(data_path).expanduser()
    if not root.is_dir():
        problem = "is not a folder" if root.exists() else "does not exist"
        raise InputError(
            f"The data path {root} {problem}; give a folder with one folder a class, or a CSV."
        )
    if (root / CALTECH_FOLDER).is_dir():
        return root / CALTECH_FOLDER
    inside = [path for path in subfolders(root) if not _ANNOTATIONS.fullmatch(path.name)]
    if len(inside) != 1:
        return root
    (only,) = inside
    wrapper_names = (folded(root.resolve().name), "images")  # `folded` ignores letter case
    is_wrapped = folded(only.name) in wrapper_names
    if is_wrapped and subfolders(only) and not loose_pictures(only):
        return data_root(only)
    return root


def class_folders(root: Path) -> dict[str, Path]:
    """The folders in `root` by their names, which are taken as the names of classes."""
    return {path.name: path for path in subfolders(root) if path.name.lower() != _BACKGROUND}


@dataclass(frozen=True)
class FolderTree:
    """The folders below a root that hold pictures, and the segmentation masks among their files."""

    root: Path
    #: Each folder that has pictures other than masks, as a tuple such as ("train", "cat").
    routes: list[Route]
    masks: set[Path]

    @classmethod
    def of(cls, root: Path) -> FolderTree:
        """Find the folders of pictures, and the masks, in and below `root`."""
        folders = picture_folders(root)
        masks = find_masks(root, folders)
        routes = []
        for folder, names in folders.items():
            files = (folder / name for name in names)
            has_pictures = any(file not in masks and is_picture(file) for file in files)
            route = folder.relative_to(root).parts
            if has_pictures and _BACKGROUND not in map(str.lower, route):
                routes.append(route)
        return cls(root, routes, masks)

    def path(self, route: Route) -> Path:
        """The folder at the end of a route."""
        return self.root.joinpath(*route)

    def pictures(self, folder: Path) -> list[Path]:
        """The pictures in and below a folder, without masks."""
        return [path for path in find_pictures(folder) if path not in self.masks]

    def loose_pictures(self, folder: Path) -> list[Path]:
        """The pictures in a folder itself, without masks."""
        return [path for path in loose_pictures(folder) if path not in self.masks]

    def classes_in(self, folder: Path) -> Classes:
        """The folders in `folder` as classes, without those that hold only masks."""
        with_masks: set[Path] = set()
        for mask_folder in {mask.parent for mask in self.masks}:
            with_masks.update([mask_folder, *mask_folder.parents])
        classes = {}
        for name, path in class_folders(folder).items():
            if path not in with_masks or self.pictures(path):
                classes[name] = [path]
        return classes
