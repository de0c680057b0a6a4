"""The commands `bovw detect show` and `bovw detect demo`, and what `train` and `test` share."""

from argparse import Namespace
from collections.abc import Container, Iterable
from pathlib import Path
from typing import Any

from bovw.cli.detect_options import flag
from bovw.cli.outputs import Inputs, check_png
from bovw.cli.requirements import command_line
from bovw.data.annotations import SceneSet
from bovw.data.demo_scenes import write_demo_scenes
from bovw.detection.base import BaseDetector
from bovw.detection.detector_file import load_detector
from bovw.report.model_pictures import model_sheet
from bovw.report.scene_pictures import save_picture
from bovw.support.errors import InputError
from bovw.support.text import listed, printable

_DEMO_TRAINING_SCENES = 30
_DEMO_TEST_SCENES = 20


def show(options: Namespace) -> None:
    """Draw what a detector has learned."""
    detector = load_detector(options.model)
    output = options.output or Path(f"{options.model.stem}_template.png")
    check_png(output, [options.model])
    save_picture(output, model_sheet(detector))
    print(describe(detector))
    print(f"The drawing is in {output}")


def describe(detector: BaseDetector) -> str:
    """Describe a detector's classes and its model in one line."""
    return printable(f"{listed(detector.names)}: {detector.summary()}.")


def given_options(
    options: Namespace, names: Iterable[str], allowed: Container[str], whose: str
) -> dict[str, Any]:
    """The values of the options in `names` that the user typed. Any not `allowed` is an error.

    `whose` names the detection method in that error, as in "of --method hog".
    """
    values = {name: getattr(options, name) for name in names if getattr(options, name) is not None}
    for name in values:
        if name not in allowed:
            raise InputError(f"{flag(name)} is not an option {whose}; drop it.")
    return values


def scene_inputs(data: SceneSet, *others: Path | None) -> Inputs:
    """List what no output may replace: the pictures, their annotations and these `others`."""
    return Inputs([*filter(None, others), *data.files, *(scene.path for scene in data.scenes)])


def demo(options: Namespace) -> None:
    """Write generated training and test scenes, and say what to run on them."""
    folder = options.folder
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; name a new folder.")
    write_demo_scenes(folder / "train", _DEMO_TRAINING_SCENES, seed=0)
    write_demo_scenes(folder / "test", _DEMO_TEST_SCENES, seed=1)
    print(f"Generated scenes with round arrow signs are in {folder}. Try:")
    print("  " + command_line(["bovw", "detect", "train", str(folder / "train"), "-r", "sign.npz"]))
    print("  " + command_line(["bovw", "detect", "test", str(folder / "test"), "-m", "sign.npz"]))
