"""How `bovw detect train` calls each method's public training function, and saves its result.

There is a function here for each `--method`: rigid HOG templates, a deformable part model (DPM)
and a YOLO network. detect_train.py picks one from the table at the end.

`options.result` is the model file to write. A checkpoint is a file beside it, from which an
interrupted training can go on.
"""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bovw.cli.console import note
from bovw.detection.base import BaseDetector
from bovw.report.scene_pictures import save_picture
lazy from bovw.detection.parts.detector import PartDetector
lazy from bovw.detection.parts.training import train_parts
lazy from bovw.detection.templates.training import train_detector
lazy from bovw.detection.yolo.detector import YoloDetector
lazy from bovw.detection.yolo.training import train_yolo


def side_file(options: Namespace, ending: str) -> Path:
    """The path of a file beside the model, such as signs.npz.checkpoint for signs.npz."""
    return Path(f"{options.result}{ending}")


def _train_templates(options: Namespace, class_name: str | None, **shared: Any) -> BaseDetector:
    detector = train_detector(name=class_name, tune=bool(options.tune), **shared)
    detector.save(options.result)
    return detector


def _train_part_model(options: Namespace, class_name: str, **shared: Any) -> BaseDetector:
    # With --model, training goes on from an existing model.
    start = PartDetector.load(options.model) if options.model else None
    checkpoint = side_file(options, ".checkpoint")
    detector = train_parts(name=class_name, start=start, checkpoint=checkpoint, **shared)
    detector.save(options.result)
    checkpoint.unlink()
    return detector


def _train_network(options: Namespace, class_name: str | None, **shared: Any) -> BaseDetector:
    """Train a network on every class that is annotated in the scenes.

    `class_name` is not needed: if the user chose one class, the scenes already have no other.
    """
    # This needs Matplotlib. A lazy import would find it missing only at the first validation.
    from bovw.report.training_curve import curve_picture

    # The best network so far has its own file, so an interrupted run spoils no earlier model.
    best_so_far = side_file(options, ".best")

    def save_progress(best: YoloDetector) -> None:
        iteration, loss, score = best.curve[-1]
        note(f"Iteration {iteration:.0f}: loss {loss:.2f}, validation mAP {score:.3f}")
        best.save(best_so_far)
        save_picture(side_file(options, ".map.png"), curve_picture(best.curve))

    checkpoint = side_file(options, ".checkpoint")
    detector = train_yolo(checkpoint=checkpoint, on_validation=save_progress, **shared)
    detector.save(options.result)
    best_so_far.unlink(missing_ok=True)
    return detector


#: The function for each `--method`. All are called as `function(options, class_name, **shared)`.
#: `class_name` is the one class to learn, or None for every class. `shared` is passed on to the
#: training function: `scenes`, `settings`, `n_jobs`, `mirror_pairs` and `validation`.
TRAIN_AND_SAVE: dict[str, Callable[..., BaseDetector]] = {
    "hog": _train_templates,
    "dpm": _train_part_model,
    "yolo": _train_network,
}
