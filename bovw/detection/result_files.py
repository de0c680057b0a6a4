"""Writing detections in the format that a file's extension asks for."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from bovw.data.annotations import Scene
from bovw.data.names import folded
from bovw.detection.boxes import Detections
from bovw.support.files import write_text
from bovw.support.parameters import show
from bovw.support.tables import write_csv

SUFFIXES = (".txt", ".csv", ".json")


def rows(
    scenes: Sequence[Scene], found: Sequence[Detections]
) -> Iterator[tuple[Scene, int, float, Any]]:
    """Each detection's scene, class index, score and box, rounded for output."""
    for scene, own in zip(scenes, found, strict=True):
        columns = own.classes.tolist(), own.scores.round(5).tolist(), own.boxes.round(1).tolist()
        for row in zip(*columns, strict=True):
            yield scene, *row


def result_paths(path: Path, names: Sequence[str]) -> list[Path]:
    """The files that `write_results` writes. VOC's lines name no class, so each has its own."""
    if path.suffix.lower() != ".txt" or len(names) == 1:
        return [path]
    paths = []
    seen: Counter[str] = Counter()
    for name in names:
        spelt = "".join(c if c.isalnum() else quote(c, safe=" ") for c in name)
        # To macOS and Windows, the files of the classes A and a would be one file.
        seen[folded(spelt)] += 1
        if seen[folded(spelt)] > 1:
            spelt += f"+{seen[folded(spelt)]}"
        paths.append(path.with_stem(f"{path.stem}_{spelt}"))
    return paths


def write_results(
    path: Path, scenes: Sequence[Scene], found: Sequence[Detections], class_ids: dict[str, int]
) -> None:
    """.txt is VOC's result lines, .csv a table and .json COCO's result list."""
    listed = rows(scenes, found)
    suffix = path.suffix.lower()
    names = list(class_ids)
    if suffix == ".csv":
        heading = ["path", "class", "score", "left", "top", "right", "bottom"]
        table = [
            [str(scene.path), names[index], score, *box] for scene, index, score, box in listed
        ]
        write_csv(path, [heading, *table])
    elif suffix == ".json":
        records = [
            {"image_id": scene.id, "category_id": class_ids[names[index]], "score": score}
            | {"bbox": [left, top, round(right - left, 1), round(bottom - top, 1)]}
            for scene, index, score, (left, top, right, bottom) in listed
        ]
        write_text(path, json.dumps(records) + "\n")
    else:
        lines: list[list[str]] = [[] for _ in names]
        for scene, index, score, (left, top, right, bottom) in listed:
            edges = " ".join(map(show, (left + 1, top + 1, right, bottom)))
            lines[index].append(f"{scene.id} {score} {edges}\n")
        for file, own in zip(result_paths(path, names), lines, strict=True):
            write_text(file, "".join(own))
