"""`bovw detect test`."""

import json
import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from bovw.cli.console import note
from bovw.cli.inputs import check_not_an_input, check_writable
from bovw.cli.requirements import command_line
from bovw.data.annotations import Scene, SceneSet, read_scenes
from bovw.detection import result_files
from bovw.detection.boxes import Detections
from bovw.detection.detector import CONFIDENT, Detector
from bovw.detection.detector_file import load_detector
from bovw.detection.evaluation import Evaluation
from bovw.errors import InputError
from bovw.parallel import parallel_map
from bovw.report.scene_pictures import LEGEND, drawn_scene, save_picture
from bovw.text import counted, printable


def test(options: Namespace) -> int:
    """Find objects, and score them where there are annotations. Status 1 if a picture is bad."""
    detector = load_detector(options.model).searching(
        options.min_size, options.max_size, options.interval
    )
    data, name = read_scenes(options.data), options.name or detector.name
    annotated = data.classes is not None
    scenes = data.of_class(name) if annotated else data.scenes
    _check_test_outputs(options, data)
    shown = CONFIDENT if options.threshold is None else options.threshold
    kept = (-1.5 if annotated else -1) if options.threshold is None else options.threshold

    def scan(scene: Scene) -> Detections | InputError:
        try:
            return detector.detect(scene.path, kept, options.overlap)
        except InputError as error:
            if annotated:  # a score over some of the scenes would mislead
                raise
            return InputError(str(error))  # without the traceback, which holds the picture

    outcomes = list(parallel_map(scan, scenes, options.jobs, "Scanning scenes"))
    failures = [str(outcome) for outcome in outcomes if isinstance(outcome, InputError)]
    scenes = [s for s, o in zip(scenes, outcomes, strict=True) if isinstance(o, Detections)]
    found = [outcome for outcome in outcomes if isinstance(outcome, Detections)]
    confident = [each.take(each.scores >= shown) for each in found]
    for failure in failures:
        note(f"error: {failure}")
    if options.result:
        result_files.write_results(options.result, scenes, found, name, data.class_id(name))
        note(f"The detections are in {options.result}")
    if options.images and scenes:
        _draw(options, scenes, confident, annotated)
    if annotated:
        _print_scores(options, replace(detector, name=name), Evaluation(scenes, found), shown)
    else:
        _print_detections(options, scenes, confident, shown)
    return 1 if failures else 0


def _check_test_outputs(options: Namespace, data: SceneSet) -> None:
    if options.result:
        if options.result.suffix.lower() not in result_files.SUFFIXES:
            raise InputError(f"End the name {options.result} with .txt, .csv or .json.")
        check_not_an_input(options.result, "-r", options.data, options.model)
    if options.images:
        if options.images.resolve() in {scene.path.resolve().parent for scene in data.scenes}:
            raise InputError(
                f"{options.images} holds the pictures themselves; give -i another folder."
            )
        check_writable(options.images / "scene.jpg", "-i")
    if options.report:
        if data.classes is None:
            raise InputError(f"--report needs annotations, and {options.data} has none.")
        import bovw.report.detection  # noqa: F401  a missing library is named before the work

        check_writable(options.out / "detection_report.pdf", "--out")


def _draw(
    options: Namespace, scenes: list[Scene], found: list[Detections], annotated: bool
) -> None:
    root = Path(os.path.commonpath([scene.path.absolute().parent for scene in scenes]))

    def draw(index: int) -> None:
        # The whole name is kept, so that a.png and a.jpg do not become one file.
        place = options.images / scenes[index].path.absolute().relative_to(root)
        suffix = "" if place.suffix.lower() in (".jpg", ".jpeg", ".png") else ".jpg"
        save_picture(Path(f"{place}{suffix}"), drawn_scene(scenes[index], found[index], annotated))

    list(parallel_map(draw, range(len(scenes)), options.jobs, "Drawing scenes"))
    note(f"The drawings are in {options.images}" + (f" ({LEGEND})" if annotated else ""))


def _print_scores(
    options: Namespace, detector: Detector, evaluation: Evaluation, shown: float
) -> None:
    if options.report:
        from bovw.report.detection import write_detection_report

        path, command = options.out / "detection_report.pdf", command_line(["bovw", *options.argv])
        write_detection_report(path, detector, evaluation, shown, command)
        note(f"The report is in {path}")
    (hits, alarms), n_objects = evaluation.counts(shown), evaluation.n_objects
    ap, ap_voc07, dice = evaluation.ap, evaluation.sampled_ap(), evaluation.dice(shown)
    if options.json:
        facts = {"name": detector.name, "n_scenes": len(evaluation.scenes), "n_objects": n_objects}
        facts |= {"ap": ap if n_objects else None, "ap_voc07": ap_voc07 if n_objects else None}
        print(
            json.dumps(
                facts | {"dice": dice, "threshold": shown, "hits": hits, "false_alarms": alarms}
            )
        )
        return
    objects, scenes = counted(n_objects, "object"), counted(len(evaluation.scenes), "scene")
    print(f"{printable(detector.name)}: {objects} in {scenes}")
    if n_objects:
        print(f"The average precision (AP) is {ap:.3f}; by VOC2007's 11 points, {ap_voc07:.3f}.")
    print(
        f"At scores of {shown:g} or more: {counted(hits, 'hit')}, {n_objects - hits} missed, "
        f"{counted(alarms, 'false alarm')}; Dice score {dice:.3f}."
    )


def _print_detections(
    options: Namespace, scenes: list[Scene], found: list[Detections], shown: float
) -> None:
    rows = list(result_files.rows(scenes, found))
    if options.json:
        records = [
            {"path": str(scene.path), "score": score, "box": box} for scene, score, box in rows
        ]
        print(json.dumps({"detections": records}))
        return
    if rows:
        print(" score   left    top  right bottom  path")
    for scene, score, box in rows:
        print(
            f"{score:6.2f}{''.join(f'{edge:7.0f}' for edge in box)}  {printable(str(scene.path))}"
        )
    pictures = counted(len(scenes), "picture")
    print(f"{counted(len(rows), 'detection')} scoring {shown:g} or more in {pictures}")
