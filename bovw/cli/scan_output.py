"""What `bovw detect test` prints."""

import json
from typing import Any

from bovw.data.annotations import Scene
from bovw.detection import result_files
from bovw.detection.boxes import Detections
from bovw.detection.evaluation import Evaluation
from bovw.support.text import counted, pad, printable, width


def print_scores(
    evaluation: Evaluation, shown: float, about: dict[str, Any], as_json: bool
) -> None:
    """A few sentences for one class, and a table for several. JSON also has the facts `about`."""
    facts = [_facts(name, own, shown) for name, own in evaluation.by_class.items()]
    means = {"map": evaluation.ap, "map_voc07": evaluation.sampled_ap()}
    if as_json:
        print(json.dumps((facts[0] if len(facts) == 1 else means | {"classes": facts}) | about))
    elif len(facts) == 1:
        _print_class(**facts[0])
    else:
        column = min(max(width(printable(name)) for name in ["class", *evaluation.by_class]), 30)
        print(f"{pad('class', column)}  objects     AP   hits  false alarms")
        for own in facts:
            ap = "-" if own["ap"] is None else f"{own['ap']:.3f}"
            counts = f"{own['n_objects']:9}{ap:>7}{own['hits']:7}{own['false_alarms']:14}"
            print(pad(printable(own["name"]), column) + counts)
        scenes = counted(facts[0]["n_scenes"], "scene")
        print(f"Hits and false alarms are counted at scores of {shown:g} or more, in {scenes}.")
        print(
            f"The mean average precision (mAP) is {means['map']:.3f}; by VOC2007's 11 points, "
            f"{means['map_voc07']:.3f}."
        )


def _facts(name: str, evaluation: Evaluation, shown: float) -> dict[str, Any]:
    hits, alarms = evaluation.counts(shown)
    n_objects = evaluation.n_objects
    return {
        "name": name,
        "n_scenes": len(evaluation.scenes),
        "n_objects": n_objects,
        "ap": evaluation.ap if n_objects else None,
        "ap_voc07": evaluation.sampled_ap() if n_objects else None,
        "dice": evaluation.dice(shown),
        "threshold": shown,
        "hits": hits,
        "false_alarms": alarms,
    }


def _print_class(name: str, n_scenes: int, n_objects: int, hits: int, **rest: Any) -> None:
    print(f"{printable(name)}: {counted(n_objects, 'object')} in {counted(n_scenes, 'scene')}")
    if n_objects:
        print(
            f"The average precision (AP) is {rest['ap']:.3f}; by VOC2007's 11 points, "
            f"{rest['ap_voc07']:.3f}."
        )
    print(
        f"At scores of {rest['threshold']:g} or more: {counted(hits, 'hit')}, {n_objects - hits} "
        f"missed, {counted(rest['false_alarms'], 'false alarm')}; Dice score {rest['dice']:.3f}."
    )


def print_detections(
    scenes: list[Scene],
    found: list[Detections],
    names: list[str],
    shown: float,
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
    print(f"{counted(len(rows), 'detection')} scoring {shown:g} or more in {pictures}")
