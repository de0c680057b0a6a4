"""The PDF report on a detector's test."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bovw.data.annotations import Scene
from bovw.detection.base import BaseDetector
from bovw.detection.boxes import sides
from bovw.detection.evaluation import FALSE_ALARM, Evaluation
from bovw.report.charts import confusion_chart
from bovw.report.class_scores import (
    CLASS_COLUMNS,
    by_size,
    class_facts,
    class_row,
    figure,
    thresholds_in_words,
)
from bovw.report.drawing import ACCENT, INK, house_style, svg
from bovw.report.model_pictures import model_panels
from bovw.report.pages import Assets, add_image, typeset, versions
from bovw.report.scene_pictures import COLOURS, TRUTH, close_up
from bovw.support.files import atomic_write
from bovw.support.parameters import show
from bovw.support.text import counted, printable, shortened

_SHOWN, _CURVES = 12, 30


def write_detection_report(
    path: Path,
    detector: BaseDetector,
    evaluation: Evaluation,
    threshold: np.ndarray,
    command: str,
    about_data: Sequence[str] = (),
) -> None:
    """Write the PDF. Hits, false alarms and misses are counted at each class's `threshold`.

    `about_data` are sentences on which scenes were read, and on why the figures may mislead.
    """
    evaluations = evaluation.by_class
    assets = {"curve.svg": curve_chart(evaluations, threshold)}
    assets["confusion.svg"] = _confusion(evaluation, threshold)
    facts = class_facts(evaluation, threshold)
    hits, alarms = (sum(own[key] for own in facts) for key in ("hits", "false_alarms"))
    n_objects = evaluation.n_objects
    panels = model_panels(detector)
    if len(evaluations) > 1:
        subject, mean = counted(len(evaluations), "class"), "mean "
    else:
        subject, mean = f"the class {next(iter(evaluations))}", ""
    figures = {
        "AP at IoU 0.5": evaluation.ap,
        "COCO AP": evaluation.coco["all"],
        "11-point AP": evaluation.sampled_ap(),
        "Dice score": evaluation.dice(threshold),
    }
    content = {
        "title": f"A {detector.method.title} for {subject}",
        "headlines": [[figure(value), mean + title] for title, value in figures.items()],
        "paragraphs": [
            f"The test has {counted(len(evaluation.scenes), 'scene')} and "
            f"{counted(n_objects, 'object')}. With scores of {thresholds_in_words(threshold)} or "
            f"more, the detector finds {hits} of them and raises {counted(alarms, 'false alarm')}. "
            f"COCO AP is {by_size(evaluation)}.",
            *map(printable, about_data),
            detector.description(),
        ],
        "settings": [
            [name, show(value)]
            for name, value in detector.history.items()
            if not isinstance(value, dict | list)
        ],
        "columns": CLASS_COLUMNS,
        "classes": [class_row(own) for own in facts],
        "legend": panels.legend,
        "model": [
            {"panels": [add_image(assets, panel) for panel in row], "caption": caption}
            for row, caption in zip(panels.rows, panels.captions, strict=True)
        ],
        "alarms": _false_alarms(evaluations, assets),
        "misses": _misses(evaluations, threshold, assets),
        "n_misses": n_objects - hits,
        "command": command,
        "versions": ", ".join(f"{name} {number}" for name, number in versions().items()),
    }
    pdf = typeset("detection.typ", content, assets)
    with atomic_write(path) as file:
        file.write(pdf)


def _confusion(evaluation: Evaluation, threshold: np.ndarray) -> bytes:
    return confusion_chart(evaluation.confusion(threshold), [*evaluation.by_class, "(background)"])


@house_style()
def curve_chart(evaluations: dict[str, Evaluation], threshold: np.ndarray) -> bytes:
    """Precision against recall, with the point at `threshold` marked: a panel for each class."""
    shown = [item for item in evaluations.items() if item[1].n_objects] or [*evaluations.items()]
    shown = sorted(shown, key=lambda item: -item[1].n_objects)[:_CURVES]
    least = dict(zip(evaluations, threshold, strict=True))
    columns = min(len(shown), 5)
    rows = ceil(len(shown) / columns)
    chart = Figure((4.6, 2.9) if len(shown) == 1 else (6.4, 0.5 + 0.95 * rows))
    for place, (name, evaluation) in enumerate(sorted(shown, key=lambda item: item[0])):
        axes = chart.add_subplot(rows, columns, place + 1)
        scores, recall, precision = evaluation.curve
        axes.plot(np.r_[0, recall][: 2 * len(recall)], np.r_[precision[:1], precision], color=INK)
        if kept := int((scores >= least[name]).sum()):
            size = 13 if len(shown) == 1 else 8
            point = recall[kept - 1], precision[kept - 1]
            axes.plot(*point, "*", ms=size, mfc=ACCENT, mec="black", clip_on=False)
        axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1.01), ylim=(0, 1.03))
        axes.grid(color="0.9")
        if len(evaluations) > 1:
            axes.set_title(f"{shortened(printable(name), 14)} {evaluation.ap:.2f}", fontsize=8)
            axes.label_outer()
    return svg(chart)


def _tile(assets: Assets, scene: Scene, box: np.ndarray, colour: Any, text: str) -> dict[str, Any]:
    picture = close_up(scene, box, colour)
    return {
        "image": add_image(assets, picture),
        "file": shortened(scene.path.name, 18),
        "text": text,
    }


def _false_alarms(evaluations: dict[str, Evaluation], assets: Assets) -> list[dict[str, Any]]:
    alarms = [
        (score, scene, box, name if len(evaluations) > 1 else "score")
        for name, own in evaluations.items()
        for scene, found, (verdicts, _) in zip(own.scenes, own.detections, own.matches, strict=True)
        for box, score in zip(*found.take(verdicts == FALSE_ALARM), strict=True)
    ]
    return [
        _tile(assets, scene, box, COLOURS[FALSE_ALARM], f"{label} {score:.2f}")
        for score, scene, box, label in sorted(alarms, key=lambda alarm: -alarm[0])[:_SHOWN]
    ]


def _misses(
    evaluations: dict[str, Evaluation], threshold: np.ndarray, assets: Assets
) -> list[dict[str, Any]]:
    misses = [
        (score, scene, box, f"{name}: " if len(evaluations) > 1 else "")
        for (name, own), least in zip(evaluations.items(), threshold, strict=True)
        for scene, (_, found_at) in zip(own.scenes, own.matches, strict=True)
        for box, score, difficult in zip(scene.boxes, found_at, scene.difficult, strict=True)
        if score < least and not difficult
    ]
    misses.sort(key=lambda miss: (miss[0], -sides(miss[2]).prod()))
    tiles = []
    for score, scene, box, label in misses[:_SHOWN]:
        outcome = f"score {score:.2f}" if score > -np.inf else "never found"
        tiles.append(_tile(assets, scene, box, TRUTH, label + outcome))
    return tiles
