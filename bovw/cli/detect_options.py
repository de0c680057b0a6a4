"""The options of `bovw detect`."""

import argparse

from bovw.cli import arguments
from bovw.detection.settings import PARAMETERS
from bovw.parameters import Parameter, show

_LETTERS = {"C": "-c", "J": "-j", "interval": "-e", "components": "-x", "seed": "-s"}
_SEARCH = ("min_size", "max_size", "interval")
_DATA = "a VOC image-set file, a GTSDB or YOLO folder, or a COCO JSON file"


def detect_options(parser: argparse.ArgumentParser) -> None:
    """Add the subcommands."""
    arguments.add_commands(
        parser,
        [
            ("train", "Train a detector on annotated scenes.", _train_options),
            ("test", "Find objects, and score the result if there are annotations.", _test_options),
            ("show", "Draw a detector's templates.", _show_options),
            ("demo", "Write generated scenes to try the commands on.", _demo_options),
        ],
    )


def _setting(parser: argparse.ArgumentParser, name: str, default: str | None = None) -> None:
    rule = PARAMETERS[name]
    flags = [*filter(None, [_LETTERS.get(name)]), "--" + name.replace("_", "-")]
    about = f"{rule.meaning} (default: {default or show(rule.default)})"
    if isinstance(rule.default, bool):
        parser.add_argument(*flags, action=argparse.BooleanOptionalAction, help=about)
    else:
        metavar = "|".join(rule.choices) or "N"
        parser.add_argument(*flags, type=arguments.obeying(rule), metavar=metavar, help=about)


def _shared(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", "--name", metavar="CLASS", help="the class of objects")
    arguments.json_option(parser)
    arguments.jobs_option(parser)


def _train_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=("detect", "train"))
    parser.add_argument("data", type=arguments.path, metavar="DATA", help=f"{_DATA}; or crops")
    parser.add_argument(
        "-r", "--result", type=arguments.path, required=True, metavar="MODEL", help="file to write"
    )
    parser.add_argument("--method", choices=["hog"], default="hog", help="the kind of detector")
    parser.add_argument(
        "--negatives",
        type=arguments.path,
        metavar="DIR",
        help="scenes without the object; DATA is then a folder of crops that each show one",
    )
    parser.add_argument("--tune", action="store_true", help="choose C on held-out training scenes")
    _shared(parser)
    for name in PARAMETERS:
        _setting(parser, name)


def _test_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=("scan", "test"))
    path = arguments.path
    parser.add_argument("data", type=path, metavar="DATA", help=f"a picture, a folder, {_DATA}")
    parser.add_argument("-m", "--model", type=path, required=True, help="a trained detector")
    parser.add_argument(
        "-r",
        "--result",
        "--results",
        type=path,
        metavar="FILE",
        help="write the detections as VOC lines (.txt), a table (.csv) or COCO results (.json)",
    )
    parser.add_argument("-i", "--images", type=path, metavar="DIR", help="draw the detections here")
    parser.add_argument(
        "-t",
        "--threshold",
        type=arguments.obeying(Parameter(0.0, "score", -100, 100)),
        metavar="SCORE",
        help="lowest score kept and shown (default: keep -1, or -1.5 to score AP; show -0.3)",
    )
    parser.add_argument(
        "-v",
        "--overlap",
        type=arguments.obeying(Parameter(0.0, "IoU", 0.01, 1)),
        default=0.25,
        metavar="IOU",
        help="drop a box that overlaps a better one by this much (default: 0.25)",
    )
    parser.add_argument("--report", action="store_true", help="write detection_report.pdf")
    arguments.out_option(parser)
    _shared(parser)
    for name in _SEARCH:
        _setting(parser, name, "the model's")


def _show_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=("detect", "show"))
    parser.add_argument("model", type=arguments.path, metavar="MODEL", help="a trained detector")
    parser.add_argument(
        "-o",
        "--output",
        type=arguments.path,
        metavar="PNG",
        help="default: MODEL_template.png, here",
    )


def _demo_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=("detect", "demo"))
    parser.add_argument(
        "folder",
        type=arguments.path,
        nargs="?",
        default="demo_scenes",
        metavar="DIR",
        help="a new folder (default: demo_scenes)",
    )
