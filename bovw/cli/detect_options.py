"""The options of `bovw detect`."""

import argparse
from functools import cache
from typing import Any

from bovw.cli import arguments
from bovw.detection.settings import METHODS, REFERENCE
from bovw.support.parameters import Parameter, show

PARAMETER_NAMES = list(dict.fromkeys(name for kind in METHODS.values() for name in kind.rules()))
#: The parameters that can be changed for a test.
SEARCH = ("min_size", "max_size", "interval", "padding", "device")
#: FFLD's names.
_ALIASES = {
    "C": ["-c"],
    "J": ["-j"],
    "interval": ["-e"],
    "components": ["-x", "--nb-components"],
    "seed": ["-s"],
    "padding": ["-p"],
    "overlap": ["-v"],
    "relabel": ["-l"],
    "datamine": ["-d"],
}
_MODEL = "a trained detector, or one of FFLD's text models"
_DATA = "a VOC, COCO, YOLO or GTSDB data set: its folder, yaml, JSON or image-set file"


def detect_options(parser: argparse.ArgumentParser) -> None:
    """Add the subcommands."""
    arguments.add_commands(
        parser,
        [
            ("train", "Train a detector on annotated scenes.", _train_options),
            ("test", "Find objects, and score the result if there are annotations.", _test_options),
            ("show", "Draw what a detector has learned.", _show_options),
            ("demo", "Write generated scenes to try the commands on.", _demo_options),
        ],
    )


def flag(name: str) -> str:
    """The long option that sets a parameter."""
    return "--3d" if name == "three_d" else "--" + name.replace("_", "-")


def _rules(name: str) -> dict[str, Parameter]:
    """A parameter's rule in each method that has it."""
    return {method: kind.rules()[name] for method, kind in METHODS.items() if name in kind.rules()}


def _setting(group: Any, name: str, default: str | None = None) -> None:
    # Where methods share a parameter, the first allows the most; the chosen one checks it again.
    rule = next(iter(rules := _rules(name).values()))
    by_method = [f"{show(own.default)} for {method}" for method, own in _rules(name).items()]
    alike = all(own.default == rule.default for own in rules)
    default = default or (show(rule.default) if alike else ", ".join(by_method))
    if name in REFERENCE:
        default += f"; {show(REFERENCE[name])} for scratch"
    flags = [*_ALIASES.get(name, []), flag(name)]
    shared: dict[str, Any] = {"dest": name, "help": f"{rule.meaning} (default: {default})"}
    if isinstance(rule.default, bool):
        action = argparse.BooleanOptionalAction if rule.default else "store_true"
        group.add_argument(*flags, action=action, default=None, **shared)
    else:
        metavar = "|".join(rule.choices) or ("NAME" if isinstance(rule.default, str) else "N")
        group.add_argument(*flags, type=arguments.obeying(rule), metavar=metavar, **shared)


def _shared(parser: argparse.ArgumentParser, split: str) -> None:
    parser.add_argument(
        "--split", metavar="NAME", help=f"which of DATA's splits to use (default: {split})"
    )
    parser.add_argument("-n", "--name", metavar="CLASS", help="the class of objects")
    parser.add_argument(
        "-z",
        "--nb-negatives",
        type=arguments.whole_number(0),
        metavar="N",
        help="use only the first N scenes without the class (default: all)",
    )
    arguments.json_option(parser)
    arguments.jobs_option(parser)


def _train_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=("detect_train", "train"))
    path = arguments.path
    parser.add_argument("data", type=path, metavar="DATA", help=f"{_DATA}; or crops")
    parser.add_argument(
        "-r",
        "--result",
        "--results",
        type=path,
        required=True,
        metavar="MODEL",
        help="file to write",
    )
    parser.add_argument(
        "--method", choices=list(METHODS), help="templates (the default), part models or a network"
    )
    parser.add_argument(
        "--negatives",
        type=path,
        metavar="DIR",
        help="scenes without the object; DATA is then a folder of crops that each show one",
    )
    _shared(parser, "the training split")
    group = cache(lambda *methods: parser.add_argument_group("--method " + " or ".join(methods)))
    for name in sorted(PARAMETER_NAMES, key=lambda name: -len(_rules(name))):
        _setting(group(*_rules(name)) if len(_rules(name)) < len(METHODS) else parser, name)
    group("hog").add_argument(
        "--tune", action="store_true", help="choose C on held-out training scenes"
    )
    group("dpm").add_argument("-m", "--model", type=path, help="a part model to go on from")


def _test_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=("scan", "test"))
    path = arguments.path
    parser.add_argument("data", type=path, metavar="DATA", help=f"a picture, a folder, {_DATA}")
    parser.add_argument("-m", "--model", type=path, required=True, help=_MODEL)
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
        help="lowest score kept and shown (default: keep -1, or -1.5 to score AP; show -0.3 for a "
        "template, -0.5 for a part model; for a network 0.05, 0.002 and 0.25)",
    )
    parser.add_argument(
        "-v",
        "--overlap",
        type=arguments.obeying(Parameter(0.0, "IoU", 0.01, 1)),
        metavar="SHARE",
        help="drop a box that overlaps a better one by this much (default: an IoU of 0.25 for a "
        "template, 0.45 for a network; half of its own area for a part model)",
    )
    parser.add_argument("--report", action="store_true", help="write detection_report.pdf")
    arguments.out_option(parser)
    _shared(parser, "the test split, or else the validation split")
    defaults = ["the template's"] * 2 + [
        "the template's; 5 for a part model",
        "6; for a part model",
        "auto; for a network",
    ]
    for name, default in zip(SEARCH, defaults, strict=True):
        _setting(parser, name, default)


def _show_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=("detect", "show"))
    parser.add_argument("model", type=arguments.path, metavar="MODEL", help=_MODEL)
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
