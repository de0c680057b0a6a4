"""`bovw detect train`."""

import json
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from bovw.cli.console import note
from bovw.cli.detect import describe, given, scene_inputs
from bovw.cli.detect_options import TRAINING
from bovw.data.annotations import (
    SceneSet,
    read_crops,
    read_scenes,
    read_validation,
    with_few_negatives,
)
from bovw.detection.base import BaseDetector
from bovw.detection.drawing import Curve
from bovw.detection.job import Job
from bovw.detection.methods import DEFAULT, METHODS
from bovw.detection.mirroring import find_twins
from bovw.detection.options import Method
from bovw.detection.scoring import only_class
from bovw.detection.validation import FEWEST_OBJECTS
from bovw.report.scene_pictures import save_picture
from bovw.support.errors import InputError
from bovw.support.text import counted, listed
lazy from bovw.report.training_curve import curve_picture


def train(options: Namespace) -> None:
    """Train a detector and save it."""
    job = _job(options, _method(options))
    data = _training_data(options)
    validation = read_validation(options.data, data) if job.settings.validation else None
    for line in data.summary() + (validation.summary() if validation else []):
        note(line)
    inputs = scene_inputs(data, options.data, *job.inputs())
    for path, kind in job.outputs().items():
        inputs.check([path], "-r", kind)
    if job.curve_file in job.outputs():
        import bovw.report.training_curve  # noqa: F401  a missing library is named before the work
    detector = _trained(options, job, data, validation)
    history = detector.history
    if job.looks_for_twins():
        note(_mirroring(job, history))
    if options.json:
        facts: dict[str, Any] = {"model": str(job.result), "name": listed(detector.names)}
        thresholds = dict(zip(detector.names, detector.shown.tolist(), strict=True))
        facts |= {"classes": detector.names, "split": data.split, "thresholds": thresholds}
        print(json.dumps(facts | history))
        return
    objects, used = counted(history["objects"], "object"), counted(history["scenes"], "scene")
    print(f"Trained on {objects} in {used}{f' of the split {data.split}' if data.split else ''}.")
    print(*job.remarks(history), describe(detector), _thresholds(detector), sep="\n")
    print(f"The detector is in {job.result}")


def _method(options: Namespace) -> Method:
    if options.method:
        return METHODS[options.method]
    implied = (m for m in METHODS.values() if any(getattr(options, n) for n in m.implied_by))
    return next(implied, DEFAULT)


def _job(options: Namespace, method: Method) -> Job:
    own = {name: getattr(options, name) for name in (*method.switches, *method.files)}
    allowed = [*method.settings.rules(), *own]
    values = given(options, TRAINING, allowed, f"of --method {method.name}")
    settings = method.settings(**{n: v for n, v in values.items() if n not in own}).checked()

    def say(line: str) -> None:
        if not options.json:
            print(line)

    kind: type[Job] = resolve_name(method.job)
    return kind(settings, own, options.result, options.jobs, say, note, _draw)


def _draw(curve: Curve, path: Path) -> None:
    save_picture(path, curve_picture(curve))


def _training_data(options: Namespace) -> SceneSet:
    if options.negatives:
        if options.split:
            raise InputError("A folder of crops has no splits; drop --split.")
        name = options.name or options.data.resolve().name
        return read_crops(options.data, options.negatives, name)
    data = read_scenes(options.data, options.split, purpose="train")
    if data.classes is None:
        raise InputError(
            f"{options.data} has no annotations; give an annotated set, or for a folder of crops "
            "add --negatives DIR."
        )
    return data


def _trained(
    options: Namespace, job: Job, data: SceneSet, validation: SceneSet | None
) -> BaseDetector:
    learns_all = job.learns_every_class and not options.name
    name = None if learns_all else options.name or only_class(data)
    names = [name] if name else list(data.classes or {})
    scenes, held = data.of_classes(names), []
    if validation:
        with suppress(InputError):  # it has none of these classes, so scenes are held out instead
            held = with_few_negatives(validation.of_classes(names), options.nb_negatives)
    twins = None
    if job.looks_for_twins() and options.nb_negatives is not None:
        # The scenes that -z leaves out may be the ones that show the class's twin.
        twins = find_twins(scenes, options.jobs, as_one_class=not learns_all)
    try:
        return job.train(with_few_negatives(scenes, options.nb_negatives), held, name, twins)
    except KeyboardInterrupt:
        if job.checkpoint in job.outputs() and job.checkpoint.exists():
            note(f"The same command resumes from {job.checkpoint}")
        raise


def _thresholds(detector: BaseDetector) -> str:
    if not detector.thresholds:
        return (
            f"The threshold is the usual {detector.limits.shown:g}, since fewer than "
            f"{FEWEST_OBJECTS} objects were set aside to choose one; a validation split would do."
        )
    history = detector.history
    where = (
        counted(history["held_out"], "held-out scene")
        if history["held_out"]
        else "the training scenes"
    )
    low, high = min(detector.thresholds), max(detector.thresholds)
    chosen = (
        f"a threshold of {low:.2f}" if low == high else f"thresholds from {low:.2f} to {high:.2f}"
    )
    return f"On {where} the mAP is {history['validation_map']:.3f}, and F1 is best with {chosen}."


def _mirroring(job: Job, history: dict[str, Any]) -> str:
    """What `--mirror auto` decided."""
    if twins := history.get("twins"):
        pairs = listed([f"{first} / {second}" for first, second in twins])
        return (
            f"The classes {pairs} are each other's mirror images, so {job.spared} mirrored; "
            f"--mirror {job.mirror_anyway} overrides this."
        )
    if history["mirror"] == "none":
        return "Nothing was mirrored, as in the model that training went on from."
    return "Mirrored objects were learned too; give --mirror none if they are something else."
