"""How `bovw detect train` calls each method's public training function, and saves its result."""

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
    """The path of a file beside the model. `Method.side_files` lists the endings."""
    return Path(f"{options.result}{ending}")


def _templates(options: Namespace, name: str | None, **arguments: Any) -> BaseDetector:
    detector = train_detector(name=name, tune=bool(options.tune), **arguments)
    detector.save(options.result)
    return detector


def _parts(options: Namespace, name: str, **arguments: Any) -> BaseDetector:
    start = PartDetector.load(options.model) if options.model else None
    checkpoint = side_file(options, ".checkpoint")
    detector = train_parts(name=name, start=start, checkpoint=checkpoint, **arguments)
    detector.save(options.result)
    checkpoint.unlink()
    return detector


def _network(options: Namespace, name: str | None, **arguments: Any) -> BaseDetector:
    """Train a network, whose classes are those of the scenes whatever the `name`."""
    # Imported here and not lazily, so that a missing library is named before the work.
    from bovw.report.training_curve import curve_picture

    # An earlier model under the name of the result stays whole until this one is finished.
    best_so_far = side_file(options, ".best")

    def keep(best: YoloDetector) -> None:
        iteration, loss, score = best.curve[-1]
        note(f"Iteration {iteration:.0f}: loss {loss:.2f}, validation mAP {score:.3f}")
        best.save(best_so_far)
        save_picture(side_file(options, ".map.png"), curve_picture(best.curve))

    checkpoint = side_file(options, ".checkpoint")
    detector = train_yolo(checkpoint=checkpoint, on_validation=keep, **arguments)
    detector.save(options.result)
    best_so_far.unlink(missing_ok=True)
    return detector


#: Each takes the options, the one class to learn if any, and the arguments that all methods share.
TRAIN_AND_SAVE: dict[str, Callable[..., BaseDetector]] = {
    "hog": _templates,
    "dpm": _parts,
    "yolo": _network,
}
