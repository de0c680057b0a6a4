"""Reading TOML files, and reading and writing config files.

A config file is a TOML file with one line for each setting, such as `words = 500`.
"""

import json
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bovw.classification.settings import PARAMETERS, Settings, parameter_name
from bovw.support.errors import InputError, naming
from bovw.support.files import write_text

MAX_BYTES = 2**20
#: A file with at least this many settings is taken to come from `write_config`, of any version.
_FEWEST_IN_FULL_CONFIG = 23


@contextmanager
def reading_toml(path: Path) -> Iterator[dict[str, Any]]:
    """Yield the file's table. Any `InputError` inside the block gains the file's name."""
    try:
        with naming(path):
            if path.stat().st_size > MAX_BYTES:
                raise InputError("the file is over the limit of 1 MB; check the path.")
            yield tomllib.loads(path.read_text("utf-8-sig"))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. Text needs "straight quotes", and numbers a '
            "decimal point."
        ) from None


def by_parameter(table: Mapping[str, Any]) -> dict[str, Any]:
    """The same values under the settings' own names, such as `words` where the table has `K`."""
    named: dict[str, Any] = {}
    for spelling, value in table.items():
        name = parameter_name(spelling)
        if name in named:
            raise InputError(f"{name} is given twice, once as {spelling}; remove one.")
        named[name] = value
    return named


def checked_values(table: Mapping[str, Any]) -> dict[str, Any]:
    """A table of settings, with each name and value checked."""
    return {
        name: PARAMETERS[name].check(name, value) for name, value in by_parameter(table).items()
    }


def read_config(path: Path) -> dict[str, Any]:
    """The settings that a file names."""
    with reading_toml(path) as table:
        named = checked_values(table)
    # An old file from `write_config` lacks the settings that were added since. They get their
    # defaults, which do what the package did before, so the file still gives the same model.
    if len(named) >= _FEWEST_IN_FULL_CONFIG:
        return {name: rule.default for name, rule in PARAMETERS.items()} | named
    return named


def write_config(path: Path, settings: Settings) -> None:
    """Write every setting, so that the file means the same if a default changes."""
    lines = [f"{name} = {json.dumps(value)}\n" for name, value in settings.values().items()]
    write_text(
        path, "# Run with these settings by passing this file to --config.\n" + "".join(lines)
    )
