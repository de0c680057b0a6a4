"""Putting together the PDF report on a classifier's test, and writing the files beside it.

Each section's content is plain data, which the template report.typ lays out (see pages.py).
Assets are the charts and pictures that the template shows, by file name.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bovw.classification.effects import unused_settings
from bovw.classification.metrics import RATES, ByClass, percentages
from bovw.classification.result import Result, summary
from bovw.classification.settings import Settings
from bovw.report.analysis import about_confusion
from bovw.report.charts import confusion_chart, curves_chart, old_tuning_charts, tuning_charts
from bovw.report.charts.confusion import MOST_WITH_COUNTS
from bovw.report.conclusion import conclusion
from bovw.report.drawing import save_pngs
from bovw.report.heat import tinted
from bovw.report.mistakes import class_cards, confusion_cards
from bovw.report.notes import Notes
from bovw.report.pages import Assets, add_image, typeset, versions
from bovw.report.stages import stage_table
from bovw.report.summary import error_interval, summary_section
from bovw.report.tuning import tuning_section
from bovw.report.votes import about_border, at_the_border
from bovw.support.files import atomic_write, write_text
from bovw.support.parameters import show
from bovw.support.tables import write_csv
from bovw.tuning.ablation import Ablation
from bovw.tuning.outcome import Tuning


@dataclass(frozen=True)
class Report:
    """A typeset report, and what `save_report` writes beside it."""

    pdf: bytes
    #: SVG drawings, by the stem of their file's name.
    charts: dict[str, bytes]
    result: Result
    #: The contents of result.json.
    data: dict[str, Any]


def make_report(
    result: Result, tuning: Tuning | None, ablation: Ablation | None, notes: Notes, command: str
) -> Report:
    """The report on a test. `notes` is the user's own text, and `command` repeats the test."""
    reasons = result.reasons
    at_border = at_the_border(result.classes, reasons.class_heat) if reasons else []
    data: dict[str, Any] = summary([result]) | {
        "test_error_interval": error_interval(result),
        "seconds": result.seconds,
        "tuning": tuning.summary() if tuning else None,
        "stages": ablation.summary() if ablation else None,
        "evidence_at_border": at_border,
    }

    step_charts = tuning_charts(tuning) if tuning else {}
    charts = {"confusion_matrix": confusion_chart(result.confusion, result.classes), **step_charts}
    assets = chart_assets(charts)  # the sections below add their pictures to these
    if result.curves:
        assets["curves.svg"] = curves_chart(result.curves)

    content = {
        "notes": notes,
        "summary": summary_section(result, tuning),
        "settings": setting_rows(result.settings),
        "stages": stage_table(ablation) if ablation else None,
        "tuning": tuning_section(tuning, list(chart_assets(step_charts))) if tuning else None,
        "matrix_has_counts": len(result.classes) <= MOST_WITH_COUNTS,
        "confusion": about_confusion(result.confusion, result.classes),
        "confusions": confusion_cards(result, assets),
        "has_training": bool(reasons and reasons.train),
        "by_class": class_rows(data["by_class"]),
        "curves": result.curves.in_words() if result.curves else None,
        "classes": _class_entries(result, assets),
        "border": about_border(at_border),
        "conclusion": conclusion(result, tuning, ablation, at_border),
        "reproduce": reproduce(result, command),
    }
    return Report(typeset("report.typ", content, assets), charts, result, data)


def chart_assets(charts: dict[str, bytes]) -> Assets:
    """The charts under the file names by which a template shows them."""
    return {f"{stem}.svg": chart for stem, chart in charts.items()}


def class_rows(figures: ByClass) -> list[list[str]]:
    """The rows of the table of each class's precision, recall and F1."""
    return [[name, str(own["support"]), *percentages(own)] for name, own in figures.items()]


def setting_rows(settings: Settings) -> list[list[str]]:
    """The name and value of each setting, without those that have no effect."""
    unused = unused_settings(settings)
    values = settings.values().items()
    return [[name, show(value).replace(",", ", ")] for name, value in values if name not in unused]


def reproduce(result: Result, command: str, was_split: bool = True) -> dict[str, Any]:
    """The content of "How to reproduce it": the command, the seeds, the versions and the times."""
    facts = {}
    if was_split:
        seed = result.split_seed
        facts["split seed"] = "none (file order)" if seed is None else str(seed)
    facts["model seed"] = str(result.settings.seed)
    facts |= versions()
    return {
        "command": command,
        "facts": list(facts.items()),
        "seconds": [[name, f"{seconds:.1f}"] for name, seconds in result.seconds.items()],
    }


def _class_entries(result: Result, assets: Assets) -> list[dict[str, Any]]:
    """For each class: its counts, its worst mistakes, and pictures of what the model sees in it."""
    entries = []
    for number, cards in enumerate(class_cards(result, assets)):
        n_tested = int(result.confusion[number].sum())
        n_right = int(result.confusion[number, number])
        images = []
        if result.reasons:
            images.append(tinted(result.reasons.class_heat[number]))
            images += [_side_by_side(patches) for patches in result.reasons.words[number]]
        entries.append(
            {
                "name": result.classes[number],
                "tested": n_tested,
                "errors": n_tested - n_right,
                "mistakes": cards,
                "evidence": [add_image(assets, image) for image in images],
            }
        )
    return entries


def _side_by_side(patches: np.ndarray) -> np.ndarray:
    """RGB patches (n, height, width, 3) in a row, with white lines between them."""
    spaced = np.pad(patches, [(0, 0), (0, 0), (1, 1), (0, 0)], constant_values=255)
    return np.concatenate(spaced, axis=1)


def report_files(folder: Path) -> list[Path]:
    """The files that a report writes into this folder, with any charts of an earlier tuning."""
    return [
        folder / "report.pdf",
        folder / "predictions.csv",
        folder / "by_class.csv",
        folder / "result.json",
        folder / "figures" / "confusion_matrix.png",
        *old_tuning_charts(folder / "figures"),
    ]


def save_report(report: Report, folder: Path) -> Path:
    """Write the PDF, its charts, its tables and its JSON, and return the PDF's path."""
    save_pngs({folder / "figures" / f"{stem}.png": chart for stem, chart in report.charts.items()})
    _write_predictions(folder / "predictions.csv", report.result)
    _write_by_class(folder / "by_class.csv", report.data["by_class"])
    write_text(folder / "result.json", json.dumps(report.data) + "\n")
    with atomic_write(folder / "report.pdf") as file:  # last, so no new PDF lies among old files
        file.write(report.pdf)
    return folder / "report.pdf"


def _write_predictions(path: Path, result: Result) -> None:
    rows: list[list[Any]] = [["path", "true_class", "predicted_class", "margin"]]
    margins = result.margins.round(5).tolist()
    for picture, predicted, margin in zip(result.test, result.predicted, margins, strict=True):
        rows.append([picture.name, picture.label, result.classes[predicted], margin])
    write_csv(path, rows)


def _write_by_class(path: Path, figures: ByClass) -> None:
    columns = [*RATES, "support"]
    rows = [["class", *columns]]
    for name, own in figures.items():
        rows.append([name, *(own[column] for column in columns)])
    write_csv(path, rows)
