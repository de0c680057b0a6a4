"""The PDF report on a detector's test.

A hit is a detection that matches a true object, a false alarm is one that matches none, and a miss
is an object that was not found. detection/evaluation.py computes AP and the other figures.
"""

from collections.abc import Sequence
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from bovw.data.annotations import Scene
from bovw.detection.base import BaseDetector
from bovw.detection.boxes import areas
from bovw.detection.drawing import BLUE, RED, Colour
from bovw.detection.evaluation import Evaluation
from bovw.detection.matching import FALSE_ALARM
from bovw.report.charts import confusion_chart
from bovw.report.class_scores import (
    CLASS_COLUMNS,
    by_size,
    class_row,
    figure,
    thresholds_in_words,
)
from bovw.report.drawing import ACCENT, INK, house_style, svg
from bovw.report.model_pictures import model_panels
from bovw.report.pages import Assets, add_image, typeset, versions
from bovw.report.scene_pictures import close_up
from bovw.support.files import atomic_write
from bovw.support.parameters import show
from bovw.support.text import counted, printable, shortened

#: The most pictures in a gallery of mistakes, and the most classes whose curves are charted.
_MOST_MISTAKES = 12
_MOST_CURVES = 30


class _GalleryItem(NamedTuple):
    """A false alarm or a missed object, with the name of its class."""

    name: str
    scene: Scene
    box: np.ndarray
    score: float


def write_detection_report(
    path: Path,
    detector: BaseDetector,
    evaluation: Evaluation,
    command: str,
    about_data: Sequence[str] = (),
) -> None:
    """Write the PDF. Hits, false alarms and misses are counted at the evaluation's `threshold`.

    `about_data` are sentences on which scenes were read, and on why the figures may mislead.
    """
    facts = evaluation.class_figures
    thresholds = np.array([each["threshold"] for each in facts])
    hits = sum(each["hits"] for each in facts)
    alarms = sum(each["false_alarms"] for each in facts)
    n_objects = evaluation.n_objects
    panels = model_panels(detector)
    confusion = evaluation.confusion(thresholds)
    assets = {
        "curve.svg": curve_chart(evaluation),
        "confusion.svg": confusion_chart(confusion, [*evaluation.by_class, "(background)"]),
    }
    subject = f"the class {facts[0]['name']}"
    mean = ""
    if len(facts) > 1:
        subject = counted(len(facts), "class")
        mean = "mean "
    figures = {
        "AP at IoU 0.5": evaluation.ap,
        "COCO AP": evaluation.coco["all"],
        "11-point AP": evaluation.sampled_ap(),
        "Dice score": evaluation.dice(thresholds),
    }
    content = {
        "title": f"A {detector.method.title} for {subject}",
        "headlines": [[figure(value), mean + title] for title, value in figures.items()],
        "paragraphs": [
            f"The test has {counted(len(evaluation.scenes), 'scene')} and "
            f"{counted(n_objects, 'object')}. With scores of {thresholds_in_words(thresholds)} or "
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
        "classes": [class_row(each) for each in facts],
        "legend": panels.legend,
        "model": [
            {"panels": [add_image(assets, panel) for panel in row], "caption": caption}
            for row, caption in zip(panels.rows, panels.captions, strict=True)
        ],
        "alarms": _false_alarms(evaluation, assets),
        "misses": _misses(evaluation, assets),
        "n_misses": n_objects - hits,
        "command": command,
        "versions": ", ".join(f"{name} {number}" for name, number in versions().items()),
    }
    pdf = typeset("detection.typ", content, assets)
    with atomic_write(path) as file:
        file.write(pdf)


@house_style()
def curve_chart(evaluation: Evaluation) -> bytes:
    """Chart precision against recall for each class, with a star at its threshold."""
    classes = evaluation.by_class
    names = [name for name in classes if classes[name].n_objects] or list(classes)
    commonest = sorted(names, key=lambda name: -classes[name].n_objects)[:_MOST_CURVES]
    is_alone = len(commonest) == 1
    columns = min(len(commonest), 5)
    rows = ceil(len(commonest) / columns)
    inches = (4.6, 2.9) if is_alone else (6.4, 0.5 + 0.95 * rows)
    chart = Figure(inches)
    for place, name in enumerate(sorted(commonest), start=1):
        axes = chart.add_subplot(rows, columns, place)
        of_class = classes[name]
        scores, recall, precision = of_class.curve
        if len(scores):  # the line starts level, at a recall of 0
            axes.plot(np.r_[0, recall], np.r_[precision[0], precision], color=INK)
        n_shown = int((scores >= of_class.threshold).sum())
        if n_shown:
            point = recall[n_shown - 1], precision[n_shown - 1]
            axes.plot(*point, "*", ms=13 if is_alone else 8, mfc=ACCENT, mec="black", clip_on=False)
        axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1.01), ylim=(0, 1.03))
        axes.grid(color="0.9")
        if len(classes) > 1:
            axes.set_title(f"{shortened(printable(name), 14)} {of_class.ap:.2f}", fontsize=8)
            axes.label_outer()
    return svg(chart)


def _false_alarms(evaluation: Evaluation, assets: Assets) -> list[dict[str, Any]]:
    """Make the gallery of the false alarms with the highest scores."""
    alarms = []
    for name, of_class in evaluation.by_class.items():
        by_scene = zip(of_class.scenes, of_class.detections, of_class.matches, strict=True)
        for scene, found, matched in by_scene:
            for index in np.flatnonzero(matched.verdicts == FALSE_ALARM):
                alarms.append(_GalleryItem(name, scene, found.boxes[index], found.scores[index]))
    alarms.sort(key=lambda alarm: -alarm.score)
    tiles = []
    for alarm in alarms[:_MOST_MISTAKES]:
        label = alarm.name if len(evaluation.by_class) > 1 else "score"
        tiles.append(_tile(assets, alarm, RED, f"{label} {alarm.score:.2f}"))
    return tiles


def _misses(evaluation: Evaluation, assets: Assets) -> list[dict[str, Any]]:
    """Make the gallery of the missed objects: the lowest scores first, and of those the largest."""
    misses = []
    for name, of_class in evaluation.by_class.items():
        for scene, matched in zip(of_class.scenes, of_class.matches, strict=True):
            # An object that is annotated as difficult does not count as missed.
            is_missed = ~matched.is_found(of_class.threshold) & ~scene.difficult
            for index in np.flatnonzero(is_missed):
                score = matched.found_at[index]  # under the threshold, or -inf if never found
                misses.append(_GalleryItem(name, scene, scene.boxes[index], score))
    misses.sort(key=lambda miss: (miss.score, -areas(miss.box)))
    tiles = []
    for miss in misses[:_MOST_MISTAKES]:
        text = f"score {miss.score:.2f}" if miss.score > -np.inf else "never found"
        if len(evaluation.by_class) > 1:
            text = f"{miss.name}: {text}"
        tiles.append(_tile(assets, miss, BLUE, text))
    return tiles


def _tile(assets: Assets, item: _GalleryItem, colour: Colour, text: str) -> dict[str, Any]:
    return {
        "image": add_image(assets, close_up(item.scene, item.box, colour)),
        "file": shortened(item.scene.path.name, 18),
        "text": text,
    }
