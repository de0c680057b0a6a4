"""Reading the gt.txt of the German Traffic Sign Detection Benchmark.

A line is file;left;top;right;bottom;class, with inclusive corners that count from 0.
"""

import re
from pathlib import Path

from bovw.data.annotations.box_cleaning import RawScene, cleaned_scenes
from bovw.data.annotations.formats import GTSDB
from bovw.data.annotations.paths import in_picture_folder
from bovw.data.annotations.picture_finder import PictureFinder
from bovw.data.annotations.scene_set import SceneSet
from bovw.data.annotations.scenes import Object, scene_ids
from bovw.data.annotations.survey import annotation_files
from bovw.data.annotations.text_files import read_lines, reading
from bovw.data.folders import find_pictures, loose_pictures
from bovw.support.errors import InputError

_CLASS_COUNT = 43
#: The three groups of classes that the benchmark scores.
_GROUPS = {
    "prohibitory": [*range(6), *range(7, 11), 15, 16],
    "danger": [11, *range(18, 32)],
    "mandatory": range(33, 41),
}
# Signs that are each other's mirror image, by class number.
# They are bends, turns, "straight or turn" and "keep to one side", to the left and the right.
_MIRROR_PAIRS = {"19": "20", "33": "34", "36": "37", "38": "39"}
_MIRROR_IMAGES = _MIRROR_PAIRS | {second: first for first, second in _MIRROR_PAIRS.items()}


def read_ground_truth(path: Path) -> SceneSet:
    """Read every picture beside a gt.txt. Those that it does not list have no signs."""
    folder = path.parent
    # Pictures in the folder itself come first, since GTSDB's subfolders hold cut-out signs.
    pictures = loose_pictures(folder) or in_picture_folder(list(find_pictures(folder)), folder)
    finder = PictureFinder(folder, pictures)
    by_picture = {}
    for scene_id, picture in zip(scene_ids(pictures), pictures, strict=True):
        by_picture[picture] = RawScene(scene_id, picture)
    for row, (place, line) in enumerate(read_lines(path)):
        cells = _cells(line)
        is_heading = row == 0 and len(cells) == 6 and all(cell[0].isalpha() for cell in cells)
        if cells and not is_heading:
            with reading(place, "file;left;top;right;bottom;class"):
                sign = _sign(cells[1:])
                by_picture[finder.find(cells[0])].objects.append((place, sign))
    raw_scenes = list(by_picture.values())
    formats_here = list(annotation_files(folder, nested=False).values())
    if formats_here.count(GTSDB) > 1:
        # A picture that this file does not list may have its signs in another file, so is dropped.
        raw_scenes = [raw for raw in raw_scenes if raw.objects]
    scenes, notes = cleaned_scenes(raw_scenes)

    ids = {int(sign.label) for scene in scenes for sign in scene.objects}
    return SceneSet(
        scenes,
        classes={str(number): number for number in sorted(ids.union(range(_CLASS_COUNT)))},
        groups={name: list(map(str, members)) for name, members in _GROUPS.items()},
        mirror_images=dict(_MIRROR_IMAGES),
        files=[path],
        notes=notes,
    )


def _cells(line: str) -> list[str]:
    """A line's cells that are not empty. Beside semicolons or tabs, a comma is a decimal mark."""
    separator = "[;\t]" if re.search("[;\t]", line) else ","
    cells = [cell.strip(' "') for cell in re.split(separator, line)]
    return [cell for cell in cells if cell]


def _sign(cells: list[str]) -> Object:
    if len(cells) != 5:
        raise ValueError(f"it has {len(cells) + 1} values, not 6")
    for cell in cells:
        if re.fullmatch(r"[1-9][.,]\d{3}", cell):
            raise InputError(f"{cell} could be thousands or a decimal; remove the separator.")
    left, top, right, bottom, label = (float(cell.replace(",", ".")) for cell in cells)
    return Object(str(int(label)), (left, top, right + 1, bottom + 1))
