"""The PDF report on a detector's test."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bovw.data.annotations import Scene
from bovw.detection.base import BaseDetector
from bovw.detection.boxes import sides
from bovw.detection.detector import Detector
from bovw.detection.evaluation import FALSE_ALARM, Evaluation
from bovw.report.drawing import ACCENT, INK, house_style, svg
from bovw.report.model_pictures import model_panels
from bovw.report.pages import Assets, add_image, typeset, versions
from bovw.report.scene_pictures import COLOURS, TRUTH, close_up
from bovw.support.files import atomic_write
from bovw.support.parameters import show
from bovw.support.text import counted, printable, shortened

_SHOWN, _CURVES = 12, 30
_KINDS = {"hog": "A HOG detector", "dpm": "A part model", "yolo": "A YOLO network"}
_STAGES = {
    "mean": "the mean of the training objects, less the mean background",
    "svm": "a linear SVM trained on random negatives",
    "mined": "a linear SVM trained with hard negative mining",
}


def write_detection_report(
    path: Path,
    detector: BaseDetector,
    evaluation: Evaluation,
    threshold: float,
    command: str,
) -> None:
    """Write the PDF. Hits, false alarms and misses are counted at `threshold`."""
    evaluations = evaluation.by_class
    assets = {"curve.svg": curve_chart(evaluations, threshold)}
    hits, alarms = np.sum([e.counts(threshold) for e in evaluations.values()], axis=0).tolist()
    n_objects, first = sum(e.n_objects for e in evaluations.values()), next(iter(evaluations))
    several, panels = len(evaluations) > 1, model_panels(detector)
    figures = {
        "average precision": evaluation.ap,
        "11-point AP (VOC2007)": evaluation.sampled_ap(),
        "Dice score": evaluation.dice(threshold),
    }
    content = {
        "title": f"{_KINDS[detector.method]} for "
        + (counted(len(evaluations), "class") if several else f"the class {first}"),
        "headlines": [
            [f"{figure:.3f}", "mean " * several + title] for title, figure in figures.items()
        ],
        "paragraphs": [
            f"The test has {counted(len(evaluations[first].scenes), 'scene')} and "
            f"{counted(n_objects, 'object')}. With scores of {threshold:g} or more, the "
            f"detector finds {hits} of them and raises {counted(alarms, 'false alarm')}.",
            _about_model(detector),
        ],
        "settings": [[name, show(value)] for name, value in (detector.history or {}).items()],
        "threshold": f"{threshold:g}",
        "strokes": detector.method != "yolo",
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


def _about_model(detector: BaseDetector) -> str:
    if not isinstance(detector, Detector):
        return f"The detector is {detector.summary()}."
    shapes = ", ".join(f"{t.weights.shape[1]} × {t.weights.shape[0]}" for t in detector.templates)
    low, high = detector.size_range()
    kind = _STAGES.get((detector.history or {}).get("stage", ""), "a linear filter")
    second = " A colour-aware SVM judges the best windows again." if detector.rescorer else ""
    return (
        f"The model has {counted(len(detector.templates), 'template')} ({shapes} HOG cells)"
        f"{', each with its mirror image' if detector.mirror_pairs else ''}. A template is {kind}. "
        f"It searches for objects of {low:.0f} to {high:.0f} pixels.{second}"
    )


@house_style()
def curve_chart(evaluations: dict[str, Evaluation], threshold: float) -> bytes:
    """Precision against recall, with the point at `threshold` marked: a panel for each class."""
    shown = [item for item in evaluations.items() if item[1].n_objects] or [*evaluations.items()]
    shown = sorted(shown, key=lambda item: -item[1].n_objects)[:_CURVES]
    columns = min(len(shown), 5)
    rows = -(len(shown) // -columns)
    figure = Figure((4.6, 2.9) if len(shown) == 1 else (6.4, 0.5 + 0.95 * rows))
    for place, (name, evaluation) in enumerate(sorted(shown, key=lambda item: item[0])):
        axes, (scores, recall, precision) = (
            figure.add_subplot(rows, columns, place + 1),
            evaluation.curve,
        )
        axes.plot(np.r_[0, recall][: 2 * len(recall)], np.r_[precision[:1], precision], color=INK)
        if kept := int((scores >= threshold).sum()):
            size = 13 if len(shown) == 1 else 8
            point = recall[kept - 1], precision[kept - 1]
            axes.plot(*point, "*", ms=size, mfc=ACCENT, mec="black", clip_on=False)
        axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1.01), ylim=(0, 1.03))
        axes.grid(color="0.9")
        if len(evaluations) > 1:
            axes.set_title(f"{shortened(printable(name), 14)} {evaluation.ap:.2f}", fontsize=8)
            axes.label_outer()
    return svg(figure)


def _tile(assets: Assets, scene: Scene, box: np.ndarray, colour: Any, text: str) -> dict[str, Any]:
    picture = close_up(scene, box, colour)
    return {"image": add_image(assets, picture), "file": scene.path.name, "text": text}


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
    evaluations: dict[str, Evaluation], threshold: float, assets: Assets
) -> list[dict[str, Any]]:
    misses = [
        (score, scene, box, f"{name}: " if len(evaluations) > 1 else "")
        for name, own in evaluations.items()
        for scene, (_, found_at) in zip(own.scenes, own.matches, strict=True)
        for box, score, difficult in zip(scene.boxes, found_at, scene.difficult, strict=True)
        if score < threshold and not difficult
    ]
    misses.sort(key=lambda miss: (miss[0], -sides(miss[2]).prod()))
    return [
        _tile(
            assets,
            scene,
            box,
            TRUTH,
            label + (f"score {score:.2f}" if score > -np.inf else "never found"),
        )
        for score, scene, box, label in misses[:_SHOWN]
    ]
