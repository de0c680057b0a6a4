"""The table of finished trials, from which an interrupted sweep resumes."""

import csv
import warnings
from contextlib import suppress
from io import StringIO
from itertools import count
from pathlib import Path

import numpy as np

from bovw.classification.channels import cache_key
from bovw.classification.settings import PARAMETERS, Settings
from bovw.support.disk_cache import fingerprint
from bovw.support.files import locked, write_text
from bovw.support.parameters import show
from bovw.tuning.outcome import Trial

COLUMNS = ["error", "standard_error", "milliseconds", *PARAMETERS, "fold_errors", "data", "key"]

Row = dict[str, str]


class TrialLog:
    """A row a trial. A row is reused only if its key matches the data, folds, settings and code.

    Several processes may share the table, and a person may add rows and columns to it. Without a
    path, the rows stay in memory.
    """

    def __init__(self, path: Path | None, data: str, folds: int, repeats: int, reuse: bool) -> None:
        self.path, self.data, self.shape = path, data, (repeats, folds)
        rows = _read(path)[0] if path and reuse else []
        self._rows = {row["key"]: row for row in rows}

    def find(self, settings: Settings) -> Trial | None:
        """The finished trial with these settings, if there is one."""
        with suppress(KeyError, ValueError):
            row = self._rows[self._key(settings)]
            errors = np.array(row["fold_errors"].split(), float).reshape(self.shape)
            return Trial(settings, errors, float(row.get("milliseconds") or 0))
        return None

    def add(self, trials: list[Trial]) -> None:
        """Record finished trials, on disk at once, beside whatever the table holds by now."""
        new = {row["key"]: row for row in map(self._row, trials)}
        self._rows |= new
        if not self.path:
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with locked(self.path):
            rows, is_whole = _read(self.path)
            if not is_whole:
                _set_aside(self.path)
            rows = [row | new.pop(row["key"], {}) for row in rows]
            _write(self.path, [*rows, *new.values()])

    def _row(self, trial: Trial) -> Row:
        return {
            "error": f"{trial.error:.5f}",
            "standard_error": f"{trial.standard_error:.5f}",
            "milliseconds": f"{trial.milliseconds:.2f}",
            # Spaces, since a spreadsheet would read "4,8" as a number.
            **{n: show(v).replace(",", " ") for n, v in trial.settings.values().items()},
            "fold_errors": " ".join(map(repr, trial.fold_errors.ravel().tolist())),
            "data": self.data,
            "key": self._key(trial.settings),
        }

    def _key(self, settings: Settings) -> str:
        return "t" + fingerprint(self.data, cache_key(settings))


def _read(path: Path) -> tuple[list[Row], bool]:
    """The rows that can be read, and whether writing them back would keep all that is there."""
    try:
        text = path.read_bytes().decode("utf-8-sig")
        lines = [line for line in csv.reader(StringIO(text, newline=""), strict=True) if line]
    except FileNotFoundError:
        return [], True
    except UnicodeDecodeError, csv.Error:
        return [], False
    if not lines:
        return [], True
    header, *body = lines
    if not {"key", "fold_errors"} <= set(header) or len(set(header)) < len(header):
        return [], False
    rows = [dict(zip(header, line, strict=True)) for line in body if len(line) == len(header)]
    return rows, len(rows) == len(body)


def _set_aside(path: Path) -> None:
    names = (path.with_stem(f"{path.stem}.old{number}") for number in count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    warnings.warn(f"{path} is damaged or in another form; it is kept as {kept}.", stacklevel=2)


def _write(path: Path, rows: list[Row]) -> None:
    columns = dict.fromkeys([*COLUMNS, *(name for row in rows for name in row)])
    text = StringIO()
    writer = csv.DictWriter(text, list(columns), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_text(path, text.getvalue())
