"""Reading PASCAL VOC: an XML file a picture, with corners that count from 1 and are inclusive."""

from contextlib import suppress
from pathlib import Path, PureWindowsPath
from xml.etree import ElementTree

from bovw.data.annotations.box_cleaning import RawScene, cleaned_scenes, stated_size
from bovw.data.annotations.geometry import around_rotated
from bovw.data.annotations.scene_set import SceneSet
from bovw.data.annotations.scenes import Object, Scene, scene_ids
from bovw.data.annotations.text_files import reading
from bovw.data.names import ClassKeys, ambiguous_names
from bovw.support.errors import InputError
from bovw.support.text import counted, listed


def read_files(files: dict[Path, Path | None]) -> SceneSet:
    """Read pictures with their XML files. A picture with none may be unlabelled, so is left out."""
    paired = {picture: file for picture, file in files.items() if file}
    raw_scenes = []
    for scene_id, (picture, file) in zip(scene_ids(list(paired)), paired.items(), strict=True):
        raw_scenes.append(_raw_scene(scene_id, picture, file))
    scenes, notes = cleaned_scenes(raw_scenes)
    if unlabelled := len(files) - len(paired):
        notes.append(f"left out {counted(unlabelled, 'picture')} without an XML file")
    classes, merged = _classes(scenes)
    if merged:
        notes.append(f"took names spelt alike as one class: {listed(merged)}")
    return SceneSet(scenes, classes, notes=notes)


def _classes(scenes: list[Scene]) -> tuple[dict[str, int], list[str]]:
    """The classes, numbered in alphabetical order, and the spellings that were merged.

    VOC has no list of classes, so "Dog" is a slip for "dog". But the letters A and a are two
    classes, and where they occur every single letter keeps its case.
    """
    spellings = {item.label for scene in scenes for item in scene.objects}
    alike = ambiguous_names(spellings)
    letters = frozenset(name for name in spellings if len(name) == 1)
    keys = ClassKeys(exact=letters) if alike & letters else ClassKeys()
    labels = sorted({keys.of(name) for name in spellings})
    return {label: number for number, label in enumerate(labels, 1)}, sorted(alike - letters)


def picture_name(file: Path) -> str:
    """The name of the picture that an XML file says it describes, if it can be read."""
    with suppress(InputError):
        return PureWindowsPath(_parse(file).findtext("{*}filename", "").strip()).name
    return ""


def _parse(file: Path) -> ElementTree.Element:
    with reading(file, "a VOC annotation"):
        return ElementTree.parse(file).getroot()


def _raw_scene(scene_id: str, picture: Path, file: Path) -> RawScene:
    root = _parse(file)
    with reading(file, "a VOC annotation"):
        # Direct children only: a person's parts have names and boxes too.
        objects = [(str(file), _object(node)) for node in root.findall("{*}object")]
    size = stated_size(root.findtext("{*}size/{*}width"), root.findtext("{*}size/{*}height"))
    return RawScene(scene_id, picture, objects, stated=size)


def _object(node: ElementTree.Element) -> Object:
    corners = ("xmin", "ymin", "xmax", "ymax")
    left, top, right, bottom = (float(_required_text(node, "bndbox", tag)) for tag in corners)
    # VOC's pixel 1 runs from 0 to 1 here, so left and top move back by 1. But equal corners come
    # from a click without a drag in a labelling tool, and stay an empty box.
    if left != right:
        left -= 1
    if top != bottom:
        top -= 1
    # The labelling tool CVAT writes a box's rotation here.
    degrees = node.findtext("attributes/attribute[name='rotation']/value")
    difficult = node.findtext("{*}difficult", "").strip().lower() in ("1", "1.0", "true")
    name = _required_text(node, "name")
    return Object(name, around_rotated((left, top, right, bottom), float(degrees or 0)), difficult)


def _required_text(node: ElementTree.Element, *tags: str) -> str:
    """The text at this path of tags below a node. "{*}" matches a tag in any XML namespace."""
    text = node.findtext("/".join("{*}" + tag for tag in tags), "").strip()
    if not text:
        raise KeyError(f"<{'/'.join(tags)}>")
    return text
