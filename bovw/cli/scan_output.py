"""What `bovw detect test` prints."""

import json
from typing import Any

import numpy as np

from bovw.data.annotations import Scene
from bovw.detection import result_files
from bovw.detection.boxes import Detections
from bovw.detection.evaluation import Evaluation
from bovw.report.class_scores import (
    CLASS_COLUMNS,
    by_size,
    class_facts,
    class_row,
    figure,
    thresholds_in_words,
)
from bovw.support.text import counted, pad, printable, width


def print_scores(
    evaluation: Evaluation, shown: np.ndarray, about: dict[str, Any], as_json: bool
) -> None:
    """A few sentences for one class, and a table for several. JSON also has the facts `about`."""
    facts = class_facts(evaluation, shown)
    coco = evaluation.coco
    if as_json:
        has_objects = evaluation.n_objects > 0
        aps = {"map": evaluation.ap, "map_voc07": evaluation.sampled_ap()}
        means = {key: ap if has_objects else None for key, ap in aps.items()}
        sizes = {f"map_coco_{size}".removesuffix("_all"): ap for size, ap in coco.items()}
        by_class = facts[0] if len(facts) == 1 else {"classes": facts}
        print(json.dumps(means | sizes | by_class | about))
        return
    if len(facts) == 1:
        _print_class(**facts[0])
    else:
        _print_table(facts)
        print(
            f"In {counted(len(evaluation.scenes), 'scene')}, the mean average precision (mAP) at "
            f"IoU 0.5 is {evaluation.ap:.3f}; by VOC2007's 11 points, "
            f"{evaluation.sampled_ap():.3f}."
        )
    if evaluation.n_objects:
        print(f"COCO's AP at IoU 0.50 to 0.95 is {figure(coco['all'])}: {by_size(evaluation)}.")


def _print_table(facts: list[dict[str, Any]]) -> None:
    rows = [CLASS_COLUMNS, *map(class_row, facts)]
    column = min(max(width(printable(row[0])) for row in rows), 30)
    for name, *cells in rows:
        sized = (
            f"{cell:>{max(len(head), 5)}}" for cell, head in zip(cells, rows[0][1:], strict=True)
        )
        print(pad(printable(name), column), *sized, sep="  ")


def _print_class(name: str, n_scenes: int, n_objects: int, hits: int, **rest: Any) -> None:
    print(f"{printable(name)}: {counted(n_objects, 'object')} in {counted(n_scenes, 'scene')}")
    print(
        f"At scores of {rest['threshold']:g} or more: {counted(hits, 'hit')}, {n_objects - hits} "
        f"missed, {counted(rest['false_alarms'], 'false alarm')}; precision "
        f"{figure(rest['precision'])}, recall {figure(rest['recall'])}, "
        f"Dice score {rest['dice']:.3f}."
    )
    if n_objects:
        print(
            f"The average precision (AP) is {rest['ap']:.3f}; by VOC2007's 11 points, "
            f"{rest['ap_voc07']:.3f}."
        )


def print_detections(
    scenes: list[Scene],
    found: list[Detections],
    names: list[str],
    shown: np.ndarray,
    about: dict[str, Any],
    as_json: bool,
) -> None:
    """A line for each detection, with its class if there are several."""
    rows = list(result_files.rows(scenes, found))
    if as_json:
        records = [
            {"path": str(scene.path), "class": names[index], "score": score, "box": box}
            for scene, index, score, box in rows
        ]
        print(json.dumps({"detections": records} | about))
        return
    labels = ["class", *map(printable, names)]
    column = min(max(map(width, labels)), 30)
    heading, *labels = (pad(label, column) + "  " if len(names) > 1 else "" for label in labels)
    if rows:
        print(f" score   left    top  right bottom  {heading}path")
    for scene, index, score, box in rows:
        edges = "".join(f"{edge:7.0f}" for edge in box)
        print(f"{score:6.2f}{edges}  {labels[index]}{printable(str(scene.path))}")
    pictures = counted(len(scenes), "picture")
    least = thresholds_in_words(shown)
    print(f"{counted(len(rows), 'detection')} scoring {least} or more in {pictures}")
