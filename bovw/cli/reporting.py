"""`--report`: checking its files before the work, and writing them after it."""

from argparse import Namespace
from collections.abc import Iterable

from bovw.cli.console import note
from bovw.cli.inputs import given_files
from bovw.cli.outputs import check_output
from bovw.cli.requirements import command_line
from bovw.data.class_choice import ClassChoice
from bovw.data.dataset import Picture
from bovw.data.folders import CALTECH_FOLDER
from bovw.report.document import Report, report_files, save_report
from bovw.report.notes import Notes, read_notes


def check_report(options: Namespace, pictures: Iterable[Picture]) -> Notes:
    """Check that the report's files can be written, and read the user's notes for it."""
    notes = read_notes(options.notes)
    inputs = [*given_files(options), *(picture.source for picture in pictures)]
    for file in report_files(options.out):
        check_output(file, "--out", inputs)
    return notes


def write_report(report: Report, options: Namespace) -> None:
    """Write the report's files into --out, and say where the PDF is."""
    note(f"The report is in {save_report(report, options.out)}")


def typed_command(options: Namespace, classes: ClassChoice = "all") -> str:
    """The command as it was typed. main.py's variables are spelt out, since they can be edited."""
    script = options.script
    if not script:
        return command_line(["bovw", *options.argv])
    words = ["python", "main.py", *options.argv]
    if not (options.demo or options.data_path or script.data_path == CALTECH_FOLDER):
        words += ["--data-path", script.data_path]
    if not (options.demo or options.classes):
        words.append("--classes")
        words += [classes] if isinstance(classes, str) else [str(each) for each in classes]
    return command_line(words)
