"""Finding the folder of a COCO file's pictures, which the file itself does not name.

A *subset* is the part of a data set that one file describes: val2017 for instances_val2017.json.
"""

import json
import os
import re
from pathlib import Path

from bovw.data.annotations.paths import ANNOTATION_FOLDER, absolute
from bovw.data.folders import find_pictures
from bovw.data.names import folded
from bovw.data.split_names import split_folders, split_kinds

#: COCO and the labelling tool CVAT name their files TASK_SUBSET.json.
TASK_PREFIX = re.compile(
    r"^(instances|person_keypoints|image_info|captions|stuff|panoptic|labels)_"
)


def subset_of(file: Path) -> str:
    """The subset in a COCO file's name: "val2017" for instances_val2017.json."""
    return TASK_PREFIX.sub("", file.stem)


def pictures_for(file: Path, top: Path | None, names: list[str]) -> tuple[Path, list[Path]]:
    """The folder in which a file's pictures are looked for, and the candidates below it.

    `names` are the pictures that the file lists, and `top` is the last folder to try. Subsets may
    repeat a name, such as 1.jpg, so the pictures of the file's own subset are preferred.
    """
    root, pictures = _nearest_pictures(file.parent, top)
    folders_to_file = absolute(file).parts[len(absolute(root).parts) : -1]

    # First choice: a folder with the name of the subset, or of a folder that the file lies in.
    # So images/day1 is chosen for both annotations/day1.json and annotations/day1/coco.json.
    own_names = [subset_of(file), *folders_to_file]
    subsets = {folded(name) for name in own_names if not ANNOTATION_FOLDER.fullmatch(name)}
    own_folders = set()
    for folder in {picture.parent for picture in pictures}:
        if not subsets.isdisjoint(map(folded, folder.parts[len(root.parts) :])):
            own_folders.add(folder)
    if own_folders:
        return root, [picture for picture in pictures if picture.parent in own_folders]

    # Second choice: a split's folder of the same kind, such as valid/ for val.json.
    kinds = split_kinds(map(subset_of, file.parent.glob("*.json"))) | split_kinds(folders_to_file)
    kind = next((kinds[name] for name in own_names if name in kinds), None)
    if kind:
        splits = split_folders(root, pictures)
        of_kind = [picture for picture in pictures if splits.kind_of(picture) == kind]
        if of_kind:
            return root, of_kind
        # val.json may list pictures that lie in train/. But if train.json has the same name, that
        # is train's own picture, so only pictures outside every split's folder are candidates.
        if names and _is_listed_elsewhere(file, names[0]):
            return root, [picture for picture in pictures if not splits.kind_of(picture)]
    return root, pictures


def _nearest_pictures(folder: Path, top: Path | None) -> tuple[Path, list[Path]]:
    """The first folder with pictures, going up as far as the one that holds annotations/."""
    here = Path(os.path.normpath(folder))
    parent = Path(os.path.normpath(folder / ".."))
    grandparent = Path(os.path.normpath(folder / "../.."))
    roots = [parent] if _is_annotation_folder(here) else [here, parent]
    if _is_annotation_folder(parent):
        roots.append(grandparent)
    if top:
        roots.append(top)
    for root in roots:
        if pictures := list(find_pictures(root)):
            return root, pictures
    return roots[0], []


def _is_annotation_folder(folder: Path) -> bool:
    return bool(ANNOTATION_FOLDER.fullmatch(absolute(folder).name))


def _is_listed_elsewhere(file: Path, name: str) -> bool:
    """Whether the file of another split uses this name for a picture."""
    folder = absolute(file).parent
    in_same_folder = file.parent.glob("[!.]*.json")
    in_sibling_folders = folder.parent.glob(f"*/{file.name}")
    for other in [*in_same_folder, *in_sibling_folders]:
        is_same_split = (
            subset_of(other) == subset_of(file) and absolute(other).parent.name == folder.name
        )
        if is_same_split or "trainval" in other.stem:
            continue
        if json.dumps(name).encode() in other.read_bytes():
            return True
    return False
