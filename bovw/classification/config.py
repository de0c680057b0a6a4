"""Reading users' TOML files, and config files, which have a `name = value` line a setting."""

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
#: A file with this many settings is one that `write_config` wrote, in this or an earlier version.
_WHOLE_FILE_FROM = 23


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
    """The same values under the parameters' declared names."""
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
    # A file that --tune wrote has every setting of its time, and goes on meaning what it meant.
    if len(named) >= _WHOLE_FILE_FROM:
        return {name: rule.default for name, rule in PARAMETERS.items()} | named
    return named


def write_config(path: Path, settings: Settings) -> None:
    """Write every setting, so that the file means the same if a default changes."""
    lines = [f"{name} = {json.dumps(value)}\n" for name, value in settings.values().items()]
    write_text(
        path, "# Run with these settings by passing this file to --config.\n" + "".join(lines)
    )
