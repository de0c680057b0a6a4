"""The command `bovw detect train`: read the scenes, train a detector, and say how it went.

A scene is a picture with a box around each object, and a negative scene shows no object of the
class. Training usually learns mirrored objects too. A mirror pair is two classes for which that
would be wrong, such as "turn left" and "turn right" signs.
"""

import json
from argparse import Namespace
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from bovw.cli.console import note
from bovw.cli.detect import describe, given_options, scene_inputs
from bovw.cli.detect_methods import TRAIN_AND_SAVE, side_file
from bovw.cli.detect_options import TRAINING
from bovw.cli.table import print_table
from bovw.data.annotations import (
    Scene,
    SceneSet,
    read_crops,
    read_scenes,
    read_validation,
    with_few_negatives,
)
from bovw.detection.base import BaseDetector
from bovw.detection.methods import DEFAULT, METHODS
from bovw.detection.mirroring import find_mirror_pairs
from bovw.detection.options import DETECTOR_FORMAT, Method, TrainingSettings
from bovw.detection.scoring import only_class
from bovw.detection.templates.plan import FEWEST_TO_LEARN
from bovw.detection.validation import FEWEST_OBJECTS
from bovw.support.errors import InputError
from bovw.support.text import counted, listed


def train(options: Namespace) -> None:
    """Train a detector and save it."""
    method = _chosen_method(options)
    settings = _chosen_settings(options, method)
    # This imports the detector's class, so a missing library is reported before any work is done.
    detector_type: type[BaseDetector] = resolve_name(method.detector)
    data = _training_data(options)
    validation = read_validation(options.data, data) if settings.validation else None
    for line in data.summary() + (validation.summary() if validation else []):
        note(line)
    _check_outputs(options, detector_type, settings, data)

    detector = _trained(options, method, settings, data, validation)

    if settings.looks_for_mirror_pairs():
        note(_about_mirroring(method, detector.history))
    if options.json:
        _print_json(options, detector, data)
    else:
        _print_summary(options, detector, data)


def _chosen_method(options: Namespace) -> Method:
    """The method of --method, or else one that another typed option implies, or the default."""
    if options.method:
        return METHODS[options.method]
    for method in METHODS.values():
        if any(getattr(options, name) for name in method.implied_by):
            return method
    return DEFAULT


def _chosen_settings(options: Namespace, method: Method) -> TrainingSettings:
    parameters = method.settings.rules()
    allowed = [*parameters, *method.switches, *method.files]
    given = given_options(options, TRAINING, allowed, f"of --method {method.name}")
    values = {name: value for name, value in given.items() if name in parameters}
    return method.settings(**values).checked()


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


def _check_outputs(
    options: Namespace,
    detector_type: type[BaseDetector],
    settings: TrainingSettings,
    data: SceneSet,
) -> None:
    """Refuse to write the model, or a file beside it, over an input or another kind of file."""
    starting_model_files = detector_type.files(options.model) if options.model else []
    inputs = scene_inputs(data, options.data, *starting_model_files, *settings.input_files())
    inputs.check([options.result], "-r", DETECTOR_FORMAT)
    for ending, file_format in detector_type.method.side_files.items():
        inputs.check([side_file(options, ending)], "-r", file_format)


def _trained(
    options: Namespace,
    method: Method,
    settings: TrainingSettings,
    data: SceneSet,
    validation: SceneSet | None,
) -> BaseDetector:
    """Choose the classes and scenes that the options ask for, and train on them."""
    name = options.name
    if not name and not method.learns_every_class:
        name = only_class(data)
    names = [name] if name else list(data.classes or {})
    scenes = data.of_classes(names)
    mirror_pairs = None
    if settings.looks_for_mirror_pairs() and options.nb_negatives is not None:
        # Look for pairs before --nb-negatives drops scenes, which may show the pair's other class.
        mirror_pairs = find_mirror_pairs(scenes, options.jobs, as_one_class=bool(name))
    try:
        return TRAIN_AND_SAVE[method.name](
            options,
            name or None,
            scenes=with_few_negatives(scenes, options.nb_negatives),
            settings=settings,
            n_jobs=options.jobs,
            mirror_pairs=mirror_pairs,
            validation=with_few_negatives(_scenes_of(validation, names), options.nb_negatives),
        )
    except KeyboardInterrupt:
        checkpoint = side_file(options, ".checkpoint")
        if ".checkpoint" in method.side_files and checkpoint.exists():
            note(f"The same command resumes from {checkpoint}")
        raise


