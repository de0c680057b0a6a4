"""The German Traffic Sign Detection Benchmark: gt.txt, with inclusive corners that count from 0."""

import re
from pathlib import Path

from bovw.data.annotations.scenes import (
    Object,
    PictureIndex,
    Scene,
    SceneSet,
    fitted,
    read_lines,
    reading,
)
from bovw.data.folders import loose_pictures
from bovw.errors import InputError

_GROUPS = {
    "prohibitory": [*range(6), *range(7, 11), 15, 16],
    "danger": [11, *range(18, 32)],
    "mandatory": range(33, 41),
}
# Bends, turns, "straight or turn" and "keep to one side", each to the left and to the right.
_MIRROR_PAIRS = {"19": "20", "33": "34", "36": "37", "38": "39"}
_MIRROR_IMAGES = _MIRROR_PAIRS | {second: first for first, second in _MIRROR_PAIRS.items()}


def read_ground_truth(path: Path) -> SceneSet:
    """Every picture beside the file. Those that it does not list have no signs."""
    pictures = PictureIndex(loose_pictures(path.parent))  # the numbered subfolders hold crops
    objects: dict[Path, list[Object]] = {picture: [] for picture in pictures.paths}
    for row, (place, line) in enumerate(read_lines(path)):
        separator = "[;\t]" if re.search("[;\t]", line) else ","
        cells = [text for cell in re.split(separator, line) if (text := cell.strip(' "'))]
        is_heading = row == 0 and len(cells) == 6 and all(cell[0].isalpha() for cell in cells)
        if cells and not is_heading:
            with reading(place, "file;left;top;right;bottom;class"):
                picture = pictures.find(cells[0])
                objects[picture] += fitted(cells[0], picture, [_sign(cells[1:])]).objects
    scenes = [Scene(picture.stem, picture, signs) for picture, signs in objects.items()]
    ids = {int(sign.label) for signs in objects.values() for sign in signs} | {*range(43)}
    groups = {name: [str(number) for number in members] for name, members in _GROUPS.items()}
    return SceneSet(scenes, {str(number): number for number in sorted(ids)}, groups, _MIRROR_IMAGES)


def _sign(cells: list[str]) -> Object:
    if len(cells) != 5:
        raise ValueError(f"it has {len(cells) + 1} values, not 6")
    for cell in cells:
        if re.fullmatch(r"[1-9][.,]\d{3}", cell):
            raise InputError(f"{cell} could be thousands or a decimal; remove the separator.")
    left, top, right, bottom, label = (float(cell.replace(",", ".")) for cell in cells)
    return Object(str(int(label)), (left, top, right + 1, bottom + 1))
