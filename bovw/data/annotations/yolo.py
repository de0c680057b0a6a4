"""YOLO labels: a text file a picture, with class, centre x, y, width and height as fractions."""

import re
from pathlib import Path

import yaml

from bovw.data.annotations.scenes import (
    Object,
    Scene,
    SceneSet,
    fitted,
    read_lines,
    read_text,
    reading,
)
from bovw.data.decode import read_size
from bovw.errors import InputError

_NAME_FILES = ("classes.txt", "obj.names", "classes.names", "data.yaml", "dataset.yaml")


def label_file(picture: Path) -> Path | None:
    """The labels beside a picture, or in the `labels` twin of its `images` folder."""
    places = [picture.absolute().with_suffix(".txt")]
    for folder in places[0].parents:
        if folder.name == "images":
            places.append(folder.with_name("labels") / places[0].relative_to(folder))
    return next((place for place in places if place.is_file()), None)


def read_labels(files: dict[Path, Path | None], root: Path) -> SceneSet:
    """The scenes of these pictures and their label files. One without a file has no objects."""
    folders = {file.parent for file in files.values() if file}
    for stray in sorted(
        {t for folder in folders for t in folder.glob("[!.]*.txt")} - {*files.values()}
    ):
        if stray.name not in _NAME_FILES and re.match(r"\s*\d+(\s+[\d.]+){4}", read_text(stray)):
            raise InputError(f"{stray}: its picture is missing; add it or remove the file.")
    names = _class_names([*sorted(folders), root.absolute(), *root.absolute().parents[:2]])
    scenes = [_scene(picture, file, names) for picture, file in files.items()]
    used = names or {int(item.label): item.label for scene in scenes for item in scene.objects}
    return SceneSet(scenes, {name: number for number, name in sorted(used.items())})


def _class_names(folders: list[Path]) -> dict[int, str]:
    for path in (folder / name for folder in folders for name in _NAME_FILES):
        if path.is_file() and path.suffix != ".yaml":
            return dict(enumerate(line for _, line in read_lines(path)))
        if path.is_file():
            with reading(path, "YAML with a list of names"):
                try:
                    names = yaml.load(read_text(path), yaml.BaseLoader)["names"]  # all as text
                except yaml.YAMLError:
                    raise ValueError("bad syntax") from None
                pairs = names.items() if isinstance(names, dict) else enumerate(names)
                return {int(number): str(name) for number, name in pairs}
    return {}


def _scene(picture: Path, file: Path | None, names: dict[int, str]) -> Scene:
    lines, objects = read_lines(file) if file else [], []
    width, height = size = read_size(picture)
    for place, line in lines:
        with reading(place, "class, centre x, centre y, width and height"):
            number, x, y, w, h = map(float, line.replace(",", ".").split())
            if max(x, y, w, h) > 1.5:
                raise InputError("the box is impossible; divide pixels by the picture's size.")
            if names and number not in names:
                raise InputError(f"class {number:g} is not among the {len(names)} named ones.")
            box = (
                (x - w / 2) * width,
                (y - h / 2) * height,
                (x + w / 2) * width,
                (y + h / 2) * height,
            )
            item = Object(names.get(int(number), str(int(number))), box)
            objects += fitted(picture.stem, picture, [item], size).objects
    return Scene(picture.stem, picture, objects)