def _scenes_of(validation: SceneSet | None, names: list[str]) -> list[Scene]:
    """The validation split's scenes, or an empty list if the split lacks these classes.

    Given an empty list, training sets some of its own scenes aside for validation.
    """
    if validation:
        with suppress(InputError):
            return validation.of_classes(names)
    return []


def _print_json(options: Namespace, detector: BaseDetector, data: SceneSet) -> None:
    facts = {
        "model": str(options.result),
        "name": listed(detector.names),
        "classes": detector.names,
        "split": data.split,
        "thresholds": dict(zip(detector.names, detector.shown.tolist(), strict=True)),
    }
    print(json.dumps(facts | detector.history))


def _print_summary(options: Namespace, detector: BaseDetector, data: SceneSet) -> None:
    history = detector.history
    if "validation_ap" in history:
        _print_tuning(history["validation_ap"], history["C"])
    objects = counted(history["objects"], "object")
    scenes = counted(history["scenes"], "scene")
    split = f" of the split {data.split}" if data.split else ""
    print(f"Trained on {objects} in {scenes}{split}.")
    if history.get("too_few"):
        few = [f"{name} ({count})" for name, count in history["too_few"].items()]
        print(f"Not learned, with fewer than {FEWEST_TO_LEARN} objects: {listed(few, 100)}.")
    if history.get("left_out"):
        print(f"Left out {history['left_out']} whose size or shape no window matches.")
    if "best_iteration" in history:
        best = history["best_iteration"]
        curve = side_file(options, ".map.png")
        print(f"The best network came at iteration {best}. The curve is in {curve}")
    print(describe(detector))
    print(_about_thresholds(detector))
    print(f"The detector is in {options.result}")


def _print_tuning(aps: dict[float, float], best: float) -> None:
    rows = [["C", "validation AP", ""]]
    for cost, ap in sorted(aps.items()):
        rows.append([f"{cost:g}", f"{ap:.3f}", "<- best" if cost == best else ""])
    print_table(rows, "<><")


def _about_thresholds(detector: BaseDetector) -> str:
    """Say how the detector did in validation, and which score thresholds were chosen there."""
    if not detector.thresholds:
        return (
            f"The threshold is the usual {detector.limits.shown:g}, since fewer than "
            f"{FEWEST_OBJECTS} objects were set aside to choose one; a validation split would do."
        )
    history = detector.history
    where = "the training scenes"
    if history["held_out"]:
        where = counted(history["held_out"], "held-out scene")
    low, high = min(detector.thresholds), max(detector.thresholds)
    chosen = f"thresholds from {low:.2f} to {high:.2f}"
    if low == high:
        chosen = f"a threshold of {low:.2f}"
    return f"On {where} the mAP is {history['validation_map']:.3f}, and F1 is best with {chosen}."


def _about_mirroring(method: Method, history: dict[str, Any]) -> str:
    """Say what `--mirror auto` decided."""
    if history.get("twins"):  # a saved detector's key for its mirror pairs
        pairs = listed([f"{first} / {second}" for first, second in history["twins"]])
        return (
            f"The classes {pairs} are each other's mirror images, so {method.unmirrored} mirrored; "
            f"--mirror {method.mirror_anyway} overrides this."
        )
    if history["mirror"] == "none":
        return "Nothing was mirrored, as in the model that training went on from."
    return "Mirrored objects were learned too; give --mirror none if they are something else."
