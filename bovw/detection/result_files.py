"""Writing detections in the format that a file's extension asks for."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from bovw.data.annotations import Scene
from bovw.detection.boxes import Detections
from bovw.files import write_text
from bovw.tables import write_csv

SUFFIXES = (".txt", ".csv", ".json")


def rows(
    scenes: Sequence[Scene], found: Sequence[Detections]
) -> Iterator[tuple[Scene, float, Any]]:
    """Each detection's scene, score and box, rounded for output."""
    for scene, (boxes, scores) in zip(scenes, found, strict=True):
        for box, score in zip(boxes.round(1).tolist(), scores.round(5).tolist(), strict=True):
            yield scene, score, box


def write_results(
    path: Path, scenes: Sequence[Scene], found: Sequence[Detections], name: str, class_id: int
) -> None:
    """.txt is VOC's result lines, .csv a table and .json COCO's result list."""
    listed, suffix = rows(scenes, found), path.suffix.lower()
    if suffix == ".csv":
        heading = ["path", "class", "score", "left", "top", "right", "bottom"]
        write_csv(path, [heading, *([str(s.path), name, score, *box] for s, score, box in listed)])
    elif suffix == ".json":
        records = [
            {"image_id": scene.id, "category_id": class_id, "score": score}
            | {"bbox": [left, top, round(right - left, 1), round(bottom - top, 1)]}
            for scene, score, (left, top, right, bottom) in listed
        ]
        write_text(path, json.dumps(records) + "\n")
    else:
        lines = (
            f"{scene.id} {score} {left + 1:.1f} {top + 1:.1f} {right} {bottom}\n"
            for scene, score, (left, top, right, bottom) in listed
        )
        write_text(path, "".join(lines))
