"""YOLO labels: a text file a picture, with class, centre x, y, width and height as fractions."""

from pathlib import Path

from bovw.data.annotations import formats
from bovw.data.annotations.descriptions import ClassNames, names_of_labels
from bovw.data.annotations.fitting import Draft, enclosing, fitted
from bovw.data.annotations.scenes import Box, Object, SceneSet, scene_ids
from bovw.data.annotations.text_files import read_lines, reading
from bovw.support.errors import InputError
from bovw.support.text import counted


def read_files(files: dict[Path, Path | None], given: Path, stated: ClassNames | None) -> SceneSet:
    """The scenes of pictures and their label files. One without a file has no objects.

    `given` is the data set's folder, and `stated` the names in its description, if it has one.
    """
    folders = sorted({file.parent for file in files.values() if file})
    names_in = {folder: names_of_labels(folder, given, stated) for folder in folders}
    drafts = []
    for id, (picture, file) in zip(scene_ids([*files]), files.items(), strict=True):
        objects = _objects(file, names_in[file.parent]) if file else []
        drafts.append(Draft(id, picture, objects, in_fractions=True))
    scenes, notes = fitted(drafts)
    if unlabelled := sum(file is None for file in files.values()):
        notes.append(f"took {counted(unlabelled, 'picture')} without a label file as empty")
    lists = names_in.values()
    classes = {name: number for names in lists for number, name in sorted(names.by_id.items())}
    unnamed = {item.label for scene in scenes for item in scene.objects} - classes.keys()
    classes |= {label: int(label) for label in sorted(unnamed, key=int)}
    if len(set(classes.values())) < len(classes):  # folders that were labelled with other lists
        classes = {name: number for number, name in enumerate(classes)}
    return SceneSet(scenes, classes, files=[n.file for n in lists if n.file], notes=notes)


def _objects(file: Path, names: ClassNames) -> list[tuple[str, Object]]:
    objects = []
    for place, line in read_lines(file):
        try:
            with reading(place, "class, centre x, centre y, width and height, or a polygon"):
                objects.append((place, _object(line, names)))
        except InputError:
            if (format := formats.format_of(file)) and format not in formats.OWN:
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
    rest = values[4:]
    visibilities = set(rest[2::3])
    has_keypoints |= len(rest) % 3 == 0 and 2 in visibilities and visibilities <= {0, 1, 2}
    has_track_id = len(rest) == 1 and rest[0].is_integer()
    if has_keypoints or has_track_id:
        values = values[:4]
    if len(values) < 4 or len(values) % 2:
        raise ValueError(f"it has {len(values) + 1} values")
    if max(values) > 1.5:
        raise InputError("the box is impossible; divide pixels by the picture's size.")
    if len(values) > 4:
        return enclosing(values)
    x, y, width, height = values
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2
