"""Every command's options. This module loads no numerical library, so help comes at once.

`handler=("listings", "classes")` says that `classes()` in listings.py carries a command out.
`__init__.py` imports that function only after the options have been parsed.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from bovw import __version__
from bovw.api.arguments import MOST_SPLITS, THRESHOLD
from bovw.classification.presets import PRESETS, TRAINING_PRESET
from bovw.cli import arguments
from bovw.cli.detect_options import detect_options
from bovw.cli.search_options import index_options, search_options
from bovw.svm.settings import FOLDS, MOST_FOLDS

_LABELLED = "a folder with one folder a class, or a CSV of file and class"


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
    commands = [
        ("run", about_run, _run_options),
        ("train", "Train on labelled pictures and save the model.", _train_options),
        ("predict", "Name each picture's class, and say if it is unknown.", _predict_options),
        ("evaluate", "Test a saved model on labelled pictures.", _evaluate_options),
        ("explain", "Draw which regions voted for and against a class.", _explain_options),
        ("embed", "Save a model's vector of each picture.", _embed_options),
        ("index", "Index reference pictures, one of each thing, for search.", index_options),
        ("search", "Find which indexed pictures a photo shows.", search_options),
        ("detect", "Find objects in scenes: train, test, show or demo.", detect_options),
        ("classes", "List a data set's class numbers, names and sizes.", _classes_options),
        ("settings", "List what --set can change.", _settings_options),
    ]
    arguments.add_commands(parser, commands)
    return parser


def _data_options(group: Any) -> None:
    source = group.add_mutually_exclusive_group()
    source.add_argument(
        "--data-path",
        type=arguments.path,
        metavar="DIR",
        help=f"{_LABELLED} (default: Caltech101, downloaded once)",
    )
    source.add_argument(
        "--demo", action="store_true", help="use scikit-learn's digits, with no download"
    )


def _split_option(group: Any, purpose: str) -> None:
    group.add_argument("--split", metavar="NAME", help=f"of data with splits, the one {purpose}")


def _model_options(group: Any, default: str = "default") -> None:
    group.add_argument(
        "--preset", choices=PRESETS, help=f"a named group of settings (default: {default})"
    )
    group.add_argument(
        "--config",
        type=arguments.path,
        metavar="FILE",
        help="a TOML file of settings, as --tune writes",
    )
    group.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="change a setting, such as K=400 or kernel=rbf; `bovw settings` lists them",
    )


def _output_options(group: Any, report: str) -> None:
    group.add_argument("--report", action="store_true", help=report)
    group.add_argument(
        "--notes",
        type=arguments.path,
        metavar="FILE",
        help="the report's title, authors and your own text",
    )
    arguments.json_option(group)
    arguments.out_option(group)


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
    _split_option(data, "to test on (default: test, else validation)")
    count = arguments.whole_number(1)
    data.add_argument("--train", type=count, metavar="N", help="training pictures a class (20)")
    data.add_argument("--test", type=count, metavar="N", help="most test pictures a class (20)")
    data.add_argument(
        "--seed",
        type=arguments.whole_number(0),
        metavar="N",
        help="split at random, not in file order",
    )
    data.add_argument(
        "--splits",
        type=arguments.whole_number(1, MOST_SPLITS),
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
        type=arguments.path,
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
    arguments.jobs_option(output)
    output.add_argument(
        "--no-cache", action="store_true", help="neither reuse nor store earlier results"
    )


def _folds(text: str) -> int:
    """The argparse type of --folds: 0 for no cross-validation, or else at least 2."""
    return 0 if text == "0" else arguments.whole_number(2, MOST_FOLDS)(text)


def _train_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=("train", "train"))
    parser.add_argument("folder", type=arguments.path, metavar="DIR", help=_LABELLED)
    _npz_output_option(parser, "MODEL", "model.npz")
    parser.add_argument("--classes", nargs="+", metavar="LIST", help="numbers or names (all)")
    _split_option(parser, "to train on (default: the training split)")
    _model_options(parser, TRAINING_PRESET)
    parser.add_argument(
        "--folds",
        type=_folds,
        default=FOLDS,
        metavar="N",
        help=f"folds of the accuracy estimate; 0 skips it (default: {FOLDS})",
    )
    _output_options(parser, report="also write report.pdf, which shows the doubtful labels")
    arguments.jobs_option(parser)


def _saved_model_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", type=arguments.path, metavar="MODEL", help="a file from `bovw train`"
    )


def _pictures_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", type=arguments.path, nargs="+", metavar="PATH", help="pictures or folders"
    )


def _npz_output_option(parser: argparse.ArgumentParser, metavar: str, example: str) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=arguments.path,
        required=True,
        metavar=metavar,
        help=f"such as {example}",
    )


def _predict_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=("predict", "predict"))
    _saved_model_argument(parser)
    _pictures_argument(parser)
    parser.add_argument(
        "--top",
        "--top-k",
        "-k",
        type=arguments.whole_number(1),
        metavar="K",
        help="classes to show for each picture (default: 3; with --json, all)",
    )
    parser.add_argument(
        "--threshold",
        type=arguments.obeying(THRESHOLD),
        metavar="P",
        help='answer "unsure" for an unknown picture, or a best probability below P, such as 0.8',
    )
    arguments.csv_or_json_option(parser)
    arguments.jobs_option(parser)


def _evaluate_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=("evaluate", "evaluate"))
    _saved_model_argument(parser)
    parser.add_argument("folder", type=arguments.path, metavar="DIR", help=_LABELLED)
    _split_option(parser, "to test on (default: test, else validation)")
    parser.add_argument(
        "--class",
        dest="name",
        metavar="NAME",
        help="this class against the rest: ROC and precision-recall curves, and thresholds",
    )
    _output_options(parser, report="also write report.pdf")
    arguments.jobs_option(parser)


def _explain_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=("explain", "explain"))
    _saved_model_argument(parser)
    parser.add_argument("image", type=arguments.path, metavar="PICTURE", help="the picture")
    parser.add_argument(
        "--class", dest="name", metavar="NAME", help="the class (default: the predicted one)"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=arguments.path,
        metavar="PNG",
        help="default: PICTURE_explained.png, here",
    )


def _embed_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=("embed", "embed"))
    _saved_model_argument(parser)
    _pictures_argument(parser)
    _npz_output_option(parser, "FILE", "vectors.npz")
    arguments.jobs_option(parser)


def _classes_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=("listings", "classes"))
    _data_options(parser)


def _settings_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=("listings", "settings"))
    _model_options(parser)
