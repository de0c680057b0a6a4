"""What `bovw detect test` prints.

AP (average precision) is the area under a class's precision-recall curve, and mAP is its mean over
the classes. IoU is the intersection of two boxes over their union. The benchmarks VOC2007 and COCO
each compute AP in their own way; see detection/evaluation.py.
"""

import json
from typing import Any

import numpy as np

from bovw.cli.table import print_table
from bovw.data.annotations import Scene
from bovw.detection.boxes import Detections
from bovw.detection.evaluation import Evaluation
from bovw.detection.result_files import ResultRow, result_rows
from bovw.report.class_scores import CLASS_COLUMNS, by_size, class_row, figure, thresholds_in_words
from bovw.support.text import counted, printable


def print_scores(evaluation: Evaluation, about: dict[str, Any], *, as_json: bool) -> None:
    """Print sentences for one class, or a table for several. `about` adds entries to the JSON."""
    if as_json:
        print(json.dumps(_json_scores(evaluation) | about))
        return
    classes = evaluation.class_figures
    if len(classes) == 1:
        _print_class(classes[0])
    else:
        alignment = "<" + ">" * (len(CLASS_COLUMNS) - 1)
        print_table([CLASS_COLUMNS, *map(class_row, classes)], alignment)
        print(
            f"In {counted(len(evaluation.scenes), 'scene')}, the mean average precision (mAP) at "
            f"IoU 0.5 is {evaluation.ap:.3f}; by VOC2007's 11 points, "
            f"{evaluation.sampled_ap():.3f}."
        )
    if evaluation.n_objects:
        coco = figure(evaluation.coco["all"])
        print(f"COCO's AP at IoU 0.50 to 0.95 is {coco}: {by_size(evaluation)}.")


def _json_scores(evaluation: Evaluation) -> dict[str, Any]:
    scores: dict[str, Any] = {"map": None, "map_voc07": None}
    if evaluation.n_objects:
        scores = {"map": evaluation.ap, "map_voc07": evaluation.sampled_ap()}
    for size, ap in evaluation.coco.items():
        key = "map_coco" if size == "all" else f"map_coco_{size}"
        scores[key] = ap
    classes = evaluation.class_figures
    if len(classes) == 1:
        return scores | classes[0]
    return scores | {"classes": classes}


def _print_class(facts: dict[str, Any]) -> None:
    objects = counted(facts["n_objects"], "object")
    print(f"{printable(facts['name'])}: {objects} in {counted(facts['n_scenes'], 'scene')}")
    hits = counted(facts["hits"], "hit")
    missed = facts["n_objects"] - facts["hits"]
    alarms = counted(facts["false_alarms"], "false alarm")
    print(
        f"At scores of {facts['threshold']:g} or more: {hits}, {missed} missed, {alarms}; "
        f"precision {figure(facts['precision'])}, recall {figure(facts['recall'])}, "
        f"Dice score {facts['dice']:.3f}."
    )
    if facts["n_objects"]:
        print(
            f"The average precision (AP) is {facts['ap']:.3f}; by VOC2007's 11 points, "
            f"{facts['ap_voc07']:.3f}."
        )


def print_detections(
    scenes: list[Scene],
    found: list[Detections],
    thresholds: np.ndarray,
    about: dict[str, Any],
    *,
    as_json: bool,
) -> None:
    """Print a row for each detection. `thresholds` has one for each class that was looked for."""
    rows = list(result_rows(scenes, found))
    if as_json:
        records = [
            {"path": str(row.scene.path), "class": row.name, "score": row.score, "box": row.box}
            for row in rows
        ]
        print(json.dumps({"detections": records} | about))
        return
    if rows:
        _print_rows(rows, with_classes=len(thresholds) > 1)
    detections = counted(len(rows), "detection")
    pictures = counted(len(scenes), "picture")
    print(f"{detections} scoring {thresholds_in_words(thresholds)} or more in {pictures}")


def _print_rows(rows: list[ResultRow], with_classes: bool) -> None:
    table = [["score", "left", "top", "right", "bottom", "class", "path"]]
    for row in rows:
        edges = [f"{edge:.0f}" for edge in row.box]
        table.append([f"{row.score:.2f}", *edges, row.name, str(row.scene.path)])
    if with_classes:
        print_table(table, ">>>>><<")
    else:
        without_classes = [[*numbers, path] for *numbers, _class, path in table]
        print_table(without_classes, ">>>>><")
