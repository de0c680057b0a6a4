"""Every command's options. This module loads no numerical library, so help comes at once."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from bovw import __version__
from bovw.presets import PRESETS


class Script(NamedTuple):
    """The two variables of `main.py`, and the folder that holds it."""

    class_indices: str | Iterable[int | str]
    data_path: str
    folder: Path


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}; see `{self.prog} --help`.\n")


def build_parser(script: Script | None = None) -> argparse.ArgumentParser:
    """The parser of `bovw`, or of `main.py`, which is `bovw run` alone."""
    about_run = "Train on some pictures of each class, test on others, and print the error."
    if script:
        parser = _Parser(prog="python main.py", description=about_run)
        parser.set_defaults(script=script)
        _run_options(parser)
        return parser
    parser = _Parser(prog="bovw", description="Classical object recognition with visual words.")
    parser.add_argument("--version", action="version", version=f"bovw {__version__}")
    parser.set_defaults(script=None)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, about, add_options in [
        ("run", about_run, _run_options),
        ("classes", "List a data set's class numbers, names and sizes.", _classes_options),
        ("settings", "List what --set can change.", _settings_options),
    ]:
        add_options(commands.add_parser(name, help=about, description=about))
    return parser


def _whole_number(low: int, high: int = 2**31) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.removeprefix("-").isdecimal() and low <= int(text) <= high):
            limits = f"from {low} to {high}" if high < 2**31 else f"of {low} or more"
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number {limits}")
        return int(text)

    return parse


def _jobs(text: str) -> int:
    return -1 if text == "-1" else _whole_number(1, 1024)(text)


def _path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text).expanduser()


def _data_options(group: Any) -> None:
    source = group.add_mutually_exclusive_group()
    source.add_argument(
        "--data-path",
        type=_path,
        metavar="DIR",
        help="a folder with one folder a class (default: Caltech101, downloaded once)",
    )
    source.add_argument(
        "--demo", action="store_true", help="use scikit-learn's digits, with no download"
    )


def _model_options(group: Any) -> None:
    group.add_argument(
        "--preset", choices=PRESETS, default="default", help="a named group of settings"
    )
    group.add_argument(
        "--config", type=_path, metavar="FILE", help="a TOML file of settings, as --tune writes"
    )
    group.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="change a setting, such as K=400 or kernel=rbf; `bovw settings` lists them",
    )


def _jobs_option(group: Any) -> None:
    group.add_argument(
        "--jobs", type=_jobs, default=-1, metavar="N", help="worker threads (default: every core)"
    )


def _output_options(group: Any, report: str) -> None:
    group.add_argument("--report", action="store_true", help=report)
    group.add_argument(
        "--notes", type=_path, metavar="FILE", help="the report's title, authors and your own text"
    )
    group.add_argument("--json", action="store_true", help="print the result as JSON")
    group.add_argument(
        "--out",
        type=_path,
        default=Path("reports"),
        metavar="DIR",
        help="folder for the files that are written (default: reports)",
    )


def _run_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=("run", "run"))
    data = parser.add_argument_group("data")
    _data_options(data)
    data.add_argument(
        "--classes",
        nargs="+",
        metavar="LIST",
        help="such as 11-20, 5,6,10, ant,bass or all (default: 11-20 of Caltech101, else all)",
    )
    count = _whole_number(1)
    data.add_argument("--train", type=count, metavar="N", help="training pictures a class (20)")
    data.add_argument("--test", type=count, metavar="N", help="most test pictures a class (20)")
    data.add_argument(
        "--seed", type=_whole_number(0), metavar="N", help="split at random, not in file order"
    )
    data.add_argument(
        "--splits",
        type=_whole_number(1, 1000),
        default=1,
        metavar="N",
        help="average over N random splits, with seeds counting up from --seed",
    )
    _model_options(parser.add_argument_group("model"))
    tuning = parser.add_argument_group("tuning")
    tuning.add_argument(
        "--tune",
        nargs="?",
        const=True,
        type=_path,
        metavar="FILE",
        help="choose settings by cross-validation, with the default sweep or a TOML file's",
    )
    tuning.add_argument(
        "--tune-classes",
        nargs="+",
        metavar="LIST",
        help="classes to tune on (default: 1-10 of Caltech101, else the run's own)",
    )
    tuning.add_argument("--scheduler", metavar="ADDRESS", help="tune on this Dask cluster")
    output = parser.add_argument_group("running and output")
    _output_options(output, report="tune, test the chosen settings and write report.pdf")
    _jobs_option(output)
    output.add_argument(
        "--no-cache", action="store_true", help="neither reuse nor store earlier results"
    )


def _classes_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=("listings", "classes"))
    _data_options(parser)


def _settings_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=("listings", "settings"))
    _model_options(parser)
