"""COCO JSON: boxes are left, top, width and height. A crowd counts as a difficult object."""

import json
import os
import re
from pathlib import Path
from typing import Any

from bovw.data.annotations.fitting import Draft, enclosing, fitted, rotated, stated_size
from bovw.data.annotations.picture_index import PictureIndex
from bovw.data.annotations.scenes import Box, Object, SceneSet
from bovw.data.annotations.survey import ANNOTATION_FOLDER, absolute
from bovw.data.annotations.text_files import read_text, reading
from bovw.data.folders import find_pictures
from bovw.data.names import folded
from bovw.data.split_names import split_folders, split_kinds
from bovw.support.errors import InputError
from bovw.support.text import counted

_TASK = re.compile(r"^(instances|person_keypoints|image_info|captions|stuff|panoptic|labels)_")


def subset_of(path: Path) -> str:
    """The "val2017" of instances_val2017.json, as COCO and CVAT name their files."""
    return _TASK.sub("", path.stem)


def main_files(paths: list[Path]) -> list[Path]:
    """The files without those of other tasks, such as keypoints, beside a file of instances."""
    instances = {path for path in paths if path.stem.startswith("instances_")}
    others = {path for path in paths if _TASK.match(path.stem)} - instances
    spare = {path for path in others if path.with_stem(f"instances_{subset_of(path)}") in instances}
    return [path for path in paths if path not in spare]


def read_json(path: Path, top: Path | None = None) -> SceneSet:
    """The scenes that the file lists. Their pictures lie near it, or else below `top`."""
    text = read_text(path)
    with reading(path, "COCO JSON"):
        data = json.loads(text)
        if not isinstance(data, dict):
            raise ValueError("it has no images and categories")
        items = data.get("annotations") or []
        names = _class_names(data["categories"], {int(item["category_id"]) for item in items})
        drafts, notes = _drafts(path, top, data["images"])
        crowds = [item for item in items if _is_marked_as_crowd(item)]
        all_are_crowds = len(crowds) == len(items)
        if masks := sum(_is_one_mask(item, all_are_crowds) for item in crowds):
            notes.append(f"took {counted(masks, 'mask')} marked iscrowd as single objects")
        for item in items:
            draft, name = drafts.get(str(item["image_id"])), names.get(int(item["category_id"]))
            if draft is None or name is None:
                raise InputError(
                    f"annotation {item.get('id')} names an unlisted image or category; list it, "
                    "or remove the annotation."
                )
            crowd = _is_marked_as_crowd(item) and not _is_one_mask(item, all_are_crowds)
            draft.objects.append((str(path), Object(name, _box(item), crowd, crowd, _filled(item))))
    scenes, fixes = fitted([*drafts.values()])
    classes = {name: number for number, name in names.items()}
    return SceneSet(scenes, classes, files=[path], notes=notes + fixes)


def _is_marked_as_crowd(item: dict[str, Any]) -> bool:
    return str(item.get("iscrowd")).lower() in ("1", "1.0", "true")


def _is_one_mask(item: dict[str, Any], all_are_crowds: bool) -> bool:
    """Whether `iscrowd` only says that the mask is run-length encoded, as it does from CVAT."""
    attributes = item.get("attributes")
    is_from_cvat = isinstance(attributes, dict) and "occluded" in attributes
    return isinstance(item.get("segmentation"), dict) and (is_from_cvat or all_are_crowds)


def _class_names(categories: list[dict[str, Any]], used: set[int]) -> dict[int, str]:
    names: dict[int, str] = {}
    parents = {c.get("supercategory") for c in categories}
    for category in categories:
        number, name = int(category["id"]), str(category["name"]).strip()
        if not name or category["name"] is None:
            raise ValueError(f"category {number} has no name")
        # Roboflow lists the project as a category above the others.
        is_parent = name in parents and category.get("supercategory") != name
        if (number in used or not is_parent) and names.setdefault(number, name) != name:
            raise InputError(
                f"the category id {number} stands for both {names[number]} and {name}; give each "
                "category an id of its own."
            )
    return names


def _box(item: dict[str, Any]) -> Box:
    if not item.get("bbox") and isinstance(item.get("segmentation"), list):
        points = [float(value) for polygon in item["segmentation"] for value in polygon]
        return enclosing(points or [0, 0])
    if len(item["bbox"]) != 4:
        raise InputError(
            f"the bbox of annotation {item.get('id')} has {len(item['bbox'])} numbers; give left, "
            "top, width and height, and for a rotated box those of the box that encloses it."
        )
    left, top, width, height = map(float, item["bbox"])
    attributes = item.get("attributes")
    degrees = attributes.get("rotation") if isinstance(attributes, dict) else None
    return rotated((left, top, left + width, top + height), float(degrees or 0))


