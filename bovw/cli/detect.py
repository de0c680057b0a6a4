"""`bovw detect show` and `demo`."""

from argparse import Namespace
from pathlib import Path

from bovw.cli.inputs import check_png
from bovw.cli.requirements import command_line
from bovw.data.demo_scenes import write_demo_scenes
from bovw.detection.base import BaseDetector
from bovw.detection.detector_file import load_detector
from bovw.errors import InputError
from bovw.report.model_pictures import model_sheet
from bovw.report.scene_pictures import save_picture
from bovw.text import listed, printable


def show(options: Namespace) -> None:
    """Draw what a detector has learned."""
    detector = load_detector(options.model)
    output = options.output or Path(f"{options.model.stem}_template.png")
    check_png(output, options.model)
    save_picture(output, model_sheet(detector))
    print(describe(detector))
    print(f"The drawing is in {output}")


def describe(detector: BaseDetector) -> str:
    """One line on its classes and its make-up."""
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
