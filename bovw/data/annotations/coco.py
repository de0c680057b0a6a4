"""Reading COCO JSON, whose boxes are left, top, width and height.

A *crowd* is one box around many objects. It is read as *difficult*, so it counts neither for nor
against a detector. An object may also have a *mask*, its exact outline, under "segmentation".
"""

import json
from pathlib import Path
from typing import Any

from bovw.data.annotations.box_cleaning import RawScene, cleaned_scenes, stated_size
from bovw.data.annotations.coco_pictures import TASK_PREFIX, pictures_for, subset_of
from bovw.data.annotations.geometry import area, around_polygon, around_rotated
from bovw.data.annotations.picture_finder import PictureFinder
from bovw.data.annotations.scene_set import SceneSet
from bovw.data.annotations.scenes import Box, Object
from bovw.data.annotations.text_files import read_text, reading
from bovw.support.errors import InputError
from bovw.support.text import counted

#: A stated `area` of at least this share of the box is just the box's area, and not that of a mask.
_WHOLE_BOX = 0.99


def main_files(paths: list[Path]) -> list[Path]:
    """The files to read: beside instances_val.json, drop person_keypoints_val.json and the like."""
    instances = {path for path in paths if path.stem.startswith("instances_")}
    others = {path for path in paths if TASK_PREFIX.match(path.stem)} - instances
    spare = {path for path in others if path.with_stem(f"instances_{subset_of(path)}") in instances}
    return [path for path in paths if path not in spare]


def read_json(path: Path, top: Path | None = None) -> SceneSet:
    """Read the scenes that a COCO file lists. Their pictures lie near it, or else below `top`."""
    text = read_text(path)
    with reading(path, "COCO JSON"):
        data = json.loads(text)
        if not isinstance(data, dict):
            raise ValueError("it has no images and categories")
        items = data.get("annotations") or []
        names = _class_names(data["categories"], used={int(item["category_id"]) for item in items})
        raw_scenes, notes = _empty_scenes(path, top, data["images"])
        marked = [item for item in items if _is_marked_as_crowd(item)]
        all_are_marked = len(marked) == len(items)
        masks = [item for item in marked if _is_one_mask(item, all_are_marked)]
        if masks:
            notes.append(f"took {counted(len(masks), 'mask')} marked iscrowd as single objects")
        for item in items:
            raw = raw_scenes.get(str(item["image_id"]))
            name = names.get(int(item["category_id"]))
            if raw is None or name is None:
                raise InputError(
                    f"annotation {item.get('id')} names an unlisted image or category; list it, "
                    "or remove the annotation."
                )
            is_crowd = _is_marked_as_crowd(item) and not _is_one_mask(item, all_are_marked)
            box = _box(item)
            found = Object(name, box, difficult=is_crowd, crowd=is_crowd, filled=_filled(item, box))
            raw.objects.append((str(path), found))
    scenes, corrections = cleaned_scenes(list(raw_scenes.values()))
    classes = {name: number for number, name in names.items()}
    return SceneSet(scenes, classes, files=[path], notes=notes + corrections)


def _is_marked_as_crowd(item: dict[str, Any]) -> bool:
    return str(item.get("iscrowd")).lower() in ("1", "1.0", "true")


def _is_one_mask(item: dict[str, Any], all_are_marked: bool) -> bool:
    """Whether an annotation that is marked `iscrowd` is really a single object.

    COCO stores only the masks of crowds as run lengths, in a dict. So labelling tools such as CVAT
    set `iscrowd` on every mask that they store in that way.
    """
    attributes = item.get("attributes")
    is_from_cvat = isinstance(attributes, dict) and "occluded" in attributes
    return isinstance(item.get("segmentation"), dict) and (is_from_cvat or all_are_marked)


def _class_names(categories: list[dict[str, Any]], used: set[int]) -> dict[int, str]:
    """The name of each category by its id. `used` has the ids that some annotation has."""
    names: dict[int, str] = {}
    parents = {category.get("supercategory") for category in categories}
    for category in categories:
        number = int(category["id"])
        name = str(category["name"]).strip()
        if not name or category["name"] is None:
            raise ValueError(f"category {number} has no name")
        # The labelling tool Roboflow adds the project's name as an unused parent category.
        is_parent = name in parents and category.get("supercategory") != name
        if is_parent and number not in used:
            continue
        if names.setdefault(number, name) != name:
            raise InputError(
                f"the category id {number} stands for both {names[number]} and {name}; give each "
                "category an id of its own."
            )
    return names


def _box(item: dict[str, Any]) -> Box:
    if not item.get("bbox") and isinstance(item.get("segmentation"), list):
        points = [float(value) for polygon in item["segmentation"] for value in polygon]
        return around_polygon(points or [0, 0])
    if len(item["bbox"]) != 4:
        raise InputError(
            f"the bbox of annotation {item.get('id')} has {len(item['bbox'])} numbers; give left, "
            "top, width and height, and for a rotated box those of the box that encloses it."
        )
    left, top, width, height = map(float, item["bbox"])
    attributes = item.get("attributes")
    degrees = attributes.get("rotation") if isinstance(attributes, dict) else None
    return around_rotated((left, top, left + width, top + height), float(degrees or 0))


def _filled(item: dict[str, Any], box: Box) -> float:
    """The share of its box that an object's mask fills, or 1 where there is no mask."""
    stated = item.get("area")  # without a mask, tools write the box's area, or 0, or nothing
    if isinstance(stated, int | float) and 0 < stated < _WHOLE_BOX * area(box):
        return stated / area(box)
    return 1.0


def _empty_scenes(
    path: Path, top: Path | None, images: list[dict[str, Any]]
) -> tuple[dict[str, RawScene], list[str]]:
    """A scene without objects for each listed picture, by id, and a note on the unlisted ones."""
    file_names = [image["file_name"] for image in images]
    root, pictures = pictures_for(path, top, file_names)
    finder = PictureFinder(root, pictures, file_names)
    scenes: dict[str, RawScene] = {}
    listed_as: dict[Path, str] = {}
    for image, name in zip(images, file_names, strict=True):
        if other := scenes.get(str(image["id"])):
            raise InputError(
                f"the image id {image['id']} is repeated, for {other.path.name} and {name}, as in "
                "merged files; give each picture an id of its own."
            )
        picture = finder.find(name, [path.parent, root])
        if picture in listed_as:
            raise InputError(
                f"the images {listed_as[picture]} and {name} are both the file {picture}; add the "
                "picture that is missing, or list it once."
            )
        listed_as[picture] = name
        size = stated_size(image.get("width"), image.get("height"))
        scenes[str(image["id"])] = RawScene(image["id"], picture, stated=size)
    folders = {picture.parent for picture in listed_as}
    unlisted = [own for own in pictures if own.parent in folders and own not in listed_as]
    note = f"left out {counted(len(unlisted), 'picture')} that {path.name} does not list"
    return scenes, [note] if unlisted else []
