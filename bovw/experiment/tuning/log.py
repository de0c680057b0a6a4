"""The table of finished trials, from which an interrupted sweep resumes."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from bovw.cache import fingerprint
from bovw.experiment.tuning.outcome import Trial
from bovw.files import write_text
from bovw.parameters import show
from bovw.settings import PARAMETERS, Settings, values

COLUMNS = ["error", "standard_error", *PARAMETERS, "fold_errors", "data", "key"]


class TrialLog:
    """A row a trial. A row is reused only if its key matches the data, folds, settings and code."""

    def __init__(self, path: Path, data: str, folds: int, repeats: int, reuse: bool) -> None:
        self.path, self.data, self.shape = path, data, (repeats, folds)
        self._rows: dict[str, dict[str, str]] = {}
        with suppress(FileNotFoundError, ValueError, KeyError):  # a damaged table is made anew
            table = pd.read_csv(path, dtype=str, keep_default_na=False, on_bad_lines="skip")
            self._rows = {row["key"]: row for row in table[COLUMNS].to_dict("records")}
        if not reuse:
            self._rows = {key: row for key, row in self._rows.items() if row["data"] != data}

    def find(self, settings: Settings) -> Trial | None:
        """The finished trial with these settings, if there is one."""
        with suppress(KeyError, ValueError):
            errors = self._rows[self._key(settings)]["fold_errors"].split()
            return Trial(settings, np.array(errors, float).reshape(self.shape))
        return None

    def add(self, trials: list[Trial]) -> None:
        """Record finished trials, on disk at once."""
        for trial in trials:
            key = self._key(trial.settings)
            self._rows[key] = {
                "error": f"{trial.error:.5f}",
                "standard_error": f"{trial.standard_error:.5f}",
                # Spaces, since a spreadsheet would read "4,8" as a number.
                **{n: show(v).replace(",", " ") for n, v in values(trial.settings).items()},
                "fold_errors": " ".join(map(repr, trial.fold_errors.ravel().tolist())),
                "data": self.data,
                "key": key,
            }
        table = pd.DataFrame(list(self._rows.values()), columns=COLUMNS)
        write_text(self.path, table.to_csv(index=False, lineterminator="\n"))

    def _key(self, settings: Settings) -> str:
        return "t" + fingerprint(self.data, values(settings))
