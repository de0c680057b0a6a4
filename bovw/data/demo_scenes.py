"""Generated scenes in which to find a round arrow sign among other shapes."""

import json
from pathlib import Path

import cv2
import numpy as np

from bovw.support.files import atomic_write, write_text

_HEIGHT, _WIDTH = 200, 300


def write_demo_scenes(folder: Path, count: int, seed: int) -> None:
    """Write `count` pictures and their COCO annotations.json. The class is `sign`."""
    images, annotations = [], list[dict[str, object]]()
    for number in range(count):
        picture, boxes = _scene(np.random.default_rng([seed, number]))
        images.append(
            {"id": number, "file_name": f"{number:03}.jpg", "width": _WIDTH, "height": _HEIGHT}
        )
        with atomic_write(folder / f"{number:03}.jpg") as file:
            file.write(cv2.imencode(".jpg", picture)[1].tobytes())
        for box in boxes:
            facts = {"image_id": number, "category_id": 1, "bbox": box, "area": box[2] * box[3]}
            annotations.append({"id": len(annotations) + 1, "iscrowd": 0, **facts})
    data = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "sign"}]}
    write_text(folder / "annotations.json", json.dumps(data))


def _scene(rng: np.random.Generator) -> tuple[np.ndarray, list[list[int]]]:
    def colour() -> list[int]:
        return rng.integers(20, 235, 3).tolist()

    backdrop = rng.integers(70, 210, (4, 6, 3), np.uint8)
    picture, boxes = cv2.resize(backdrop, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_CUBIC), []
    for _ in range(14):
        start, end = rng.integers(0, (_WIDTH, _HEIGHT), (2, 2)).tolist()
        draw = cv2.rectangle if rng.random() < 0.4 else cv2.line
        draw(picture, start, end, colour(), int(rng.integers(1, 4)), cv2.LINE_AA)
    for place in range(6):  # a 3 × 2 grid, so that no shape hides another
        radius, kind = int(rng.integers(12, 36)), rng.integers(4)
        x, y = (
            rng.integers(radius, 100 - radius, 2) + 100 * np.array([place % 3, place // 3])
        ).tolist()
        is_sign = kind == 0
        fill = (
            [int(rng.integers(150, 220)), int(rng.integers(60, 110)), 20] if is_sign else colour()
        )
        if kind < 3:
            cv2.circle(picture, (x, y), radius, fill, cv2.FILLED, cv2.LINE_AA)
        if kind < 2:
            reach = np.array([0, -0.65] if is_sign else [rng.choice([-0.65, 0.65]), 0]) * radius
            tail, tip = (np.rint([x, y] + way * reach).astype(int).tolist() for way in (-1, 1))
            cv2.arrowedLine(
                picture, tail, tip, (240,) * 3, max(2, radius // 6), cv2.LINE_AA, 0, 0.45
            )
        if is_sign:
            boxes.append([x - radius, y - radius, 2 * radius + 1, 2 * radius + 1])
    return (picture + rng.normal(0, 7, picture.shape)).clip(0, 255).astype(np.uint8), boxes
