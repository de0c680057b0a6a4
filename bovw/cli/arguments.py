"""The options that several commands share, and the argparse types of their values.

An argparse type is a function that turns the typed text into a value, or refuses it.
"""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from bovw.support.errors import InputError
from bovw.support.parameters import Parameter

_NO_LIMIT = 2**31

#: A subcommand's name, a sentence about it, and the function that adds its options.
Command = tuple[str, str, Callable[[argparse.ArgumentParser], None]]


def add_commands(parser: argparse.ArgumentParser, commands: Iterable[Command]) -> None:
    """Add these subcommands to the parser, one of which must be given."""
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, about, add_options in commands:
        add_options(subparsers.add_parser(name, help=about, description=about))


def obeying(rule: Parameter) -> Callable[[str], Any]:
    """The argparse type of a value that must be in the range, or among the choices, of `rule`."""

    def parse(text: str) -> Any:
        try:
            return rule.parse("it", text)  # "it", as argparse's message names the option already
        except InputError as error:
            raise argparse.ArgumentTypeError(str(error).rstrip(".")) from None

    return parse


def whole_number(low: int, high: int = _NO_LIMIT) -> Callable[[str], int]:
    """The argparse type of a whole number in this range."""

    def parse(text: str) -> int:
        if not (text.removeprefix("-").isdecimal() and low <= int(text) <= high):
            limits = f"from {low} to {high}" if high < _NO_LIMIT else f"of {low} or more"
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number {limits}")
        return int(text)

    return parse


def _jobs(text: str) -> int:
    """The argparse type of --jobs: a number of threads, or -1 for one on every core."""
    return -1 if text == "-1" else whole_number(1, 1024)(text)


def path(text: str) -> Path:
    """The argparse type of a path, in which ~ is the home folder."""
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text).expanduser()


def json_option(group: Any) -> None:
    """Add --json."""
    group.add_argument("--json", action="store_true", help="print the result as JSON")


def csv_or_json_option(parser: argparse.ArgumentParser) -> None:
    """Add --csv and --json, which exclude each other."""
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--csv", action="store_true", help="print the result as CSV")
    json_option(form)


def jobs_option(group: Any) -> None:
    """Add --jobs."""
    group.add_argument(
        "--jobs", type=_jobs, default=-1, metavar="N", help="worker threads (default: every core)"
    )


def out_option(group: Any) -> None:
    """Add --out."""
    group.add_argument(
        "--out",
        type=path,
        default=Path("reports"),
        metavar="DIR",
        help="folder for the files that are written (default: reports)",
    )
