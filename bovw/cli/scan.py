"""`bovw detect test`."""

import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np

from bovw.cli.console import note
from bovw.cli.detect_options import SEARCH, flag
from bovw.cli.inputs import check_not_an_input, check_writable
from bovw.cli.requirements import command_line
from bovw.cli.scan_output import print_detections, print_scores
from bovw.data.annotations import Scene, SceneSet, read_scenes, with_few_negatives
from bovw.data.annotations.scenes import class_key
from bovw.detection import result_files
from bovw.detection.base import BaseDetector
from bovw.detection.boxes import Findings
from bovw.detection.detector import Detector
from bovw.detection.detector_file import load_detector
from bovw.detection.evaluation import by_class
from bovw.detection.parts.detector import PartDetector
from bovw.errors import InputError
from bovw.parallel import parallel_map
from bovw.report.scene_pictures import LEGEND, drawn_scene, save_picture
from bovw.text import listed


def test(options: Namespace) -> int:
    """Find objects, and score them where there are annotations. Status 1 if a picture is bad."""
    detector = _adjusted(load_detector(options.model), options)
    data = read_scenes(options.data)
    annotated, classes = data.classes is not None, _chosen_classes(detector, data, options.name)
    names = list(classes.values())
    _check_outputs(options, data, names)
    if annotated:
        data = replace(
            data, scenes=with_few_negatives(data.of_classes(names), options.nb_negatives)
        )
    if not data.scenes:
        raise InputError(f"No scene has {listed(names)}, and -z 0 leaves out the rest; drop -z.")
    limits = detector.limits
    shown, kept = limits.shown, limits.curve if annotated else limits.kept
    if options.threshold is not None:
        shown = kept = options.threshold

    def scan(scene: Scene) -> Findings | InputError:
        try:
            found = detector.find(scene.path, kept, options.overlap)
        except InputError as error:
            if annotated:  # a score over some of the scenes would mislead
                raise
            return InputError(str(error))  # without the traceback, which holds the picture
        found = found.take(np.isin(found.classes, list(classes)))
        return found._replace(classes=np.searchsorted(list(classes), found.classes))

    outcomes = list(parallel_map(scan, data.scenes, options.jobs, "Scanning scenes"))
    failures = [str(outcome) for outcome in outcomes if isinstance(outcome, InputError)]
    scenes = [s for s, o in zip(data.scenes, outcomes, strict=True) if isinstance(o, Findings)]
    found = [outcome for outcome in outcomes if isinstance(outcome, Findings)]
    confident = [each.take(each.scores >= shown) for each in found]
    truth = {name: [scene.labelled(name) for scene in scenes] for name in names}
    for failure in failures:
        note(f"error: {failure}")
    if options.result:
        result_files.write_results(options.result, scenes, found, data.class_ids(names))
        written = listed(
            [str(path) for path in result_files.result_paths(options.result, names)], 3
        )
        note(f"The detections are in {written}")
    if options.images and scenes:
        _draw(options, truth, confident, annotated)
    if not annotated:
        print_detections(scenes, confident, names, shown, options.json)
        return 1 if failures else 0
    evaluations = by_class(truth, found)
    if options.report:
        from bovw.report.detection import write_detection_report

        path, command = options.out / "detection_report.pdf", command_line(["bovw", *options.argv])
        write_detection_report(path, detector, evaluations, shown, command)
        note(f"The report is in {path}")
    print_scores(evaluations, shown, options.json)
    return 0


def only_class(data: SceneSet, hint: str = "") -> str:
    """The set's one class, or the one that a word of `hint` names."""
    known = [*data.groups, *(data.classes or {})]
    hinted = [name for name in known if f" {class_key(name)} " in f" {class_key(hint)} "]
    for candidates in (list(data.classes or {}), [name for name in hinted if not name.isdigit()]):
        if len(candidates) == 1:
            return candidates[0]
    have = listed(known, 100) or "none"
    raise InputError(f"Say which class to find with --name; the annotations have: {have}.")


def _adjusted(detector: BaseDetector, options: Namespace) -> BaseDetector:
    given = {name: value for name in SEARCH if (value := getattr(options, name)) is not None}
    if isinstance(detector, Detector):
        detector = detector.searching(*(given.pop(name, None) for name in SEARCH[:3]))
    elif isinstance(detector, PartDetector):
        detector = replace(
            detector, **{name: given.pop(name) for name in SEARCH[2:4] if name in given}
        )
    else:
        from bovw.detection.yolo.detector import YoloDetector
        from bovw.detection.yolo.device import chosen_device, use_threads

        assert isinstance(detector, YoloDetector)
        use_threads(options.jobs)
        detector = replace(detector, device=str(chosen_device(given.pop("device", "auto"))))
    if given:
        raise InputError(
            f"{flag(next(iter(given)))} is not an option for a {detector.method} model; drop it."
        )
    return detector


def _chosen_classes(detector: BaseDetector, data: SceneSet, name: str | None) -> dict[int, str]:
    """The name under which each class that is looked for is reported, by its index in the model."""
    if not name and isinstance(detector, PartDetector) and data.classes is not None:
        return {0: only_class(data, hint=detector.name)}  # its file holds no name
    if len(detector.names) == 1:
        return {0: name or detector.names[0]}
    chosen = {
        index: own
        for index, own in enumerate(detector.names)
        if not name or class_key(own) == class_key(name)
    }
    if not chosen:
        raise InputError(f"The model has no class {name!r}; it has: {listed(detector.names, 100)}.")
    return chosen


def _check_outputs(options: Namespace, data: SceneSet, names: list[str]) -> None:
    if options.result:
        if options.result.suffix.lower() not in result_files.SUFFIXES:
            raise InputError(f"End the name {options.result} with .txt, .csv or .json.")
        for path in result_files.result_paths(options.result, names):
            check_not_an_input(path, "-r", options.data, options.model)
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
    options: Namespace, truth: dict[str, list[Scene]], found: list[Findings], annotated: bool
) -> None:
    views = list(zip(*truth.values(), strict=True))
    paths = [view[0].path.absolute() for view in views]
    root = Path(os.path.commonpath([path.parent for path in paths]))

    def draw(index: int) -> None:
        # The whole name is kept, so that a.png and a.jpg do not become one file.
        place = options.images / paths[index].relative_to(root)
        suffix = "" if place.suffix.lower() in (".jpg", ".jpeg", ".png") else ".jpg"
        picture = drawn_scene(views[index], found[index], list(truth), annotated)
        save_picture(Path(f"{place}{suffix}"), picture)

    list(parallel_map(draw, range(len(views)), options.jobs, "Drawing scenes"))
    note(f"The drawings are in {options.images}" + (f" ({LEGEND})" if annotated else ""))
