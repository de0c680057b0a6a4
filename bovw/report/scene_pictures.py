"""Drawing boxes on scenes."""

from pathlib import Path

import cv2
import numpy as np

from bovw.data.annotations import Scene
from bovw.data.decode import read_image
from bovw.data.names import spelt_alike
from bovw.data.pixels import encoded
from bovw.detection.boxes import Detections, cut_out, sides
from bovw.detection.drawing import BLUE, outline
from bovw.detection.evaluation import FALSE_ALARM, HIT, IGNORED, match
from bovw.support.files import atomic_write
from bovw.support.text import printable

# RGB. Light green and dark red differ in grey too.
COLOURS = {HIT: (60, 255, 60), FALSE_ALARM: (225, 0, 30), IGNORED: (170, 170, 170)}
TRUTH, UNJUDGED, PART = BLUE, (255, 215, 0), (255, 255, 255)
LEGEND = "green: hit, red: false alarm, blue: ground truth, grey: difficult"


def drawn_scene(scene: Scene, found: Detections, is_annotated: bool) -> np.ndarray:
    """The RGB picture with its detections."""
    image = read_image(scene.path, colour=True).copy()
    thickness = max(2, round(max(image.shape) / 700))
    verdicts = np.zeros(len(found.scores), int)
    for index, name in enumerate(found.names):
        own = scene.labelled(name, spelt_alike(found.names))
        verdicts[found.classes == index] = match(found.of_class(index), own)[0]
        for item in own.objects:
            outline(image, item.box, COLOURS[IGNORED] if item.difficult else TRUTH, thickness)
    for part in found.parts[~np.isnan(found.parts[..., 0])]:
        outline(image, part, PART, thickness // 2)
    best_first = list(zip(*found, found.classes, verdicts, strict=True))
    for box, score, index, verdict in reversed(best_first):
        colour = COLOURS[verdict] if is_annotated else UNJUDGED
        outline(image, box, colour, thickness)
        label = f"{printable(found.names[index])} " if len(found.names) > 1 else ""
        _tag(image, f"{label}{score:.2f}", box, colour, thickness / 5)
    return image


def _tag(
    image: np.ndarray, text: str, box: np.ndarray, colour: tuple[int, ...], size: float
) -> None:
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)
    x, y = min(round(box[0]), image.shape[1] - width - 4), max(round(box[1]), height + 4)
    cv2.rectangle(image, (x - 1, y - height - 4), (x + width + 3, y), colour, cv2.FILLED)
    ink = (255, 255, 255) if colour == COLOURS[FALSE_ALARM] else (0, 0, 0)
    cv2.putText(image, text, (x + 1, y - 2), cv2.FONT_HERSHEY_SIMPLEX, size, ink, 1, cv2.LINE_AA)


def close_up(scene: Scene, box: np.ndarray, colour: tuple[int, ...], size: int = 220) -> np.ndarray:
    """A square RGB picture of a box and its surroundings."""
    image = read_image(scene.path, colour=True)
    centre = (box[:2] + box[2:]) / 2
    half = 0.8 * sides(box).max()
    rim = int(4 * half / size) + 2  # wide enough to stay pure grey when the picture is reduced
    framed = np.pad(image, ((rim, rim), (rim, rim), (0, 0)), constant_values=235)
    picture = cut_out(framed, np.r_[centre - half, centre + half] + rim, (size, size), 0)
    outline(picture, (box - np.tile(centre - half, 2)) * size / (2 * half), colour, 2)
    return picture


def save_picture(path: Path, rgb: np.ndarray) -> None:
    """Write a PNG or JPEG, as the extension says."""
    with atomic_write(path) as file:
        file.write(encoded(rgb, path.suffix))
