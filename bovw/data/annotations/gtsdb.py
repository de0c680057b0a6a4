"""The German Traffic Sign Detection Benchmark: gt.txt, with inclusive corners that count from 0."""

import re
from pathlib import Path

from bovw.data.annotations.fitting import Draft, fitted
from bovw.data.annotations.formats import GTSDB
from bovw.data.annotations.picture_index import PictureIndex
from bovw.data.annotations.scenes import Object, SceneSet, scene_ids
from bovw.data.annotations.survey import described_files, in_picture_folder
from bovw.data.annotations.text_files import read_lines, reading
from bovw.data.folders import find_pictures, loose_pictures
from bovw.support.errors import InputError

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
    folder = path.parent
    # Beside the scenes, numbered subfolders hold crops.
    pictures = loose_pictures(folder) or in_picture_folder([*find_pictures(folder)], folder)
    index = PictureIndex(folder, pictures)
    drafts = {p: Draft(id, p) for id, p in zip(scene_ids(pictures), pictures, strict=True)}
    for row, (place, line) in enumerate(read_lines(path)):
        separator = "[;\t]" if re.search("[;\t]", line) else ","
        cells = [text for cell in re.split(separator, line) if (text := cell.strip(' "'))]
        is_heading = row == 0 and len(cells) == 6 and all(cell[0].isalpha() for cell in cells)
        if cells and not is_heading:
            with reading(place, "file;left;top;right;bottom;class"):
                sign = _sign(cells[1:])
                drafts[index.find(cells[0])].objects.append((place, sign))
    if [*described_files(folder, nested=False).values()].count(GTSDB) > 1:
        # The other pictures may belong to the other file.
        drafts = {picture: draft for picture, draft in drafts.items() if draft.objects}
    scenes, notes = fitted([*drafts.values()])
    ids = {int(sign.label) for scene in scenes for sign in scene.objects} | {*range(43)}
    classes = {str(number): number for number in sorted(ids)}
    groups = {name: [str(number) for number in members] for name, members in _GROUPS.items()}
    return SceneSet(scenes, classes, groups, dict(_MIRROR_IMAGES), files=[path], notes=notes)


def _sign(cells: list[str]) -> Object:
    if len(cells) != 5:
        raise ValueError(f"it has {len(cells) + 1} values, not 6")
    for cell in cells:
        if re.fullmatch(r"[1-9][.,]\d{3}", cell):
            raise InputError(f"{cell} could be thousands or a decimal; remove the separator.")
    left, top, right, bottom, label = (float(cell.replace(",", ".")) for cell in cells)
    return Object(str(int(label)), (left, top, right + 1, bottom + 1))
