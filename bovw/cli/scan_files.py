"""The files that `bovw detect test` writes. Each function does nothing without its option."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from bovw.cli.console import note
from bovw.cli.detect import scene_inputs
from bovw.cli.outputs import drawing_paths
from bovw.cli.requirements import command_line
from bovw.data.annotations import Scene, SceneSet
from bovw.detection.base import BaseDetector
from bovw.detection.boxes import Detections
from bovw.detection.evaluation import Evaluation
from bovw.detection.label_files import CLASS_LIST, label_paths, write_labels
from bovw.detection.result_files import SUFFIXES, result_paths, write_results
from bovw.report.scene_pictures import save_picture
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map
from bovw.support.text import listed
lazy from bovw.report.detection import write_detection_report

_REPORT = "detection_report.pdf"


def check_outputs(
    options: Namespace, detector: BaseDetector, data: SceneSet, names: list[str]
) -> None:
    """Refuse, before the work starts, any output that could not or should not be written."""
    inputs = scene_inputs(data, options.data, *detector.files(options.model))
    if options.result:
        if options.result.suffix.lower() not in SUFFIXES:
            raise InputError(f"End the name {options.result} with .txt, .csv or .json.")
        inputs.check(result_paths(options.result, names), "-r")
    if options.images:
        inputs.check(_drawing_paths(options, data).values(), "-i")
    if options.labels:
        # This is called only for the error that it raises if a label file exists already.
        label_paths(options.labels, data.scenes)
        inputs.check([options.labels / CLASS_LIST], "--labels")
    if options.report:
        if data.classes is None:
            raise InputError(f"--report needs annotations, and {options.data} has none.")
        # Importing the report's code now reveals a missing library before the scan, not after it.
        import bovw.report.detection  # noqa: F401

        inputs.check([options.out / _REPORT], "--out")


def write_report(
    options: Namespace,
    detector: BaseDetector,
    data: SceneSet,
    evaluation: Evaluation,
    warnings: list[str],
) -> None:
    """Write the PDF of `--report`."""
    if not options.report:
        return
    path = options.out / _REPORT
    command = command_line(["bovw", *options.argv])
    about_data = data.summary() + [f"Warning: {warning}" for warning in warnings]
    write_detection_report(path, detector, evaluation, command, about_data)
    note(f"The report is in {path}")


def write_result_file(
    options: Namespace,
    data: SceneSet,
    scenes: Sequence[Scene],
    found: Sequence[Detections],
    names: list[str],
) -> None:
    """Write the detections to the file of `-r`."""
    if not options.result:
        return
    write_results(options.result, scenes, found, data.class_ids(names))
    written = [str(path) for path in result_paths(options.result, names)]
    note(f"The detections are in {listed(written, 3)}")


def write_drawings(
    options: Namespace,
    data: SceneSet,
    scenes: Sequence[Scene],
    draw: Callable[[int], np.ndarray],
    legend: str = "",
) -> None:
    """Save a drawing of each scene in the folder of `-i`. `draw(n)` draws `scenes[n]` in RGB."""
    if not options.images or not scenes:
        return
    places = _drawing_paths(options, data)

    def save(number: int) -> None:
        save_picture(places[scenes[number].path], draw(number))

    list(parallel_map(save, range(len(scenes)), options.jobs, "Drawing scenes"))
    in_brackets = f" ({legend})" if legend else ""
    note(f"The drawings are in {options.images}{in_brackets}")


def write_label_files(
    options: Namespace,
    detector: BaseDetector,
    data: SceneSet,
    scenes: Sequence[Scene],
    shown: Sequence[Detections],
) -> None:
    """Write the detections as YOLO label files, in the folder of `--labels`.

    Label files are never replaced. So call this last, or a run that fails cannot be repeated.
    """
    if not options.labels:
        return
    places = label_paths(options.labels, data.scenes)
    order = data.label_order or detector.history.get("label_order", [])
    write_labels(options.labels, places, scenes, shown, order)
    note(f"The YOLO label files and {CLASS_LIST} are in {options.labels}")


def _drawing_paths(options: Namespace, data: SceneSet) -> dict[Path, Path]:
    return drawing_paths(options.images, [scene.path for scene in data.scenes])
