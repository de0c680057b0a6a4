"""The results of a test and of a training, with data frames and a PDF report."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

lazy import pandas as pd

from bovw.api.arguments import as_path
from bovw.api.display import Displayed, class_frame, confusion_frame
from bovw.classification.result import (
    Result,
    about_findings,
    data_in_words,
    error_in_words,
    summary,
)
from bovw.data.pictures import digests
from bovw.support.errors import InputError
from bovw.support.files import atomic_write
lazy from bovw.api.tuning_result import TuningResult
lazy from bovw.classification.one_class import OneClassResult
lazy from bovw.classification.training_outcome import TrainingOutcome
lazy from bovw.report.document import Report
lazy from bovw.report.notes import Notes, read_notes
lazy from bovw.report.training import make_training_report
lazy from bovw.tuning.outcome import Tuning


class ClassifierResult(Displayed):
    """What a test found. Over several splits, the rates are means and the counts are sums."""

    def __init__(
        self, results: Sequence[Result], make_report: Callable[[Notes, Tuning | None], Report]
    ) -> None:
        self._results = results
        self._make_report = make_report

    @property
    def test_error(self) -> float:
        """The share of the test pictures that were misclassified, from 0 to 1."""
        return self.summary()["test_error"]

    @property
    def mean_class_accuracy(self) -> float:
        """The mean of the tested classes' accuracies, from 0 to 1."""
        return self.summary()["mean_class_accuracy"]

    @property
    def confusion_matrix(self) -> pd.DataFrame:
        """The counts of test pictures, with a row a true class and a column a predicted class."""
        return confusion_frame(self.summary()["confusion_matrix"], self._results[0].classes)

    @property
    def by_class(self) -> pd.DataFrame:
        """Each class's `precision`, `recall`, `f1` and `support`, its count of test pictures."""
        return class_frame(self.summary()["by_class"])

    @property
    def predictions(self) -> pd.DataFrame:
        """Each test picture's `path`, true `label`, `predicted` class and `margin`."""
        rows = []
        for result in self._results:
            rows += [result.outcome_of(row) for row in range(len(result.test))]
        return pd.DataFrame(rows)

    def summary(self) -> dict[str, Any]:
        """The result as plain data, as the command's --json prints it."""
        return summary(self._results)

    def report(
        self, path: str | Path, notes: str | Path | None = None, tuning: TuningResult | None = None
    ) -> Path:
        """Write the PDF report, and return its path.

        `notes` is a TOML file of your own text. If the settings came from `bovw.tune`, its result
        adds the pages on tuning.
        """
        pdf_path = _pdf_path(path)
        if len(self._results) > 1:
            raise InputError("A report is on one split; choose it with seed, and drop splits.")
        if tuning is not None:
            _check_tuning(tuning, self._results[0])
        report = self._make_report(read_notes(notes), tuning.outcome if tuning else None)
        return _save_pdf(report, pdf_path)

    def _parts(self) -> Sequence[str | pd.DataFrame]:
        first = self._results[0]
        return [
            data_in_words(self._results),
            " ".join(error_in_words(self._results)),
            self.confusion_matrix,
            self.by_class,
            about_findings(first.findings),
            " ".join(first.curves.in_words()) if first.curves else "",
        ]


class NoveltyResult(Displayed):
    """What a test of a model of one class found."""

    def __init__(self, result: OneClassResult) -> None:
        self._result = result

    @property
    def by_class(self) -> pd.DataFrame:
        """Each folder's count of pictures, `support`, and the share of them that is `unknown`."""
        return class_frame(self._result.by_class)

    def summary(self) -> dict[str, Any]:
        """The result as plain data, as `bovw evaluate --json` prints it."""
        return self._result.summary()

    def _parts(self) -> Sequence[str | pd.DataFrame]:
        curves = self._result.curves
        return [
            self._result.in_words(),
            self.by_class,
            " ".join(curves.in_words()) if curves else "",
        ]


class Estimate(Displayed):
    """How well a model does, as cross-validation on its training pictures estimates it."""

    def __init__(self, outcome: TrainingOutcome, title: str, call: str) -> None:
        self._outcome = outcome
        self._title = title
        self._call = call

    @property
    def accuracy(self) -> float:
        """The share of the held-out pictures that got their own label, from 0 to 1."""
        return self.summary()["accuracy"]

    @property
    def mean_class_accuracy(self) -> float:
        """The mean of the tested classes' accuracies, from 0 to 1."""
        return self.summary()["mean_class_accuracy"]

    @property
    def confusion_matrix(self) -> pd.DataFrame:
        """The counts of held-out pictures, with a row a label and a column a predicted class."""
        return confusion_frame(self.summary()["confusion_matrix"], self._outcome.model.names)

    @property
    def by_class(self) -> pd.DataFrame:
        """Each class's rates, and its counts of `pictures` and of `distinct` pictures."""
        return class_frame(self._outcome.by_class())

    @property
    def suspects(self) -> pd.DataFrame:
        """The 50 least believable labels: `path`, `label`, the class `predicted`, and `margin`.

        A margin below 0 means that the picture was taken for another class.
        """
        return pd.DataFrame(self._outcome.lowest_margins())

    def summary(self) -> dict[str, Any]:
        """The estimate as plain data, as `bovw train --json` prints it beside the model's path."""
        return self._outcome.summary()

    def report(self, path: str | Path, notes: str | Path | None = None) -> Path:
        """Write the PDF report, which shows the doubtful labels, and return its path."""
        pdf_path = _pdf_path(path)
        report = make_training_report(self._title, self._outcome, read_notes(notes), self._call)
        return _save_pdf(report, pdf_path)

    def _parts(self) -> Sequence[str | pd.DataFrame]:
        parts = [*self._outcome.in_words(), self.by_class]
        doubtful = self._outcome.doubtful_labels()
        if doubtful:
            parts += ["Check these labels, which their scores contradict:", pd.DataFrame(doubtful)]
        return parts


def _check_tuning(tuning: TuningResult, result: Result) -> None:
    """Refuse a tuning of which the report's words would be untrue."""
    if not isinstance(tuning, TuningResult):
        raise InputError("tuning must be what bovw.tune returned.")
    if tuning.chosen != result.settings.values():
        raise InputError(
            "This result has other settings than the tuning chose; run it with "
            "settings=tuning.chosen."
        )
    # The report itself points out a test picture that is also a training picture.
    known_duplicates = {name for group in result.duplicates for name in group}
    test = [picture for picture in result.test if picture.name not in known_duplicates]
    hashes = digests([picture.source for picture in test])
    n_tuned_on = sum(1 for each in hashes if each in tuning.picture_hashes)
    if n_tuned_on:
        raise InputError(
            f"The tuning used {n_tuned_on} of this result's test pictures; give bovw.tune and "
            "bovw.run the same seed, train and split."
        )


def _pdf_path(path: str | Path) -> Path:
    """The path of a report. Its ending keeps it from replacing a picture or a model."""
    pdf_path = as_path("path", path)
    if pdf_path.suffix.lower() != ".pdf":
        raise InputError(f"The report is a PDF; end the name {path} with .pdf.")
    return pdf_path


def _save_pdf(report: Report, path: Path) -> Path:
    with atomic_write(path) as file:
        file.write(report.pdf)
    return path
