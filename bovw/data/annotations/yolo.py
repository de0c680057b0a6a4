"""Reading YOLO labels: a text file a picture, with a line for each object.

A line has the class's number, then the box's centre x, centre y, width and height as fractions.
Some lines have a polygon's corners instead. Others go on after the box with values that are
ignored: *keypoints*, such as a person's joints, or a *track id* that follows an object in a video.
"""

from pathlib import Path

from bovw.data.annotations import formats
from bovw.data.annotations.box_cleaning import RawScene, cleaned_scenes
from bovw.data.annotations.geometry import around_polygon
from bovw.data.annotations.scene_set import SceneSet
from bovw.data.annotations.scenes import Box, Object, Scene, scene_ids
from bovw.data.annotations.text_files import read_lines, reading
from bovw.data.annotations.yolo_config import ClassNames
from bovw.data.annotations.yolo_names import names_of_labels
from bovw.support.errors import InputError
from bovw.support.text import counted

#: A box may reach a little beyond its picture. A larger value is in pixels.
_MOST_FRACTION = 1.5


def read_files(files: dict[Path, Path | None], given: Path, stated: ClassNames | None) -> SceneSet:
    """Read pictures with their label files. A picture without a file has no objects.

    `given` is the data set's folder. `stated` has the class names in its yaml or .data, if any.
    """
    folders = sorted({file.parent for file in files.values() if file})
    names_in = {folder: names_of_labels(folder, given, stated) for folder in folders}
    raw_scenes = []
    for scene_id, (picture, file) in zip(scene_ids(list(files)), files.items(), strict=True):
        objects = _objects(file, names_in[file.parent]) if file else []
        raw_scenes.append(RawScene(scene_id, picture, objects, in_fractions=True))
    scenes, notes = cleaned_scenes(raw_scenes)
    if unlabelled := list(files.values()).count(None):
        notes.append(f"took {counted(unlabelled, 'picture')} without a label file as empty")
    name_lists = list(names_in.values())
    name_files = [names.file for names in name_lists if names.file]
    return SceneSet(scenes, _classes(name_lists, scenes), files=name_files, notes=notes)


def _classes(name_lists: list[ClassNames], scenes: list[Scene]) -> dict[str, int]:
    """The number of each class, by its name. A class without a name is called by its number."""
    classes = {}
    for names in name_lists:
        for number, name in sorted(names.by_id.items()):
            classes[name] = number
    unnamed = {item.label for scene in scenes for item in scene.objects} - classes.keys()
    classes |= {label: int(label) for label in sorted(unnamed, key=int)}
    # Folders with different lists of names may give two classes one number. Then renumber them all.
    if len(set(classes.values())) < len(classes):
        return {name: number for number, name in enumerate(classes)}
    return classes


def _objects(file: Path, names: ClassNames) -> list[tuple[str, Object]]:
    objects = []
    for place, line in read_lines(file):
        try:
            with reading(place, "class, centre x, centre y, width and height, or a polygon"):
                objects.append((place, _object(line, names)))
        except InputError:
            # If the file is in another tool's format, saying so helps more than naming the line.
            format = formats.format_of(file)
            if format and format not in formats.READABLE:
                raise formats.refusal(file, format) from None
            raise
    return objects


def _object(line: str, names: ClassNames) -> Object:
    number, *values = map(float, line.replace(",", ".").split())
    if number < 0 or not number.is_integer():
        raise ValueError(f"{number:g} is no class number")
    if names.by_id and number not in names.by_id:
        raise InputError(
            f"class {number:g} is not among the {len(names.by_id)} of {names.file}, which count "
            "from 0; add it there, or correct the line."
        )
    label = names.by_id.get(int(number), str(int(number)))
    return Object(label, _box(values, names.has_keypoints))


def _box(values: list[float], has_keypoints: bool) -> Box:
    """The box of a line's values, which may be a polygon, or go on with keypoints or a track id."""
    rest = values[4:]
    is_track_id = len(rest) == 1 and rest[0].is_integer()
    if has_keypoints or is_track_id or _are_keypoints(rest):
        values = values[:4]
    if len(values) < 4 or len(values) % 2:
        raise ValueError(f"it has {len(values) + 1} values")
    if max(values) > _MOST_FRACTION:
        raise InputError("the box is impossible; divide pixels by the picture's size.")
    if len(values) > 4:
        return around_polygon(values)
    x, y, width, height = values
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def _are_keypoints(values: list[float]) -> bool:
    """Whether values are triples of x, y and a visibility of 0, 1 or 2.

    At least one visibility must be 2, since a polygon's values can be 0 and 1 too.
    """
    visibilities = set(values[2::3])
    return len(values) % 3 == 0 and 2 in visibilities and visibilities <= {0, 1, 2}
