"""`bovw detect train`."""

import json
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from bovw.cli.console import note
from bovw.cli.detect import Inputs, describe, summarise
from bovw.cli.detect_options import PARAMETER_NAMES, flag
from bovw.data.annotations import Scene, SceneSet, read_crops, read_scenes, with_few_negatives
from bovw.detection.base import BaseDetector
from bovw.detection.detector_file import load_detector, pictures_file, save_detector
from bovw.detection.mirroring import Twins, find_twins
from bovw.detection.parts.detector import PartDetector
from bovw.detection.parts.training import train_parts
from bovw.detection.scoring import only_class
from bovw.detection.settings import METHODS
from bovw.detection.training import train_detector, tune_c
from bovw.report.scene_pictures import save_picture
from bovw.support.errors import InputError
from bovw.support.text import counted, listed


def train(options: Namespace) -> None:
    """Train a detector and save it."""
    method = options.method or ("dpm" if options.model or options.three_d else "hog")
    settings = _settings(options, method)
    if method == "yolo":
        import bovw.detection.yolo.training  # noqa: F401  a missing library is named first
    data = _training_data(options)
    summarise(data)
    _check_outputs(options, method, data)
    names = None if method == "yolo" and not options.name else [options.name or only_class(data)]
    scenes, twins = data.of_classes(names), None
    if settings.mirror == "auto" and options.nb_negatives is not None:
        # The scenes that -z leaves out may be the ones that show the class's twin.
        twins = find_twins(scenes, options.jobs, as_one_class=names is not None)
    scenes = with_few_negatives(scenes, options.nb_negatives)
    trainer = {"hog": _templates, "dpm": _parts, "yolo": _network}[method]
    detector = trainer(options, scenes, names[0] if names else "", settings, twins)
    facts = {
        "model": str(options.result),
        "name": listed(detector.names),
        "classes": detector.names,
        "split": data.split,
    }
    history = detector.history or {}
    if settings.mirror == "auto" and history.get("augment", True):
        note(_mirroring(history, method))
    if options.json:
        print(json.dumps(facts | history))
        return
    objects, used = counted(history["objects"], "object"), counted(history["scenes"], "scene")
    print(f"Trained on {objects} in {used}{f' of the split {data.split}' if data.split else ''}.")
    if history.get("left_out"):
        print(f"Left out {history['left_out']} whose size or shape no window matches.")
    if "validation_map" in history:
        held = history["held_out"]
        print(
            f"The best mAP, {history['validation_map']:.3f} on "
            f"{counted(held, 'held-out scene') if held else 'the training scenes'}, came at "
            f"iteration {history['best_iteration']}. The curve is in {_beside(options, 'map.png')}"
        )
    print(describe(detector))
    print(f"The detector is in {options.result}")


def _check_outputs(options: Namespace, method: str, data: SceneSet) -> None:
    outputs, sources = [options.result], [options.data]
    if method == "dpm":
        outputs += [_beside(options, "checkpoint"), pictures_file(options.result)]
        sources += [options.model, pictures_file(options.model)] if options.model else []
    elif method == "yolo":
        outputs += [_beside(options, ending) for ending in ("checkpoint", "best", "map.png")]
        if options.backbone:
            backbone = Path(options.backbone).expanduser()
            sources += [backbone, backbone / "model.safetensors"]
    Inputs(data, *sources).check(outputs, "-r")


def _mirroring(history: dict[str, Any], method: str) -> str:
    """What `--mirror auto` decided."""
    if twins := history.get("twins"):
        pairs = listed([f"{first} / {second}" for first, second in twins])
        spared = "scenes that show them were not" if method == "yolo" else "nothing was"
        anyway = "pair" if method == "dpm" else "augment"
        return (
            f"The classes {pairs} are each other's mirror images, so {spared} mirrored; "
            f"--mirror {anyway} overrides this."
        )
    if history["mirror"] == "none":
        return "Nothing was mirrored, as in the model that training went on from."
    return "Mirrored objects were learned too; give --mirror none if they are something else."


def _templates(
    options: Namespace, scenes: list[Scene], name: str, settings: Any, twins: Twins | None
) -> BaseDetector:
    facts = {}
    if options.tune:
        facts["validation_ap"] = by_c = tune_c(scenes, name, settings, options.jobs, twins)
        settings = replace(settings, C=max(by_c, key=by_c.__getitem__))
        for C, ap in by_c.items() if not options.json else ():
            print(f"C = {C:<7g} validation AP {ap:.3f}{'  <- best' if C == settings.C else ''}")
    detector = train_detector(scenes, name, settings, options.jobs, twins)
    save_detector(detector, options.result)
    return replace(detector, history=facts | (detector.history or {}))


def _parts(
    options: Namespace, scenes: list[Scene], name: str, settings: Any, twins: Twins | None
) -> BaseDetector:
    start = load_detector(options.model) if options.model else None
    if not isinstance(start, PartDetector | None):
        raise InputError(f"{options.model} is not a part model; drop -m.")
    with _resumable(options) as checkpoint:
        detector = train_parts(scenes, name, settings, options.jobs, start, checkpoint, twins)
    save_detector(detector, options.result)
    checkpoint.unlink()
    return detector


def _network(
    options: Namespace, scenes: list[Scene], _name: str, settings: Any, twins: Twins | None
) -> BaseDetector:
    from bovw.detection.yolo.detector import YoloDetector
    from bovw.detection.yolo.training import train_yolo
    from bovw.report.network_pictures import curve_picture

    # An earlier model under the name that -r gives stays whole until this one is finished.
    best_so_far = _beside(options, "best")

    def keep(best: YoloDetector) -> None:
        iteration, loss, score = best.curve[-1]
        note(f"Iteration {iteration:.0f}: loss {loss:.2f}, validation mAP {score:.3f}")
        save_detector(best, best_so_far)
        save_picture(_beside(options, "map.png"), curve_picture(best.curve))

    with _resumable(options) as checkpoint:
        detector = train_yolo(scenes, settings, options.jobs, checkpoint, keep, twins)
    best_so_far.replace(options.result)
    return detector


def _beside(options: Namespace, ending: str) -> Path:
    return Path(f"{options.result}.{ending}")


def _settings(options: Namespace, method: str) -> Any:
    """The method's settings. An option of another method is refused, not ignored."""
    given = {
        name: value for name in PARAMETER_NAMES if (value := getattr(options, name)) is not None
    }
    foreign = [name for name in given if name not in METHODS[method].rules()]
    foreign += [
        n for n, m in (("tune", "hog"), ("model", "dpm")) if getattr(options, n) and m != method
    ]
    if foreign:
        raise InputError(f"{flag(foreign[0])} is not an option of --method {method}; drop it.")
    return METHODS[method](**given).checked()


def _training_data(options: Namespace) -> SceneSet:
    if options.negatives:
        if options.split:
            raise InputError("A folder of crops has no splits; drop --split.")
        return read_crops(
            options.data, options.negatives, options.name or options.data.resolve().name
        )
    data = read_scenes(options.data, options.split, purpose="train")
    if data.classes is None:
        raise InputError(
            f"{options.data} has no annotations; give an annotated set, or for a folder of crops "
            "add --negatives DIR."
        )
    return data


@contextmanager
def _resumable(options: Namespace) -> Iterator[Path]:
    checkpoint = _beside(options, "checkpoint")
    try:
        yield checkpoint
    except KeyboardInterrupt:
        if checkpoint.exists():
            note(f"The same command resumes from {checkpoint}")
        raise
