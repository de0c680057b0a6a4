"""`--report`."""

from argparse import Namespace
from collections.abc import Callable, Iterable
from typing import Protocol

from bovw.classification.result import Result
from bovw.classification.validation import Training
from bovw.cli.console import note
from bovw.cli.inputs import chosen_classes, chosen_dataset, given_files
from bovw.cli.outputs import check_output
from bovw.cli.requirements import command_line
from bovw.data.dataset import Picture
from bovw.data.folders import CALTECH_FOLDER
from bovw.report.document import report_files, write_report
from bovw.report.notes import read_notes
from bovw.report.training import write_training_report
from bovw.support.errors import InputError
from bovw.support.progress import stage
from bovw.tuning.ablation import Ablation
from bovw.tuning.outcome import Tuning


class WriteReport(Protocol):
    """Writes the report, and says where it is."""

    def __call__(
        self, result: Result, tuning: Tuning | None, ablation: Ablation | None = None
    ) -> None: ...


def prepare_report(options: Namespace, pictures: Iterable[Picture]) -> WriteReport:
    """Check the notes and the folder before any long work. Returns what writes the report."""
    notes = _checked_notes(options, pictures)

    def write(result: Result, tuning: Tuning | None, ablation: Ablation | None = None) -> None:
        with stage("Writing the report"):
            path = write_report(options.out, result, tuning, ablation, notes, _command(options))
        note(f"The report is in {path}")

    return write


def prepare_training_report(
    options: Namespace, pictures: Iterable[Picture]
) -> Callable[[str, Training], None]:
    """As `prepare_report`, for `bovw train`."""
    notes = _checked_notes(options, pictures)
    if options.output.resolve() in [file.resolve() for file in report_files(options.out)]:
        raise InputError(f"The report would replace {options.output}; give -o another name.")

    def write(title: str, training: Training) -> None:
        if not training.estimate:
            note("Without an estimate there is no report.")
            return
        with stage("Writing the report"):
            path = write_training_report(options.out, title, training, notes, _command(options))
        note(f"The report is in {path}")

    return write


def _checked_notes(options: Namespace, pictures: Iterable[Picture]) -> dict[str, list[str]]:
    notes = read_notes(options.notes)
    inputs = [*given_files(options), *(picture.source for picture in pictures)]
    for file in report_files(options.out):
        check_output(file, "--out", inputs)
    return notes


def _command(options: Namespace) -> str:
    """What was typed, with main.py's variables spelt out, since they may have been edited."""
    script = options.script
    if not script:
        return command_line(["bovw", *options.argv])
    words = ["python", "main.py", *options.argv]
    if not (options.demo or options.data_path or script.data_path == CALTECH_FOLDER):
        words += ["--data-path", script.data_path]
    if not (options.demo or options.classes):
        chosen = chosen_classes(options, chosen_dataset(options))
        words += ["--classes", *([chosen] if isinstance(chosen, str) else map(str, chosen))]
    return command_line(words)