def _filled(item: dict[str, Any]) -> float:
    left, top, right, bottom = _box(item)
    area, whole = item.get("area"), (right - left) * (bottom - top)
    # Without a mask, tools write the box's area, rounded; or 0, or nothing.
    return area / whole if isinstance(area, int | float) and 0 < area < 0.99 * whole else 1.0


def _drafts(
    path: Path, top: Path | None, images: list[dict[str, Any]]
) -> tuple[dict[str, Draft], list[str]]:
    """The listed pictures by id, and a note on those that are not listed."""
    file_names = [image["file_name"] for image in images]
    root, pictures = _pictures(path, top, file_names)
    index = PictureIndex(root, pictures, file_names)
    drafts: dict[str, Draft] = {}
    taken: dict[Path, str] = {}
    for image, name in zip(images, file_names, strict=True):
        if other := drafts.get(str(image["id"])):
            raise InputError(
                f"the image id {image['id']} is repeated, for {other.path.name} and {name}, as in "
                "merged files; give each picture an id of its own."
            )
        picture = index.find(name, [path.parent, root])
        if picture in taken:
            raise InputError(
                f"the images {taken[picture]} and {name} are both the file {picture}; add the "
                "picture that is missing, or list it once."
            )
        taken[picture] = name
        size = stated_size(image.get("width"), image.get("height"))
        drafts[str(image["id"])] = Draft(image["id"], picture, stated=size)
    folders = {picture.parent for picture in taken}
    unlisted = sum(picture.parent in folders and picture not in taken for picture in pictures)
    note = f"left out {counted(unlisted, 'picture')} that {path.name} does not list"
    return drafts, [note] if unlisted else []


def _nearest_pictures(folder: Path, top: Path | None) -> tuple[Path, list[Path]]:
    """The first folder with pictures, going up as far as the one that holds `annotations`."""
    above = [Path(os.path.normpath(folder / steps)) for steps in (".", "..", "../..")]
    first = 1 if ANNOTATION_FOLDER.fullmatch(absolute(above[0]).name) else 0
    last = 2 if ANNOTATION_FOLDER.fullmatch(absolute(above[1]).name) else 1
    roots = above[first : last + 1] + ([top] if top else [])
    for root in roots:
        if pictures := [*find_pictures(root)]:
            return root, pictures
    return roots[0], []


def _pictures(path: Path, top: Path | None, file_names: list[str]) -> tuple[Path, list[Path]]:
    """The folder in which the file's pictures are looked for, and those of its subset there."""
    root, pictures = _nearest_pictures(path.parent, top)
    depth = len(root.parts)
    folders = {picture.parent for picture in pictures}
    route = [subset_of(path), *absolute(path).parts[len(absolute(root).parts) : -1]]
    subsets = {folded(name) for name in route if not ANNOTATION_FOLDER.fullmatch(name)}
    own = {f for f in folders if not subsets.isdisjoint(map(folded, f.parts[depth:]))}
    if not own and (kind := _kind(path, route)):
        splits = split_folders(root, pictures)
        kinds = {picture.parent: splits.kind_of(picture) for picture in pictures}
        own = {folder for folder in folders if kinds[folder] == kind}
        # Files may divide one folder of pictures between them, but never share a picture.
        if not own and file_names and _is_listed_elsewhere(path, file_names[0]):
            return root, [picture for picture in pictures if not kinds[picture.parent]]
    return root, [picture for picture in pictures if not own or picture.parent in own]


def _kind(path: Path, route: list[str]) -> str | None:
    kinds = split_kinds(map(subset_of, path.parent.glob("*.json"))) | split_kinds(route[1:])
    return next((kinds[name] for name in route if name in kinds), None)


def _is_listed_elsewhere(path: Path, name: str) -> bool:
    """Whether the file of another split uses this name for a picture."""
    rivals = [*path.parent.glob("[!.]*.json"), *absolute(path).parent.parent.glob(f"*/{path.name}")]
    own = (subset_of(path), absolute(path).parent.name)
    return any(
        json.dumps(name).encode() in rival.read_bytes()
        for rival in rivals
        if (subset_of(rival), absolute(rival).parent.name) != own and "trainval" not in rival.stem
    )
