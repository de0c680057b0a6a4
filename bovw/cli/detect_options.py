"""The options of `bovw detect`, most of which are built from the methods' settings.

A method is a kind of detector, declared by a `Method` (detection/options.py). A rule is the
`Parameter` that holds one setting's default, range and help. FFLD is Dubout and Fleuret's program
for part models, whose model files and option letters work here too.
"""

import argparse
from collections.abc import Iterable
from itertools import chain
from typing import Any

from bovw.cli import arguments
from bovw.detection.methods import DEFAULT, METHODS
from bovw.support.parameters import Parameter, show

_METHODS = METHODS.values()


def _distinct(groups: Iterable[Iterable[str]]) -> list[str]:
    """The names in these groups, each once, in the order in which they first appear."""
    return list(dict.fromkeys(chain.from_iterable(groups)))


_PARAMETERS = _distinct(method.settings.rules() for method in _METHODS)
#: The names of the options that depend on the method: in `detect train`, and in `detect test`.
TRAINING = _PARAMETERS + _distinct([*method.switches, *method.files] for method in _METHODS)
SEARCH = _distinct(method.search for method in _METHODS)
#: The other names that options have in FFLD.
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
    "model": ["-m"],
}
_MODEL_HELP = "a trained detector, or one of FFLD's text models"
_DATA_HELP = "a VOC, COCO, YOLO or GTSDB data set: its folder, yaml, JSON or image-set file"


def detect_options(parser: argparse.ArgumentParser) -> None:
    """Add the subcommands of `bovw detect`."""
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


def _flags(name: str) -> list[str]:
    return [*_ALIASES.get(name, []), flag(name)]


def _rules(name: str) -> dict[str, Parameter]:
    """A parameter's rule in each method that has it."""
    by_method = {}
    for method in _METHODS:
        rules = method.settings.rules()
        if name in rules:
            by_method[method.name] = rules[name]
    return by_method


def _training_default(name: str) -> str:
    """A parameter's default in words: one value, or one for each method where they differ."""
    defaults = {method: show(rule.default) for method, rule in _rules(name).items()}
    if len(set(defaults.values())) == 1:
        usual = next(iter(defaults.values()))
    else:
        usual = ", ".join(f"{value} for {method}" for method, value in defaults.items())
    others = [m.other_defaults[name] for m in _METHODS if name in m.other_defaults]
    return "; ".join([usual, *others])


def _add_parameter(group: Any, name: str, default: str) -> None:
    """Add a parameter's option, which is None unless typed. `default` is only for the help."""
    # The method is not known yet, so the value is checked by the first method's rule, which is the
    # widest. The chosen method checks it again later.
    rule = next(iter(_rules(name).values()))
    flags = _flags(name)
    shared: dict[str, Any] = {"dest": name, "help": f"{rule.meaning} (default: {default})"}
    if isinstance(rule.default, bool):
        action = argparse.BooleanOptionalAction if rule.default else "store_true"
        group.add_argument(*flags, action=action, default=None, **shared)
    else:
        metavar = "|".join(rule.choices) or ("NAME" if isinstance(rule.default, str) else "N")
        group.add_argument(*flags, type=arguments.obeying(rule), metavar=metavar, **shared)


def _add_path(group: Any, flags: str, metavar: str, about: str, **more: Any) -> None:
    group.add_argument(*flags.split(), type=arguments.path, metavar=metavar, help=about, **more)


def _add_shared_options(parser: argparse.ArgumentParser, split: str) -> None:
    parser.add_argument(
        "--split", metavar="NAME", help=f"which of DATA's splits to use (default: {split})"
    )
    parser.add_argument("-n", "--name", metavar="CLASS", help="only this class of objects")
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
    _add_path(parser, "data", "DATA", f"{_DATA_HELP}; or crops")
    _add_path(parser, "-r --result --results", "MODEL", "file to write", required=True)
    kinds = ", ".join(f"a {m.title}" for m in _METHODS)
    parser.add_argument("--method", choices=METHODS, help=f"{kinds} (default: {DEFAULT.name})")
    about_negatives = "scenes without the object; DATA is then a folder of crops that each show one"
    _add_path(parser, "--negatives", "DIR", about_negatives)
    _add_shared_options(parser, "the training split")

    # The help has a section for each set of methods. What all methods have is in the main section.
    groups: dict[tuple[str, ...], Any] = {tuple(METHODS): parser}

    def group(*methods: str) -> Any:
        """The section of the help for the options that exactly these methods have."""
        if methods not in groups:
            groups[methods] = parser.add_argument_group("--method " + " or ".join(methods))
        return groups[methods]

    most_shared_first = sorted(_PARAMETERS, key=lambda name: -len(_rules(name)))
    for name in most_shared_first:
        method_names = list(_rules(name))
        _add_parameter(group(*method_names), name, _training_default(name))
    for method in _METHODS:
        own = group(method.name)
        for name, about in method.switches.items():
            own.add_argument(*_flags(name), action="store_true", default=None, help=about)
        for name, about in method.files.items():
            own.add_argument(*_flags(name), type=arguments.path, help=about)


def _test_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=("scan", "test"))
    _add_path(parser, "data", "DATA", f"a picture, a folder, {_DATA_HELP}")
    _add_path(parser, "-m --model", "MODEL", _MODEL_HELP, required=True)
    formats = "write the detections as VOC lines (.txt), a table (.csv) or COCO results (.json)"
    _add_path(parser, "-r --result --results", "FILE", formats)
    _add_path(parser, "-i --images", "DIR", "draw the detections here")
    _add_path(parser, "--labels", "DIR", "write the shown detections here as YOLO label files")
    parser.add_argument(
        "-t",
        "--threshold",
        type=arguments.obeying(Parameter(0.0, "score", low=-100, high=100)),
        metavar="SCORE",
        help="lowest score kept and shown, instead of the model's own for each class "
        + _limits_help("keep {kept} ({curve} for AP)"),
    )
    parser.add_argument(
        "-v",
        "--overlap",
        type=arguments.obeying(Parameter(0.0, "IoU", low=0.01, high=1)),
        metavar="SHARE",
        help="drop a box that overlaps a better one by this much "
        + _limits_help("{overlap} {measure}")
        + "; templates for crowded objects have their own",
    )
    parser.add_argument("--report", action="store_true", help="write detection_report.pdf")
    arguments.out_option(parser)
    _add_shared_options(parser, "the test split, or else the validation split")
    for name in SEARCH:
        defaults = [method.search[name] for method in _METHODS if name in method.search]
        _add_parameter(parser, name, "; ".join(defaults))


def _limits_help(pattern: str) -> str:
    """The help's note on a default, with each method's `Limits` filled into `pattern`."""
    by_method = [f"for {m.name}, {pattern.format(**m.limits._asdict())}" for m in _METHODS]
    return f"(default: {'; '.join(by_method)})"


def _show_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=("detect", "show"))
    _add_path(parser, "model", "MODEL", _MODEL_HELP)
    _add_path(parser, "-o --output", "PNG", "default: MODEL_template.png, here")


def _demo_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=("detect", "demo"))
    about = "a new folder (default: demo_scenes)"
    _add_path(parser, "folder", "DIR", about, nargs="?", default="demo_scenes")
