"""The PDF report on a detector's test."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bovw.detection.boxes import sides
from bovw.detection.detector import Detector
from bovw.detection.evaluation import FALSE_ALARM, Evaluation
from bovw.files import atomic_write
from bovw.parameters import show
from bovw.report.drawing import ACCENT, INK, house_style, svg
from bovw.report.pages import Assets, add_image, typeset, versions
from bovw.report.scene_pictures import COLOURS, TRUTH, close_up, model_panels
from bovw.text import counted

_SHOWN = 12
_STAGES = {
    "mean": "the mean of the training objects, less the mean background",
    "svm": "a linear SVM trained on random negatives",
    "mined": "a linear SVM trained with hard negative mining",
}


def write_detection_report(
    path: Path, detector: Detector, evaluation: Evaluation, threshold: float, command: str
) -> None:
    """Write the PDF. Hits, false alarms and misses are counted at `threshold`."""
    assets = {"curve.svg": curve_chart(evaluation, threshold)}
    hits, alarms = evaluation.counts(threshold)
    history = detector.history or {}
    content = {
        "name": detector.name,
        "headlines": [
            [f"{evaluation.ap:.3f}", "average precision"],
            [f"{evaluation.sampled_ap():.3f}", "11-point AP (VOC2007)"],
            [f"{evaluation.dice(threshold):.3f}", "Dice score"],
        ],
        "paragraphs": [
            f"The test has {counted(len(evaluation.scenes), 'scene')} and "
            f"{counted(evaluation.n_objects, 'object')}. With scores of {threshold:g} or more, the "
            f"detector finds {hits} of them and raises {counted(alarms, 'false alarm')}.",
            _about_model(detector),
        ],
        "settings": [[name, show(value)] for name, value in history.items()],
        "threshold": f"{threshold:g}",
        "model": [[add_image(assets, panel) for panel in row] for row in model_panels(detector)],
        "alarms": _false_alarms(evaluation, assets),
        "misses": _misses(evaluation, threshold, assets),
        "n_misses": evaluation.n_objects - hits,
        "command": command,
        "versions": ", ".join(f"{name} {number}" for name, number in versions().items()),
    }
    pdf = typeset("detection.typ", content, assets)
    with atomic_write(path) as file:
        file.write(pdf)


def _about_model(detector: Detector) -> str:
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
def curve_chart(evaluation: Evaluation, threshold: float) -> bytes:
    """Precision against recall, with the point at `threshold` marked."""
    scores, recall, precision = evaluation.curve
    figure = Figure((4.6, 2.9))
    axes = figure.subplots()
    axes.plot(np.r_[0, recall][: 2 * len(recall)], np.r_[precision[:1], precision], color=INK)
    if kept := int((scores >= threshold).sum()):
        axes.plot(
            recall[kept - 1],
            precision[kept - 1],
            "*",
            ms=13,
            mfc=ACCENT,
            mec="black",
            clip_on=False,
        )
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1.01), ylim=(0, 1.03))
    axes.grid(color="0.9")
    return svg(figure)


def _false_alarms(evaluation: Evaluation, assets: Assets) -> list[dict[str, Any]]:
    judged = zip(evaluation.scenes, evaluation.detections, evaluation.matches, strict=True)
    alarms = [
        (score, scene, box)
        for scene, found, (verdicts, _) in judged
        for box, score in zip(*found.take(verdicts == FALSE_ALARM), strict=True)
    ]
    return [
        {"image": add_image(assets, close_up(scene, box, COLOURS[FALSE_ALARM]))}
        | {"file": scene.path.name, "text": f"score {score:.2f}"}
        for score, scene, box in sorted(alarms, key=lambda alarm: -alarm[0])[:_SHOWN]
    ]


def _misses(evaluation: Evaluation, threshold: float, assets: Assets) -> list[dict[str, Any]]:
    misses = [
        (score, scene, box)
        for scene, (_, found_at) in zip(evaluation.scenes, evaluation.matches, strict=True)
        for box, score, difficult in zip(scene.boxes, found_at, scene.difficult, strict=True)
        if score < threshold and not difficult
    ]
    misses.sort(key=lambda miss: (miss[0], -sides(miss[2]).prod()))
    return [
        {"image": add_image(assets, close_up(scene, box, TRUTH)), "file": scene.path.name}
        | {"text": f"score {score:.2f}" if np.isfinite(score) else "never found"}
        for score, scene, box in misses[:_SHOWN]
    ]
