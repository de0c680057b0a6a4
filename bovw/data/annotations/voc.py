"""PASCAL VOC: an XML file a picture, with corners that count from 1 and are inclusive."""

from contextlib import suppress
from pathlib import Path, PureWindowsPath
from xml.etree import ElementTree

from bovw.data.annotations.fitting import Draft, fitted, rotated, stated_size
from bovw.data.annotations.scenes import Object, SceneSet, scene_ids
from bovw.data.annotations.text_files import reading
from bovw.data.names import class_key, spelt_alike
from bovw.support.errors import InputError
from bovw.support.text import counted, listed


def read_files(files: dict[Path, Path | None]) -> SceneSet:
    """The scenes of pictures and their XML files. One without may be unlabelled: it is left out."""
    paired = {picture: file for picture, file in files.items() if file}
    scenes, notes = fitted(
        [*map(_draft, scene_ids([*paired]), paired, paired.values(), strict=True)]
    )
    if unlabelled := len(files) - len(paired):
        notes.append(f"left out {counted(unlabelled, 'picture')} without an XML file")
    spellings = {item.label for scene in scenes for item in scene.objects}
    alike = spelt_alike(spellings)
    # VOC numbers no classes, so "Dog" is a slip for "dog". The letters A and a are two classes.
    letters = frozenset(name for name in alike if len(name) == 1)
    if alike - letters:
        notes.append(f"took names spelt alike as one class: {listed(sorted(alike - letters))}")
    apart = frozenset(name for name in spellings if letters and len(name) == 1)
    labels = {class_key(name, apart) for name in spellings}
    classes = {label: number for number, label in enumerate(sorted(labels), 1)}
    return SceneSet(scenes, classes, notes=notes)


def picture_name(file: Path) -> str:
    """The name of the picture that an XML file says it describes, if it can be read."""
    with suppress(InputError):
        return PureWindowsPath(_parse(file).findtext("{*}filename", "").strip()).name
    return ""


def _parse(file: Path) -> ElementTree.Element:
    with reading(file, "a VOC annotation"):
        return ElementTree.parse(file).getroot()


def _draft(id: str, picture: Path, file: Path) -> Draft:
    root = _parse(file)
    with reading(file, "a VOC annotation"):
        # Direct children only: a person's parts have names and boxes too.
        objects = [(str(file), _object(node)) for node in root.findall("{*}object")]
    size = stated_size(root.findtext("{*}size/{*}width"), root.findtext("{*}size/{*}height"))
    return Draft(id, picture, objects, size)


def _object(node: ElementTree.Element) -> Object:
    def text(*tags: str) -> str:
        if not (found := node.findtext("/".join("{*}" + tag for tag in tags), "").strip()):
            raise KeyError(f"<{'/'.join(tags)}>")
        return found

    left, top, right, bottom = (float(text("bndbox", c)) for c in ("xmin", "ymin", "xmax", "ymax"))
    # Tools write equal corners for a click without a drag, which is no object of one pixel.
    box = (left - (left != right), top - (top != bottom), right, bottom)
    degrees = node.findtext("attributes/attribute[name='rotation']/value")
    difficult = node.findtext("{*}difficult", "").strip().lower() in ("1", "1.0", "true")
    return Object(text("name"), rotated(box, float(degrees or 0)), difficult)
