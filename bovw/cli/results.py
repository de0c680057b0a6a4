"""Results as text for an 80-column terminal, or as JSON."""

import json
import textwrap
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import numpy as np

from bovw.classification.metrics import ByClass, percentages
from bovw.classification.result import (
    TRAINING_PICTURE,
    Result,
    about_findings,
    leaving_out,
    split_in_words,
    summary,
    worst_confusions,
)
from bovw.cli.console import note
from bovw.cli.inputs import given_files
from bovw.cli.outputs import check_output
from bovw.support.tables import write_csv
from bovw.support.text import counted, listed, pad, printable, width

COLUMNS = 80
_SHORTEST_NAME = 14
_MOST_CLASSES = 30
_MATRIX_FILE = "confusion_matrix.csv"


def print_results(results: Sequence[Result], options: Namespace) -> None:
    """The error in a sentence, then the confusion matrix, then each class's rates."""
    data = summary(results)
    note_duplicates([group for result in results for group in result.duplicates])
    for result in results:
        if sentence := result.about_repeats():
            seed = f"(seed {result.split_seed}) " if len(results) > 1 else ""
            note(f"warning: {seed}{sentence}")
    if options.json:
        print(json.dumps(data))
        return
    first, confusion = results[0], np.array(data["confusion_matrix"])
    paragraph(
        f"Data: {first.title}, {len(first.classes)} classes, {data['n_train']} training and "
        f"{data['n_test']} test images. {split_in_words(results)}"
    )
    print()
    paragraph(*_verdict(results, data).splitlines())
    print()
    _print_confusion(results, confusion, options)
    print()
    print_by_class(data["by_class"], {"tested": "support"})
    findings = dict.fromkeys(about_findings(result.findings) for result in results)
    for texts in (list(findings), first.curves.in_words() if first.curves else []):
        if any(texts):
            print()
            paragraph(*texts)


def _print_confusion(results: Sequence[Result], confusion: np.ndarray, options: Namespace) -> None:
    first = results[0]
    names = [printable(name) for name in first.classes]
    summed = f", summed over {len(results)} splits" if len(results) > 1 else ""
    if lines := matrix_lines(confusion, names):
        print(f"Confusion matrix{summed} (rows: true class, columns: predicted)")
        print(*lines, sep="\n")
        return
    if lines := _worst_lines(confusion, names):
        print(f"The worst confusions{summed} (true class -> predicted class)")
        print(*lines, "", sep="\n")
    path = options.out / _MATRIX_FILE
    rows = ([name, *row] for name, row in zip(first.classes, confusion.tolist(), strict=True))
    write_csv(path, [["true class", *first.classes], *rows])
    print(f"The whole confusion matrix is in {path}")


def print_by_class(figures: ByClass, counts: dict[str, str]) -> None:
    """The rates, after the `counts` that are given as heading and key. Of many, the worst."""
    tested = [name for name, own in figures.items() if own["f1"] is not None]
    names = list(figures)
    if tested and len(names) > _MOST_CLASSES:
        names = sorted(tested, key=lambda name: figures[name]["f1"])[:10]
        print(f"The lowest F1 among the {len(figures)} classes (--json gives them all)")
    rows = {name: [figures[name][key] for key in counts.values()] for name in names}
    if tested:
        rows = {name: row + percentages(figures[name]) for name, row in rows.items()}
    print_table([*counts, *(["precision", "recall", "F1"] if tested else [])], rows)


def print_table(headings: list[str], rows: dict[str, list[Any]]) -> None:
    """A row of figures for each class."""
    sizes = [max(len(heading), 6) + 2 for heading in headings]
    lines = [("class", headings), *((printable(name), row) for name, row in rows.items())]
    column = min(COLUMNS - sum(sizes), max(width(name) for name, _ in lines))
    for name, cells in lines:
        print(pad(name, column), *map(str.rjust, map(str, cells), sizes, strict=True), sep="")


def paragraph(*texts: str) -> None:
    """Print each text that is not empty, wrapped to the terminal."""
    for text in map(printable, filter(None, texts)):
        print(textwrap.fill(text, COLUMNS, break_long_words=False, break_on_hyphens=False))


def note_duplicates(groups: Sequence[Sequence[str]]) -> None:
    """Count the identical pictures that can distort a result, and name the first few."""
    named = [" = ".join(sorted(group)[:3]) for group in groups if TRAINING_PICTURE not in group]
    if cases := list(dict.fromkeys(named)):
        count = counted(len(cases), "case")
        note(f"warning: identical pictures can distort the result, in {count}: {listed(cases, 3)}")


def check_matrix_file(options: Namespace, classes: Sequence[str], most: int) -> None:
    """If a matrix with counts of up to `most` may not fit the terminal, check its file."""
    fullest = np.full((len(classes), len(classes)), most)
    if not options.json and not matrix_lines(fullest, [printable(name) for name in classes]):
        check_output(options.out / _MATRIX_FILE, "--out", given_files(options))


def _verdict(results: Sequence[Result], data: dict[str, Any]) -> str:
    error, accuracy = data["test_error"], data["mean_class_accuracy"]
    gap = leaving_out(data["untested_classes"])
    if len(results) == 1:
        return (
            f"The test error is {error:.1%}: {results[0].n_errors} of {data['n_test']} test images "
            f"were misclassified.\nThe mean per-class accuracy is {accuracy:.1%}{gap}."
        )
    return (
        f"The test error is {error:.1%} (mean of {len(results)} splits; standard deviation "
        f"{data['test_error_std']:.1%}).\nThe mean per-class accuracy is {accuracy:.1%} "
        f"(standard deviation {data['mean_class_accuracy_std']:.1%}){gap}."
    )


def matrix_lines(confusion: np.ndarray, names: Sequence[str]) -> list[str]:
    """The matrix with lettered columns, or nothing if it cannot be made to fit."""
    longest, digits = min(30, max(map(width, names))), len(str(confusion.max()))
    cell = digits + 2 if 2 + longest + (digits + 2) * len(names) <= COLUMNS else max(digits, 2) + 1
    column = min(longest, COLUMNS - 2 - cell * len(names))
    if column < min(longest, _SHORTEST_NAME):
        return []
    letters = [chr(ord("A") + index) for index in range(len(names))]
    lines = [" " * (column + 2) + "".join(letter.rjust(cell) for letter in letters)]
    for letter, name, row in zip(letters, names, confusion, strict=True):
        counts = "".join(str(count).rjust(cell) for count in row)
        lines.append(f"{letter} {pad(name, column)}{counts}")
    return lines


def _worst_lines(confusion: np.ndarray, names: Sequence[str]) -> list[str]:
    pairs = worst_confusions(confusion, 10)
    column = min(28, max((width(names[index]) for pair in pairs for index in pair), default=0))
    return [
        f"  {pad(names[true], column)} -> {pad(names[predicted], column)}"
        f"{confusion[true, predicted]:5} of {confusion[true].sum()}"
        for true, predicted in pairs
    ]
