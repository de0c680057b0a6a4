"""`bovw detect test`."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from bovw.cli.console import note
from bovw.cli.detect import Inputs, summarise
from bovw.cli.detect_options import SEARCH, flag
from bovw.cli.requirements import command_line
from bovw.cli.scan_output import print_detections, print_scores
from bovw.data.annotations import Scene, SceneSet, read_scenes, with_few_negatives
from bovw.data.copies import Prints
from bovw.detection import result_files
from bovw.detection.base import BaseDetector
from bovw.detection.boxes import Detections
from bovw.detection.detector import Detector
from bovw.detection.detector_file import load_detector, pictures_file
from bovw.detection.parts.detector import PartDetector
from bovw.detection.scoring import class_index, evaluate, sought_classes
from bovw.report.scene_pictures import LEGEND, drawn_scene, save_picture
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map
from bovw.support.text import listed

_REPORT = "detection_report.pdf"


def test(options: Namespace) -> int:
    """Find objects, and score them where there are annotations. Status 1 if a picture is bad."""
    with _adjusted(load_detector(options.model), options) as detector:
        data = read_scenes(options.data, options.split, purpose="test")
        summarise(data)
        names = sought_classes(detector, data, options.name)
        _check_outputs(options, data, names)
        shown = detector.limits.shown if options.threshold is None else options.threshold
        run = _scan_pictures if data.classes is None else _score_scenes
        return run(options, detector, data, names, shown)


def _score_scenes(
    options: Namespace, detector: BaseDetector, data: SceneSet, names: list[str], shown: float
) -> int:
    scenes = with_few_negatives(data.of_classes(names), options.nb_negatives)
    if not scenes:
        raise InputError(f"No scene has {listed(names)}, and -z 0 leaves out the rest; drop -z.")
    name = names[0] if len(names) == 1 else None
    evaluation = evaluate(detector, scenes, name, options.threshold, options.overlap, options.jobs)
    _write(options, data, scenes, list(evaluation.detections), names, shown)
    if options.report:
        from bovw.report.detection import write_detection_report

        path, command = options.out / _REPORT, command_line(["bovw", *options.argv])
        write_detection_report(path, detector, evaluation, shown, command)
        note(f"The report is in {path}")
    about = _about_pictures(options, detector, data, scenes)
    print_scores(evaluation, shown, about, options.json)
    return 0


def _scan_pictures(
    options: Namespace, detector: BaseDetector, data: SceneSet, names: list[str], shown: float
) -> int:
    """With no score that it could distort, a bad picture does not stop the others."""

    def scan(scene: Scene) -> Detections | str:
        try:
            found = detector.detect(scene.path, options.threshold, options.overlap)
        except InputError as error:
            return str(error)  # without the traceback, which holds the picture
        if len(names) > 1:
            return found
        return found.of_class(class_index(detector, names[0]), names[0])

    outcomes = list(parallel_map(scan, data.scenes, options.jobs, "Scanning scenes"))
    failures = [outcome for outcome in outcomes if isinstance(outcome, str)]
    scenes = [s for s, o in zip(data.scenes, outcomes, strict=True) if isinstance(o, Detections)]
    found = [outcome for outcome in outcomes if isinstance(outcome, Detections)]
    for failure in failures:
        note(f"error: {failure}")
    _write(options, data, scenes, found, names, shown)
    confident = [each.take(each.scores >= shown) for each in found]
    about = _about_pictures(options, detector, data, scenes)
    print_detections(scenes, confident, names, shown, about, options.json)
    return 1 if failures else 0


@contextmanager
def _adjusted(detector: BaseDetector, options: Namespace) -> Iterator[BaseDetector]:
    given = {name: value for name in SEARCH if (value := getattr(options, name)) is not None}

    def only(*allowed: str) -> dict[str, Any]:
        if foreign := [name for name in given if name not in allowed]:
            raise InputError(
                f"{flag(foreign[0])} is not an option for a {detector.method} model; drop it."
            )
        return given

    if isinstance(detector, Detector):
        yield detector.searching(**only("min_size", "max_size", "interval"))
    elif isinstance(detector, PartDetector):
        yield replace(detector, **only("interval", "padding"))
    else:
        from bovw.detection.yolo.detector import YoloDetector
        from bovw.detection.yolo.device import borrowed_pytorch, chosen_device

        assert isinstance(detector, YoloDetector)
        device = chosen_device(only("device").get("device", "auto"))
        with borrowed_pytorch(options.jobs):
            yield replace(detector, device=str(device))


def _about_pictures(
    options: Namespace, detector: BaseDetector, data: SceneSet, scenes: list[Scene]
) -> dict[str, Any]:
    """The split, and how many pictures the detector was trained on; None if it cannot tell."""
    copies = near_copies = None
    if len(detector.prints.digests):
        prints = Prints.of([scene.path for scene in scenes], options.jobs)
        exact, near = detector.prints.copies_among(prints, n_jobs=options.jobs)
        copies, near_copies = int(exact.sum()), int(near.sum())
        if copies or near_copies:
            note(
                f"warning: the training set has {copies} of these {len(scenes)} pictures, and near "
                f"copies or the same camera view of {near_copies} more; the detector may do worse "
                "on fresh ones."
            )
    return {"split": data.split, "training_copies": copies, "near_copies": near_copies}


def _check_outputs(options: Namespace, data: SceneSet, names: list[str]) -> None:
    inputs = Inputs(data, options.data, options.model, pictures_file(options.model))
    if options.result:
        if options.result.suffix.lower() not in result_files.SUFFIXES:
            raise InputError(f"End the name {options.result} with .txt, .csv or .json.")
        inputs.check(result_files.result_paths(options.result, names), "-r")
    if options.images:
        if options.images.resolve() in {scene.path.resolve().parent for scene in data.scenes}:
            raise InputError(
                f"{options.images} holds the pictures themselves; give -i another folder."
            )
        inputs.check(_drawing_paths(options.images, data).values(), "-i")
    if options.report:
        if data.classes is None:
            raise InputError(f"--report needs annotations, and {options.data} has none.")
        import bovw.report.detection  # noqa: F401  a missing library is named before the work

        inputs.check([options.out / _REPORT], "--out")


def _drawing_paths(folder: Path, data: SceneSet) -> dict[Path, Path]:
    """Where each picture is drawn. Its whole name is kept, so that a.png and a.jpg stay apart."""
    pictures = {scene.path: os.path.abspath(scene.path) for scene in data.scenes}
    root = os.path.commonpath([os.path.dirname(whole) for whole in pictures.values()])
    places = {}
    for picture, whole in pictures.items():
        ending = "" if picture.suffix.lower() in (".jpg", ".jpeg", ".png") else ".jpg"
        places[picture] = folder / (os.path.relpath(whole, root) + ending)
    return places


def _write(
    options: Namespace,
    data: SceneSet,
    scenes: list[Scene],
    found: list[Detections],
    names: list[str],
    shown: float,
) -> None:
    """The files of -r and -i."""
    if options.result:
        result_files.write_results(options.result, scenes, found, data.class_ids(names))
        written = [str(path) for path in result_files.result_paths(options.result, names)]
        note(f"The detections are in {listed(written, 3)}")
    if options.images and scenes:
        places, is_annotated = _drawing_paths(options.images, data), data.classes is not None

        def draw(index: int) -> None:
            scene, confident = scenes[index], found[index].take(found[index].scores >= shown)
            save_picture(places[scene.path], drawn_scene(scene, confident, is_annotated))

        list(parallel_map(draw, range(len(scenes)), options.jobs, "Drawing scenes"))
        note(f"The drawings are in {options.images}" + (f" ({LEGEND})" if is_annotated else ""))
