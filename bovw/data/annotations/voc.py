"""PASCAL VOC: an XML file a picture, with corners that count from 1 and are inclusive."""

import re
from pathlib import Path
from xml.etree import ElementTree

from bovw.data.annotations.scenes import (
    Object,
    PictureIndex,
    Scene,
    SceneSet,
    fitted,
    numbered,
    read_lines,
    reading,
)
from bovw.data.folders import find_pictures
from bovw.errors import InputError


def read_image_set(path: Path) -> SceneSet:
    """The scenes that a file in ImageSets/Main lists, one to a line."""
    root = path.absolute().parent.parent.parent
    if not (root / "Annotations").is_dir() or not (root / "JPEGImages").is_dir():
        raise InputError(
            f"{path} is read as a VOC image set, but {root} lacks Annotations or JPEGImages; "
            "keep the file in ImageSets/Main beside them."
        )
    # A class's own list ends each line with -1, 0 or 1.
    ids = dict.fromkeys(re.sub(r"\s+(-1|0|1)$", "", line) for _, line in read_lines(path))
    pictures = PictureIndex(find_pictures(root / "JPEGImages"))
    return _scene_set([_scene(root / "Annotations" / f"{name}.xml", pictures) for name in ids])


def read_folder(files: list[Path], pictures: PictureIndex) -> SceneSet:
    """The scenes of these XML files. Pictures without one may be unlabelled, and are left out."""
    return _scene_set([_scene(file, pictures) for file in files])


def _scene_set(scenes: list[Scene]) -> SceneSet:
    return SceneSet(scenes, numbered(item.label for scene in scenes for item in scene.objects))


def _scene(file: Path, pictures: PictureIndex) -> Scene:
    with reading(file, "a VOC annotation"):
        # Direct children only: a person's parts have names and boxes too.
        objects = [_object(node) for node in ElementTree.parse(file).getroot().findall("object")]
        return fitted(file.stem, pictures.find(file.stem), objects)


def _object(node: ElementTree.Element) -> Object:
    def text(tag: str) -> str:
        if not (found := node.findtext(tag, "").strip()):
            raise KeyError(f"<{tag}>")
        return found

    left, top, right, bottom = (
        float(text(f"bndbox/{c}")) for c in ("xmin", "ymin", "xmax", "ymax")
    )
    difficult = node.findtext("difficult", "").strip().lower() in ("1", "1.0", "true")
    return Object(text("name"), (left - 1, top - 1, right, bottom), difficult)
