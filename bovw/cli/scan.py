"""The command `bovw detect test`: find objects, and score them where there are annotations.

A scene is a picture in which objects are looked for, and its annotations are their true boxes.
scan_output.py prints the results, and scan_files.py writes the files that the options ask for.
"""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from bovw.cli.console import note
from bovw.cli.detect import given_options
from bovw.cli.detect_options import SEARCH
from bovw.cli.scan_files import (
    check_outputs,
    write_drawings,
    write_label_files,
    write_report,
    write_result_file,
)
from bovw.cli.scan_output import print_detections, print_scores
from bovw.data.annotations import Scene, SceneSet, read_scenes, with_few_negatives
from bovw.data.copies import Fingerprints
from bovw.detection.base import BaseDetector
from bovw.detection.boxes import Detections
from bovw.detection.detector_file import load_detector
from bovw.detection.evaluation import LEGEND
from bovw.detection.scoring import (
    class_index,
    evaluate,
    shown_thresholds,
    sought_classes,
    unscored_objects,
)
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map
from bovw.support.text import listed


def test(options: Namespace) -> int:
    """Run a detector on the data. The exit status is 1 if a picture could not be scanned."""
    saved = load_detector(options.model)
    method = saved.method
    changes = given_options(options, SEARCH, method.search, f"for a {method.name} model")
    with saved.adjusted(changes, options.jobs) as detector:
        data = read_scenes(options.data, options.split, purpose="test")
        for line in data.summary():
            note(line)
        names = sought_classes(detector, data, options.name)
        check_outputs(options, detector, data, names)
        if data.classes is None:  # there are no annotations
            return _scan_pictures(options, detector, data, names)
        _score_scenes(options, detector, data, names)
        return 0


def _score_scenes(
    options: Namespace, detector: BaseDetector, data: SceneSet, names: list[str]
) -> None:
    """Look for the classes `names` in annotated scenes, and judge the detections."""
    every_scene = data.of_classes(names)
    scenes = with_few_negatives(every_scene, options.nb_negatives)
    if not scenes:
        raise InputError(f"No scene has {listed(names)}, and -z 0 leaves out the rest; drop -z.")
    name = names[0] if len(names) == 1 else None
    evaluation = evaluate(detector, scenes, name, options.threshold, options.overlap, options.jobs)

    copies, warnings = _training_copies(detector, scenes, options.jobs)
    unscored = unscored_objects(every_scene)
    if unscored and not options.name:
        others = listed([f"{label} ({count})" for label, count in unscored.most_common()])
        warnings.append(f"the figures leave out classes that the model lacks: {others}")
    for warning in warnings:
        note(f"warning: {warning}")

    shown = [found.above(evaluation.threshold) for found in evaluation.detections]
    write_report(options, detector, data, evaluation, warnings)
    write_result_file(options, data, scenes, evaluation.detections, names)
    write_drawings(options, data, scenes, evaluation.draw, LEGEND)
    write_label_files(options, detector, data, scenes, shown)
    about = {"split": data.split, **copies, "unscored": dict(unscored)}
    print_scores(evaluation, about, as_json=options.json)


def _scan_pictures(
    options: Namespace, detector: BaseDetector, data: SceneSet, names: list[str]
) -> int:
    """Look for the classes `names` in plain pictures. A bad one does not stop the others."""

    def scan(scene: Scene) -> Detections | str:
        try:
            found = detector.detect(scene.path, options.threshold, options.overlap)
        except InputError as error:
            return str(error)  # the error's traceback would keep the picture in memory
        if len(names) == 1:
            return found.of_class(class_index(detector, names[0]), names[0])
        return found

    outcomes = list(parallel_map(scan, data.scenes, options.jobs, "Scanning scenes"))
    scenes = []
    found = []
    for scene, outcome in zip(data.scenes, outcomes, strict=True):
        if isinstance(outcome, str):
            note(f"error: {outcome}")
        else:
            scenes.append(scene)
            found.append(outcome)

    thresholds = shown_thresholds(detector, names, options.threshold)
    shown = [each.above(thresholds) for each in found]
    write_result_file(options, data, scenes, found, names)
    write_drawings(options, data, scenes, lambda number: shown[number].draw())
    write_label_files(options, detector, data, scenes, shown)
    copies, warnings = _training_copies(detector, scenes, options.jobs)
    for warning in warnings:
        note(f"warning: {warning}")
    about = {"split": data.split, **copies}
    print_detections(scenes, shown, thresholds, about, as_json=options.json)
    return 1 if len(scenes) < len(data.scenes) else 0


def _training_copies(
    detector: BaseDetector, scenes: Sequence[Scene], n_jobs: int | None
) -> tuple[dict[str, Any], list[str]]:
    """Count the scenes that are copies of the detector's training pictures, and so too easy.

    Returns the counts as entries for the JSON output, and a list with a warning if there are any.
    """
    if not len(detector.fingerprints.digests):
        return {"training_copies": None, "near_copies": None}, []
    fingerprints = Fingerprints.of([scene.path for scene in scenes], n_jobs)
    exact, near = detector.fingerprints.copies_among(fingerprints, n_jobs=n_jobs)
    warnings = []
    if exact.any() or near.any():
        warnings.append(
            f"training or validation had {exact.sum()} of these {len(scenes)} pictures, "
            f"and near copies or the same camera view of {near.sum()} more; the detector may "
            "do worse on fresh ones."
        )
    return {"training_copies": int(exact.sum()), "near_copies": int(near.sum())}, warnings
