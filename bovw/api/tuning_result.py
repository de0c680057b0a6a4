"""The result of `bovw.tune`, with a data frame and charts."""

from collections.abc import Sequence
from typing import Any

lazy import pandas as pd
lazy from matplotlib.figure import Figure

from bovw.api.display import Displayed
from bovw.tuning.outcome import Tuning
lazy from bovw.report.charts import tuning_figure


class TuningResult(Displayed):
    """What a sweep tried, and the settings that it chose."""

    def __init__(self, outcome: Tuning, picture_hashes: frozenset[int]) -> None:
        self.outcome = outcome
        #: These recognise the pictures that were tuned on.
        self.picture_hashes = picture_hashes

    @property
    def chosen(self) -> dict[str, Any]:
        """Every setting, for the `settings` of `bovw.run` and `bovw.train`."""
        return self.outcome.chosen.values()

    @property
    def trials(self) -> pd.DataFrame:
        """A row for each trial of each step, with a column for each swept setting.

        The other columns are `tuned`, which names the step, `error`, `standard_error`,
        `milliseconds` of CPU time a picture, and `is_chosen`, for the trial that its step chose.
        """
        swept = self.outcome.swept_names()
        rows = []
        for curve in self.outcome.curves:
            chosen = curve.chosen
            for trial in curve.trials:
                row: dict[str, Any] = {"tuned": " x ".join(curve.step)}
                row |= {name: getattr(trial.settings, name) for name in swept}
                row["error"] = trial.error
                row["standard_error"] = trial.standard_error
                row["milliseconds"] = trial.milliseconds
                row["is_chosen"] = trial is chosen
                rows.append(row)
        return pd.DataFrame(rows)

    def plot(self) -> Figure:
        """A Matplotlib figure of each step's validation error. A star marks the choice."""
        return tuning_figure(self.outcome)

    def summary(self) -> dict[str, Any]:
        """The result as plain data, as `bovw run --tune --json` prints it."""
        return self.outcome.summary()

    def _parts(self) -> Sequence[str | pd.DataFrame]:
        return [self.outcome.choice_in_words(), self.trials]
