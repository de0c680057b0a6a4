"""`bovw detect`."""

import json
import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from bovw.cli.console import note
from bovw.cli.inputs import check_png, check_writable
from bovw.cli.requirements import command_line
from bovw.data.annotations import Scene, SceneSet, read_crops, read_scenes
from bovw.data.decode import UnreadableImageError
from bovw.data.demo_scenes import write_demo_scenes
from bovw.detection import result_files
from bovw.detection.boxes import Detections
from bovw.detection.detector import CONFIDENT, Detector
from bovw.detection.detector_file import load_detector, save_detector
from bovw.detection.evaluation import Evaluation
from bovw.detection.settings import PARAMETERS, DetectorSettings
from bovw.detection.training import train_detector, tune_c
from bovw.errors import InputError
from bovw.parallel import parallel_map
from bovw.report.scene_pictures import LEGEND, drawn_scene, model_sheet, save_picture
from bovw.text import counted, listed, printable


def train(options: Namespace) -> None:
    """Train a detector and save it."""
    given = {name: value for name in PARAMETERS if (value := getattr(options, name)) is not None}
    settings = DetectorSettings(**given)
    _check_output(options.result, "-r", options.data)
    if options.negatives:
        data = read_crops(
            options.data, options.negatives, options.name or options.data.resolve().name
        )
    else:
        data = read_scenes(options.data)
    if data.classes is None:
        raise InputError(
            f"{options.data} has no annotations; give an annotated set, or for a folder of crops "
            "add --negatives DIR."
        )
    if not options.name and len(data.classes) != 1:
        known = listed([*data.groups, *data.classes], 100) or "none"
        raise InputError(f"Say which class to find with --name; the annotations have: {known}.")
    name = options.name or next(iter(data.classes))
    scenes, facts = data.of_class(name), dict[str, Any]()
    if options.tune:
        facts["validation_ap"] = by_c = tune_c(scenes, name, settings, options.jobs)
        settings = replace(settings, C=max(by_c, key=by_c.__getitem__))
        for C, ap in by_c.items() if not options.json else ():
            print(f"C = {C:<7g} validation AP {ap:.3f}{'  <- best' if C == settings.C else ''}")
    detector = train_detector(scenes, name, settings, options.jobs)
    save_detector(detector, options.result)
    facts |= {"model": str(options.result), "name": name, **(detector.history or {})}
    if options.json:
        print(json.dumps(facts))
        return
    print(f"Trained on {counted(facts['objects'], 'object')} in {counted(len(scenes), 'scene')}.")
    print(_describe(detector))
    print(f"The detector is in {options.result}")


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
            return UnreadableImageError(str(error))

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
        _check_output(options.result, "-r", options.data, options.model)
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


def _check_output(file: Path, option: str, *inputs: Path) -> None:
    annotations = [path / name for path in inputs for name in ("gt.txt", "annotations.json")]
    if file.resolve() in [path.resolve() for path in (*inputs, *annotations)]:
        raise InputError(f"{file} is one of the inputs; give {option} another name.")
    check_writable(file, option)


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


def show(options: Namespace) -> None:
    """Draw the mean positive and the weights of each template."""
    detector = load_detector(options.model)
    output = options.output or Path(f"{options.model.stem}_template.png")
    check_png(output, options.model)
    save_picture(output, model_sheet(detector))
    print(_describe(detector))
    print(f"The drawing is in {output}")


def _describe(detector: Detector) -> str:
    shapes = listed([f"{t.weights.shape[1]}x{t.weights.shape[0]}" for t in detector.templates], 10)
    low, high = detector.size_range()
    return (
        f"{printable(detector.name)}: {counted(len(detector.templates), 'template')} of {shapes} "
        f"cells, for objects of {low:.0f} to {high:.0f} pixels."
    )


def demo(options: Namespace) -> None:
    """Write generated training and test scenes, and say what to run on them."""
    folder = options.folder
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; name a new folder.")
    write_demo_scenes(folder / "train", 30, seed=0)
    write_demo_scenes(folder / "test", 20, seed=1)
    print(f"Generated scenes with round arrow signs are in {folder}. Try:")
    for words in (["train", folder / "train", "-r"], ["test", folder / "test", "-m"]):
        print("  " + command_line(["bovw", "detect", *map(str, words), "sign.npz"]))
