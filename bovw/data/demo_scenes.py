"""Generated scenes in which to find a round arrow sign among other shapes."""

import json
from pathlib import Path

import cv2
import numpy as np

from bovw.support.files import atomic_write, write_text

#: A scene is a grid of square cells with a shape in each, so that no shape hides another.
_COLUMNS, _ROWS = 3, 2
_CELL = 100
_WIDTH, _HEIGHT = _COLUMNS * _CELL, _ROWS * _CELL
#: What a cell may hold. Only the sign, which is blue and points up, is to be found.
_SHAPES = ("sign", "sideways arrow", "disc", "nothing")
#: The distance from a disc's centre to each end of its arrow, as a share of the radius.
_ARROW_REACH = 0.65
_CLUTTER_STROKES = 14


def write_demo_scenes(folder: Path, count: int, seed: int) -> None:
    """Write `count` pictures and their COCO annotations.json. The class is `sign`."""
    images = []
    annotations: list[dict[str, object]] = []
    for number in range(count):
        picture, boxes = _scene(np.random.default_rng([seed, number]))
        name = f"{number:03}.jpg"
        images.append({"id": number, "file_name": name, "width": _WIDTH, "height": _HEIGHT})
        with atomic_write(folder / name) as file:
            file.write(cv2.imencode(".jpg", picture)[1].tobytes())
        for box in boxes:
            facts = {"image_id": number, "category_id": 1, "bbox": box, "area": box[2] * box[3]}
            annotations.append({"id": len(annotations) + 1, "iscrowd": 0, **facts})
    data = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "sign"}]}
    write_text(folder / "annotations.json", json.dumps(data))


def _scene(rng: np.random.Generator) -> tuple[np.ndarray, list[list[int]]]:
    """A BGR picture, and the left, top, width and height of each sign in it."""
    picture = _background(rng)
    boxes = []
    for row, column in np.ndindex(_ROWS, _COLUMNS):
        radius = int(rng.integers(12, 36))
        shape = _SHAPES[rng.integers(len(_SHAPES))]
        corner = np.array([column, row]) * _CELL
        x, y = (corner + rng.integers(radius, _CELL - radius, 2)).tolist()
        _draw_shape(picture, shape, (x, y), radius, rng)
        if shape == "sign":
            boxes.append([x - radius, y - radius, 2 * radius + 1, 2 * radius + 1])
    noisy = picture + rng.normal(0, 7, picture.shape)
    return noisy.clip(0, 255).astype(np.uint8), boxes


def _background(rng: np.random.Generator) -> np.ndarray:
    """Smooth patches of colour, with lines and rectangles across them."""
    patches = rng.integers(70, 210, (4, 6, 3), np.uint8)
    picture = cv2.resize(patches, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_CUBIC)
    for _ in range(_CLUTTER_STROKES):
        start, end = rng.integers(0, (_WIDTH, _HEIGHT), (2, 2)).tolist()
        draw = cv2.rectangle if rng.random() < 0.4 else cv2.line
        draw(picture, start, end, _any_colour(rng), int(rng.integers(1, 4)), cv2.LINE_AA)
    return picture


def _draw_shape(
    picture: np.ndarray, shape: str, centre: tuple[int, int], radius: int, rng: np.random.Generator
) -> None:
    colour = _some_blue(rng) if shape == "sign" else _any_colour(rng)
    if shape == "nothing":
        return
    cv2.circle(picture, centre, radius, colour, cv2.FILLED, cv2.LINE_AA)
    if shape == "disc":
        return
    direction = [0, -1] if shape == "sign" else [rng.choice([-1, 1]), 0]
    reach = np.array(direction) * _ARROW_REACH * radius
    tail = np.rint(centre - reach).astype(int).tolist()
    tip = np.rint(centre + reach).astype(int).tolist()
    thickness = max(2, radius // 6)
    cv2.arrowedLine(picture, tail, tip, (240, 240, 240), thickness, cv2.LINE_AA, tipLength=0.45)


def _any_colour(rng: np.random.Generator) -> list[int]:
    return rng.integers(20, 235, 3).tolist()


def _some_blue(rng: np.random.Generator) -> list[int]:
    return [int(rng.integers(150, 220)), int(rng.integers(60, 110)), 20]
