"""Drawing boxes on scenes, and a detector's templates."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from bovw.data.annotations import Scene
from bovw.data.decode import read_image
from bovw.data.pixels import encoded, resize
from bovw.detection.boxes import Detections, cut_out, sides
from bovw.detection.detector import Detector
from bovw.detection.evaluation import FALSE_ALARM, HIT, IGNORED, match
from bovw.features.hog import render
from bovw.files import atomic_write

# RGB. Light green and dark red differ in grey too.
COLOURS = {HIT: (60, 255, 60), FALSE_ALARM: (225, 0, 30), IGNORED: (170, 170, 170)}
TRUTH, UNJUDGED = (0, 170, 255), (255, 215, 0)
LEGEND = "green: hit, red: false alarm, blue: ground truth, grey: difficult"


def drawn_scene(scene: Scene, found: Detections, is_annotated: bool) -> np.ndarray:
    """The RGB picture with its detections and, if annotated, its ground truth."""
    image = read_image(scene.path, colour=True).copy()
    thickness = max(2, round(max(image.shape) / 700))
    for item in scene.objects:
        outline(image, item.box, COLOURS[IGNORED] if item.difficult else TRUTH, thickness)
    for box, score, verdict in reversed([*zip(*found, match(found, scene)[0], strict=True)]):
        colour = COLOURS[verdict] if is_annotated else UNJUDGED
        outline(image, box, colour, thickness)
        _tag(image, f"{score:.2f}", box, colour, thickness / 5)
    return image


def outline(image: np.ndarray, box: ArrayLike, colour: tuple[int, ...], thickness: int) -> None:
    """Draw a box on the image."""
    left, top, right, bottom = np.rint(box).astype(int).tolist()
    cv2.rectangle(image, (left, top), (right - 1, bottom - 1), colour, thickness)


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
    image, centre = read_image(scene.path, colour=True), (box[:2] + box[2:]) / 2
    half = 0.8 * sides(box).max()
    framed = cv2.copyMakeBorder(image, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(235, 235, 235))
    picture = cut_out(framed, np.r_[centre - half, centre + half] + 1, (size, size), 0)
    outline(picture, (box - np.tile(centre - half, 2)) * size / (2 * half), colour, 2)
    return picture


def model_panels(detector: Detector) -> list[list[np.ndarray]]:
    """For each template, RGB pictures of the mean positive and the weights for and against."""
    rows = []
    for template, mean in zip(detector.templates, detector.mean_positives, strict=True):
        # Drawn as one, so that both halves share a scale of brightness.
        both = render(np.concatenate([template.weights, -template.weights]), 32)
        halves = np.split(cv2.cvtColor(both, cv2.COLOR_GRAY2RGB), 2)
        rows.append([resize(mean, *halves[0].shape[1::-1]), *halves])
    return rows


def model_sheet(detector: Detector) -> np.ndarray:
    """`model_panels` as one labelled RGB picture."""
    rows = model_panels(detector)
    column = max(170, *(row[0].shape[1] for row in rows)) + 16
    sheet = np.full((36 + sum(len(row[0]) + 16 for row in rows), 3 * column + 16, 3), 255, np.uint8)
    for place, title in enumerate(["mean positive", "edges for", "edges against"]):
        left, top = 16 + place * column, 36
        cv2.putText(
            sheet, title, (left, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (0, 0, 0), 1, cv2.LINE_AA
        )
        for row in rows:
            height, width, _ = row[place].shape
            sheet[top : top + height, left : left + width] = row[place]
            top += height + 16
    return sheet


def save_picture(path: Path, rgb: np.ndarray) -> None:
    """Write a PNG or JPEG, as the extension says."""
    with atomic_write(path) as file:
        file.write(encoded(rgb, path.suffix))
