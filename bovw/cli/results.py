"""Printing a classifier's test results, for an 80-column terminal or as JSON."""

import json
import textwrap
from argparse import Namespace
from collections.abc import Sequence
from string import ascii_uppercase

import numpy as np

from bovw.classification.metrics import ByClass, percentages
from bovw.classification.result import (
    Result,
    about_findings,
    data_in_words,
    error_in_words,
    summary,
    worst_confusions,
)
from bovw.cli.inputs import given_files
from bovw.cli.outputs import check_output
from bovw.cli.table import COLUMNS, WIDEST_NAME, print_table, table_line
from bovw.support.tables import write_csv
from bovw.support.text import printable, width

#: A confusion matrix is printed only if this many letters of each name still fit.
_SHORTEST_NAME = 14
#: Of more classes than this, only the worst few are printed.
_MOST_CLASSES = 30
_WORST_SHOWN = 10
_MATRIX_FILE = "confusion_matrix.csv"
#: Each row of a printed matrix starts with its class's letter and a space.
_LETTER_WIDTH = 2


def print_results(results: Sequence[Result], options: Namespace) -> None:
    """Print the test error, then the confusion matrix, then each class's rates."""
    data = summary(results)
    if options.json:
        print(json.dumps(data))
        return
    paragraph(data_in_words(results))
    print()
    paragraph(*error_in_words(results))
    print()
    _print_confusion(np.array(data["confusion_matrix"]), data["classes"], len(results), options)
    print()
    print_by_class(data["by_class"], {"tested": "support"})
    findings = [about_findings(result.findings) for result in results if result.findings]
    if findings:
        print()
        paragraph(*dict.fromkeys(findings))  # each text once, though several splits may give it
    if results[0].curves:
        print()
        paragraph(*results[0].curves.in_words())


def print_by_class(figures: ByClass, counts: dict[str, str]) -> None:
    """Print a row for each class: some counts, and then its precision, recall and F1.

    `counts` maps each count's heading to its key in `figures`, as in {"tested": "support"}.
    """
    tested = [name for name in figures if figures[name]["f1"] is not None]
    names = list(figures)
    if tested and len(names) > _MOST_CLASSES:
        names = sorted(tested, key=lambda name: figures[name]["f1"])[:_WORST_SHOWN]
        print(f"The lowest F1 among the {len(figures)} classes (--json gives them all)")
    headings = ["class", *counts]
    if tested:
        headings += ["precision", "recall", "F1"]
    rows = [headings]
    for name in names:
        row = [name, *(figures[name][key] for key in counts.values())]
        if tested:
            row += percentages(figures[name])
        rows.append(row)
    print_table(rows, "<" + ">" * (len(headings) - 1))


def paragraph(*texts: str) -> None:
    """Print each text that is not empty, wrapped to the terminal."""
    for text in texts:
        if text:
            wrapped = textwrap.fill(
                printable(text), COLUMNS, break_long_words=False, break_on_hyphens=False
            )
            print(wrapped)


def check_matrix_file(options: Namespace, classes: Sequence[str], largest_count: int) -> None:
    """Check that the confusion matrix's CSV file can be written, if it may be needed.

    The file is written only for a matrix that is too wide to print. The test has not run yet, so
    the width is judged as if every entry were `largest_count`.
    """
    fullest = np.full((len(classes), len(classes)), largest_count)
    if not options.json and not matrix_lines(fullest, classes):
        check_output(options.out / _MATRIX_FILE, "--out", given_files(options))


def matrix_lines(confusion: np.ndarray, classes: Sequence[str]) -> list[str]:
    """The confusion matrix with lettered columns, or no lines if it cannot be made to fit."""
    n_classes = len(classes)
    longest_name = min(WIDEST_NAME, max(width(printable(name)) for name in classes))
    digits = len(str(confusion.max()))
    room = COLUMNS - _LETTER_WIDTH
    # Counts stand two spaces apart if there is room for that, and else one.
    count_width = digits + 2
    if longest_name + count_width * n_classes > room:
        count_width = max(digits, 2) + 1
    name_width = min(longest_name, room - count_width * n_classes)
    if name_width < min(longest_name, _SHORTEST_NAME):
        return []

    letters = ascii_uppercase[:n_classes]
    rows = [["", "", *letters]]
    for letter, name, counts in zip(letters, classes, confusion.tolist(), strict=True):
        rows.append([letter, name, *counts])
    widths = [_LETTER_WIDTH, name_width] + [count_width] * n_classes
    return [table_line(row, widths, "<<" + ">" * n_classes, gap=0) for row in rows]


def _print_confusion(
    confusion: np.ndarray, classes: list[str], n_splits: int, options: Namespace
) -> None:
    summed = f", summed over {n_splits} splits" if n_splits > 1 else ""
    lines = matrix_lines(confusion, classes)
    if lines:
        print(f"Confusion matrix{summed} (rows: true class, columns: predicted)")
        print(*lines, sep="\n")
        return

    worst = [["true class", "predicted", "errors", "tested"]]
    for true, predicted in worst_confusions(confusion, _WORST_SHOWN):
        counts = confusion[true, predicted], confusion[true].sum()
        worst.append([classes[true], classes[predicted], *counts])
    if len(worst) > 1:
        print(f"The worst confusions{summed}")
        print_table(worst, "<<>>")
        print()
    path = options.out / _MATRIX_FILE
    rows = [[name, *counts] for name, counts in zip(classes, confusion.tolist(), strict=True)]
    write_csv(path, [["true class", *classes], *rows])
    print(f"The whole confusion matrix is in {path}")
