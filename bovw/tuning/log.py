"""The CSV table of finished trials, from which an interrupted sweep resumes.

A trial is one choice of settings with its cross-validated errors, and a sweep is a series of them.
"""

import csv
import warnings
from dataclasses import dataclass
from functools import cached_property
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


@dataclass(frozen=True)
class TrialLog:
    """A table with a row for each finished trial.

    A row is reused only if its key matches the data, the folds, the settings and the code. Several
    processes may share the table, and a person may add rows and columns to it.
    """

    #: Without a path, the rows stay in memory.
    path: Path | None
    #: A key that stands for the pictures and their division into folds.
    data: str
    folds: int
    repeats: int
    #: Whether the rows that the file has already may be used.
    reuse: bool

    def find(self, settings: Settings) -> Trial | None:
        """The finished trial with these settings, if there is one."""
        row = self._rows.get(self._key(settings))
        if row is None:
            return None
        try:
            errors = np.array(row["fold_errors"].split(), float).reshape(self.repeats, self.folds)
            return Trial(settings, errors, float(row.get("milliseconds") or 0))
        except ValueError:  # the row was spoilt by hand, so the trial is run again
            return None

    def add(self, trials: list[Trial]) -> None:
        """Record finished trials, on disk at once, keeping any rows that others have added."""
        new_rows = _by_key([self._row(trial) for trial in trials])
        self._rows.update(new_rows)
        if not self.path:
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with locked(self.path):
            rows, is_whole = _read(self.path)
            if not is_whole:
                _set_aside(self.path)
            for row in rows:
                if row["key"] in new_rows:  # updating it keeps the columns that a person added
                    row.update(new_rows.pop(row["key"]))
            _write(self.path, [*rows, *new_rows.values()])

    @cached_property
    def _rows(self) -> dict[str, Row]:
        """The rows that can be used, by key. The file is read when they are first needed."""
        if not self.path or not self.reuse:
            return {}
        rows, _ = _read(self.path)
        return _by_key(rows)

    def _row(self, trial: Trial) -> Row:
        row = {
            "error": f"{trial.error:.5f}",
            "standard_error": f"{trial.standard_error:.5f}",
            "milliseconds": f"{trial.milliseconds:.2f}",
            "fold_errors": " ".join(map(repr, trial.fold_errors.ravel().tolist())),
            "data": self.data,
            "key": self._key(trial.settings),
        }
        for name, value in trial.settings.values().items():
            row[name] = show(value).replace(",", " ")  # a spreadsheet would read 4,8 as a number
        return row

    def _key(self, settings: Settings) -> str:
        # The letter keeps a spreadsheet from reading the key as a number.
        return "t" + fingerprint(self.data, cache_key(settings))


def _by_key(rows: list[Row]) -> dict[str, Row]:
    return {row["key"]: row for row in rows}


def _read(path: Path) -> tuple[list[Row], bool]:
    """The rows that can be read, and whether they are everything that the file holds."""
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
    repeats_a_column = len(set(header)) < len(header)
    if "key" not in header or "fold_errors" not in header or repeats_a_column:
        return [], False
    rows = [dict(zip(header, line, strict=True)) for line in body if len(line) == len(header)]
    return rows, len(rows) == len(body)


def _set_aside(path: Path) -> None:
    """Rename a table that cannot be read whole, so that nothing in it is lost."""
    for number in count(1):
        kept = path.with_stem(f"{path.stem}.old{number}")
        if not kept.exists():
            break
    path.rename(kept)
    warnings.warn(f"{path} is damaged or in another form; it is kept as {kept}.", stacklevel=2)


def _write(path: Path, rows: list[Row]) -> None:
    """Replace the table. Columns that a person added come after the usual ones."""
    columns = dict.fromkeys(COLUMNS)
    for row in rows:
        columns |= dict.fromkeys(row)
    text = StringIO()
    writer = csv.DictWriter(text, list(columns), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_text(path, text.getvalue())
