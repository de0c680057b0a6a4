import csv
from pathlib import Path

import numpy as np
import pytest

from bovw.classification.metrics import by_class
from bovw.cli.results import matrix_lines, print_by_class
from bovw.support.text import width
from tests.helpers import SET_SMALL, write_classes


def test_of_many_classes_the_worst_are_printed(capsys):
    confusion = np.eye(40, dtype=int) * 5
    confusion[7, 8] = 15
    print_by_class(by_class(confusion, [f"{'x' * 90}{n}" for n in range(40)]), {"n": "support"})
    lines = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) <= 80
    assert len(lines) == 12
    assert " ".join(lines[2].split()).endswith("x7 20 100.0% 25.0% 40.0%")


def test_many_classes_put_the_matrix_in_a_file(bovw, tmp_path):
    names = ["=cmd()", *(f"class {number:02}" for number in range(29))]
    root = write_classes(tmp_path / "many", names, count=3)
    assert "worst confusions" in bovw("run", "--data-path", root, *SET_SMALL).out
    rows = list(csv.reader(Path("reports/confusion_matrix.csv").read_text().splitlines()))
    assert rows[0][1] == rows[1][0] == "'=cmd()"
    assert np.array([row[1:] for row in rows[1:]], int).sum() == 30


@pytest.mark.parametrize("count", [2, 10, 15, 20])
def test_the_matrix_fits_80_columns(count):
    names = [f"長い名前 {'x' * 60} {number}" for number in range(count)]
    lines = matrix_lines(np.full((count, count), 20), names)
    assert len(lines) == count + 1
    assert len({width(line) for line in lines}) == 1
    assert width(lines[0]) <= 80
