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

_GROUPS = {
    "prohibitory": [*range(6), *range(7, 11), 15, 16],
    "danger": [11, *range(18, 32)],
    "mandatory": range(33, 41),
}


def read_ground_truth(path: Path) -> SceneSet:
    """Every picture beside the file. Those that it does not list have no signs."""
    pictures = PictureIndex(loose_pictures(path.parent))  # the numbered subfolders hold crops
    objects: dict[Path, list[Object]] = {picture: [] for picture in pictures.paths}
    for row, (place, line) in enumerate(read_lines(path)):
        cells = [
            cell.strip(' "')
            for cell in re.split("[;\t]" if re.search("[;\t]", line) else ",", line)
        ]
        if not any(cells) or (
            row == 0
            and len(cells) >= 6
            and not re.search(r"^[\d.]+$", cells[1])
            and not cells[5].isdigit()
        ):
            continue  # an empty row from a spreadsheet, or a heading
        with reading(place, "file;left;top;right;bottom;class"):
            name, *numbers = filter(None, cells)
            left, top, right, bottom, label = (float(n.replace(",", ".")) for n in numbers)
            sign, picture = (
                Object(f"{label:g}", (left, top, right + 1, bottom + 1)),
                pictures.find(name),
            )
            objects[picture] += fitted(name, picture, [sign]).objects
    scenes = [Scene(picture.stem, picture, signs) for picture, signs in objects.items()]
    ids = {int(float(sign.label)) for signs in objects.values() for sign in signs} | {*range(43)}
    groups = {name: [str(number) for number in members] for name, members in _GROUPS.items()}
    return SceneSet(scenes, {str(number): number for number in sorted(ids)}, groups)
