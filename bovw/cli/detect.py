"""`bovw detect train`, `show` and `demo`."""

import json
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from bovw.cli.console import note
from bovw.cli.detect_options import PARAMETER_NAMES, flag
from bovw.cli.inputs import check_not_an_input, check_png
from bovw.cli.requirements import command_line
from bovw.cli.scan import only_class
from bovw.data.annotations import SceneSet, read_crops, read_scenes, with_few_negatives
from bovw.data.demo_scenes import write_demo_scenes
from bovw.detection.base import BaseDetector
from bovw.detection.detector_file import load_detector, save_detector
from bovw.detection.parts.detector import PartDetector
from bovw.detection.parts.training import train_parts
from bovw.detection.settings import METHODS, PartSettings
from bovw.detection.training import train_detector, tune_c
from bovw.errors import InputError
from bovw.report.model_pictures import model_sheet
from bovw.report.scene_pictures import save_picture
from bovw.text import counted, listed, printable


def train(options: Namespace) -> None:
    """Train a detector and save it."""
    method = options.method or ("dpm" if options.model or options.three_d else "hog")
    settings = _settings(options, method)
    check_not_an_input(options.result, "-r", options.data)
    data = _training_data(options)
    name = options.name or only_class(data)
    scenes = with_few_negatives(data.of_class(name), options.nb_negatives)
    checkpoint, facts = Path(f"{options.result}.checkpoint"), dict[str, Any]()
    detector: BaseDetector
    if isinstance(settings, PartSettings):
        start = load_detector(options.model) if options.model else None
        if not isinstance(start, PartDetector | None):
            raise InputError(f"{options.model} is not a part model; drop -m.")
        with _resumable(checkpoint):
            detector = train_parts(scenes, name, settings, options.jobs, start, checkpoint)
    else:
        if options.tune:
            facts["validation_ap"] = by_c = tune_c(scenes, name, settings, options.jobs)
            settings = replace(settings, C=max(by_c, key=by_c.__getitem__))
            for C, ap in by_c.items() if not options.json else ():
                print(f"C = {C:<7g} validation AP {ap:.3f}{'  <- best' if C == settings.C else ''}")
        detector = train_detector(scenes, name, settings, options.jobs)
    save_detector(detector, options.result)
    if method == "dpm":
        checkpoint.unlink()
    facts |= {"model": str(options.result), "name": name, **(detector.history or {})}
    if options.json:
        print(json.dumps(facts))
        return
    print(f"Trained on {counted(facts['objects'], 'object')} in {counted(len(scenes), 'scene')}.")
    if facts.get("left_out"):
        print(f"Left out {facts['left_out']} whose size or shape no window matches.")
    print(_describe(detector))
    print(f"The detector is in {options.result}")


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
        return read_crops(
            options.data, options.negatives, options.name or options.data.resolve().name
        )
    data = read_scenes(options.data)
    if data.classes is None:
        raise InputError(
            f"{options.data} has no annotations; give an annotated set, or for a folder of crops "
            "add --negatives DIR."
        )
    return data


@contextmanager
def _resumable(checkpoint: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        if checkpoint.exists():
            note(f"The same command resumes from {checkpoint}")
        raise


def show(options: Namespace) -> None:
    """Draw a detector's filters."""
    detector = load_detector(options.model)
    output = options.output or Path(f"{options.model.stem}_template.png")
    check_png(output, options.model)
    save_picture(output, model_sheet(detector))
    print(_describe(detector))
    print(f"The drawing is in {output}")


def _describe(detector: BaseDetector) -> str:
    return printable(f"{listed(detector.names)}: {detector.summary()}.")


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
