"""COCO JSON: boxes are left, top, width and height. A crowd counts as a difficult object."""

import json
from pathlib import Path

from bovw.data.annotations.scenes import Object, PictureIndex, SceneSet, fitted, read_text, reading
from bovw.data.folders import find_pictures
from bovw.errors import InputError


def read_json(path: Path) -> SceneSet:
    """The pictures are looked for below the file's folder, or beside an `annotations` folder."""
    text, folder = read_text(path), path.absolute().parent
    root = folder.parent if folder.name.lower() in ("annotations", "labels") else folder
    with reading(path, "COCO JSON"):
        data = json.loads(text)
        names = {int(category["id"]): str(category["name"]) for category in data["categories"]}
        objects: dict[str, list[Object]] = {str(image["id"]): [] for image in data["images"]}
        for item in data.get("annotations", []):
            left, top, width, height = map(float, item["bbox"])
            if str(item["image_id"]) not in objects or int(item["category_id"]) not in names:
                raise InputError(
                    f"annotation {item.get('id')} names an unlisted image or category."
                )
            crowd = str(item.get("iscrowd")).lower() in ("1", "true")
            box = (left, top, left + width, top + height)
            objects[str(item["image_id"])].append(
                Object(names[int(item["category_id"])], box, crowd, crowd)
            )
        pictures, scenes = None, []
        for image in data["images"]:
            picture = folder / image["file_name"]
            if not picture.is_file():
                pictures = pictures or PictureIndex(find_pictures(root))
                picture = pictures.find(image["file_name"])
            scenes.append(fitted(image["id"], picture, objects[str(image["id"])]))
        return SceneSet(scenes, {name: number for number, name in names.items()})
