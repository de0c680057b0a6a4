"""Writing detections in the format that a file's extension asks for."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from bovw.data.annotations import Scene
from bovw.data.names import folded
from bovw.detection.boxes import Detections
from bovw.support.files import write_text
from bovw.support.parameters import show
from bovw.support.tables import write_csv

SUFFIXES = (".txt", ".csv", ".json")


class ResultRow(NamedTuple):
    """One detection, rounded for output."""

    scene: Scene
    name: str
    score: float
    box: list[float]


def result_rows(scenes: Sequence[Scene], found: Sequence[Detections]) -> Iterator[ResultRow]:
    """Go through the detections of every scene."""
    for scene, detections in zip(scenes, found, strict=True):
        scores = detections.scores.round(5).tolist()
        boxes = detections.boxes.round(1).tolist()
        for label, score, box in zip(detections.classes, scores, boxes, strict=True):
            yield ResultRow(scene, detections.names[label], score, box)


def result_paths(path: Path, names: Sequence[str]) -> list[Path]:
    """The files that `write_results` writes for a detector of the classes `names`.

    Lines in PASCAL VOC's .txt format name no class. So with several classes, results.txt becomes
    results_car.txt, results_person.txt and so on.
    """
    if path.suffix.lower() != ".txt" or len(names) == 1:
        return [path]
    paths = []
    seen: Counter[str] = Counter()
    for name in names:
        safe_name = "".join(c if c.isalnum() else quote(c, safe=" ") for c in name)
        # To macOS and Windows, the files of the classes A and a would be one file.
        seen[folded(safe_name)] += 1
        if seen[folded(safe_name)] > 1:
            safe_name += f"+{seen[folded(safe_name)]}"
        paths.append(path.with_stem(f"{path.stem}_{safe_name}"))
    return paths


def write_results(
    path: Path, scenes: Sequence[Scene], found: Sequence[Detections], class_ids: dict[str, int]
) -> None:
    """Write a table (.csv), COCO's result list (.json) or VOC's result lines (.txt)."""
    rows = list(result_rows(scenes, found))
    match path.suffix.lower():
        case ".csv":
            _write_table(path, rows)
        case ".json":
            _write_coco(path, rows, class_ids)
        case _:
            _write_voc(path, rows, list(class_ids))


def _write_table(path: Path, rows: list[ResultRow]) -> None:
    heading = ["path", "class", "score", "left", "top", "right", "bottom"]
    table = [[str(row.scene.path), row.name, row.score, *row.box] for row in rows]
    write_csv(path, [heading, *table])


def _write_coco(path: Path, rows: list[ResultRow], class_ids: dict[str, int]) -> None:
    records = []
    for row in rows:
        left, top, right, bottom = row.box
        records.append(
            {
                "image_id": row.scene.id,
                "category_id": class_ids[row.name],
                "score": row.score,
                "bbox": [left, top, round(right - left, 1), round(bottom - top, 1)],
            }
        )
    write_text(path, json.dumps(records) + "\n")


def _write_voc(path: Path, rows: list[ResultRow], names: list[str]) -> None:
    lines: dict[str, list[str]] = {name: [] for name in names}
    for row in rows:
        left, top, right, bottom = row.box
        edges = " ".join(map(show, (left + 1, top + 1, right, bottom)))  # VOC counts from 1
        lines[row.name].append(f"{row.scene.id} {row.score} {edges}\n")
    for name, file in zip(names, result_paths(path, names), strict=True):
        write_text(file, "".join(lines[name]))
