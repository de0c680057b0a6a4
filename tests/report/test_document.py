import csv
import json
import os
import re
from pathlib import Path

import pytest
from pypdf import PdfReader

from tests.helpers import SET_SMALL, write_classes

NAMES = ["$a_b$ & c", "=1+1", "кошка λ", "#emph[x] @y" if os.name == "nt" else "<b> *x* #y"]


def text_of(path):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())


@pytest.fixture
def report(bovw, tmp_path):
    root = write_classes(tmp_path / "odd", NAMES)  # the first and last classes look alike
    Path("sweep.toml").write_text(
        "folds = 2\nC = [1, 10]\n[grid]\npower = [0.5, 1]\ngamma = [1, 2]"
    )
    return lambda *more: bovw(
        "run", "--data-path", root, "--report", "--tune", "sweep.toml", *SET_SMALL, *more
    )


def test_the_report_tells_this_runs_story(report):
    Path("notes.toml").write_text('title = "My $5 <report>"\nconclusion = """One _a_\n\n#Two"""')
    printed = json.loads(report("--json", "--notes", "notes.toml").out)
    text, saved = text_of("reports/report.pdf"), json.loads(Path("reports/result.json").read_text())
    assert saved["confusion_matrix"] == printed["confusion_matrix"]
    expected = [*NAMES, "My $5 <report>", "One _a_", "#Two", f"{printed['test_error']:.1%}"]
    expected += ["Figure 1", "1 of", "classes overlap", "had no errors", "Choice: C =", "--report"]
    expected += ["The sweep starts", "textbook pipeline", "wrong votes", "most similar training"]
    assert [phrase for phrase in expected if phrase not in text] == []
    assert not re.search(r"\b[Ii]mages?\b", text)  # what users give is called a picture

    rows = list(csv.DictReader(Path("reports/predictions.csv").read_text("utf-8-sig").splitlines()))
    assert {row["true_class"] for row in rows} == {*NAMES, "'=1+1"} - {"=1+1"}
    wrong = [row for row in rows if row["true_class"] != row["predicted_class"]]
    assert wrong == [row for row in rows if float(row["margin"]) < 0] != []
    lowest = []
    for name in {row["true_class"] for row in wrong}:
        lowest += sorted(float(row["margin"]) for row in wrong if row["true_class"] == name)[:2]
    shown = [-float(number) for number in re.findall(r"margin −(\d+\.\d+)", text)]
    assert sorted(shown) == pytest.approx(sorted(lowest), abs=1e-3)


def test_a_failed_run_leaves_the_previous_report(report, monkeypatch):
    def fail(*_, **__):
        raise KeyboardInterrupt

    def files():
        return {p: p.read_bytes() for p in Path("reports").rglob("*.*") if "tuning" not in p.parts}

    assert report("--classes", "1,2").status == 0
    before = files()
    monkeypatch.setattr("typst.compile", fail)
    assert report().status == 130
    assert files() == before


@pytest.mark.parametrize("preset", ["textbook", "fast", "accurate"])
def test_presets_tune_and_report(bovw, tmp_path, preset):
    root = write_classes(tmp_path / "few", count=4)
    Path("sweep.toml").write_text("folds = 2\nC = [1, 10]\n[settings]\nsize = 80\nwords = 8")
    options = ["--preset", preset, "--tune", "sweep.toml", "--report"]
    assert bovw("run", "--data-path", root, *options).status == 0
    assert ("OpenCV's SIFT" if preset == "textbook" else "Fisher vector") in text_of(
        "reports/report.pdf"
    )


def test_bad_notes_are_refused_before_any_work(report):
    Path("notes.toml").write_text('tilte = "x"')
    outcome = report("--notes", "notes.toml")
    assert "'tilte'" in outcome.error
    assert "Tuning" not in outcome.err
