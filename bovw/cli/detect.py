"""`bovw detect train`, `show` and `demo`."""

import json
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from bovw.cli.inputs import check_not_an_input, check_png
from bovw.cli.requirements import command_line
from bovw.data.annotations import read_crops, read_scenes
from bovw.data.demo_scenes import write_demo_scenes
from bovw.detection.detector import Detector
from bovw.detection.detector_file import load_detector, save_detector
from bovw.detection.settings import PARAMETERS, DetectorSettings
from bovw.detection.training import train_detector, tune_c
from bovw.errors import InputError
from bovw.report.scene_pictures import model_sheet, save_picture
from bovw.text import counted, listed, printable


def train(options: Namespace) -> None:
    """Train a detector and save it."""
    given = {name: value for name in PARAMETERS if (value := getattr(options, name)) is not None}
    settings = DetectorSettings(**given)
    check_not_an_input(options.result, "-r", options.data)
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
