"""The PDF report on a classifier, and the files beside it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bovw.classification.effects import unused_settings
from bovw.classification.metrics import RATES, ByClass, percentages
from bovw.classification.result import (
    TRAINING_PICTURE,
    Result,
    about_findings,
    leaving_out,
    split_in_words,
    summary,
)
from bovw.classification.settings import Settings
from bovw.report.analysis import about_confusion, about_curve, error_interval
from bovw.report.charts import confusion_chart, curves_chart, old_tuning_charts, tuning_charts
from bovw.report.conclusion import conclusion, stage_table
from bovw.report.drawing import save_pngs
from bovw.report.heat import tinted
from bovw.report.method import explanation, pipeline
from bovw.report.mistakes import confusion_cards, gallery_cards
from bovw.report.pages import Assets, add_image, typeset, versions
from bovw.report.votes import about_border, at_the_border
from bovw.support.files import atomic_write, write_text
from bovw.support.parameters import show
from bovw.support.tables import write_csv
from bovw.support.text import counted, listed
from bovw.tuning.ablation import Ablation
from bovw.tuning.outcome import Curve, Tuning
from bovw.tuning.sweep import own_kernel


def report_files(folder: Path) -> list[Path]:
    """The files that a report writes, with any charts of an earlier tuning."""
    names = ["report.pdf", "predictions.csv", "by_class.csv", "result.json"]
    names += ["figures/confusion_matrix.png"]
    return [*(folder / name for name in names), *old_tuning_charts(folder / "figures")]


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
    result: Result,
    tuning: Tuning | None,
    ablation: Ablation | None,
    notes: dict[str, list[str]],
    command: str,
) -> Report:
    """The report on a test. `notes` is the user's own text, and `command` repeats the test."""
    charts = {"confusion_matrix": confusion_chart(result.confusion, result.classes)}
    charts |= tuning_charts(tuning) if tuning else {}
    assets = {"curves.svg": curves_chart(result.curves)} if result.curves else {}
    data: dict[str, Any] = summary([result]) | {"test_error_interval": error_interval(result)}
    data |= {"seconds": result.seconds, "tuning": tuning and tuning.summary()}
    at_border = at_the_border(result.classes, result.reasons.class_heat) if result.reasons else []
    data |= {"stages": ablation and ablation.summary(), "evidence_at_border": at_border}
    galleries = enumerate(gallery_cards(result, assets))
    content = {
        "notes": notes,
        "summary": _summary(result, tuning),
        "tuning": tuning and _tuning(tuning, [f"{stem}.svg" for stem in charts][1:]),
        "confusion": about_confusion(result.confusion, result.classes),
        "confusions": confusion_cards(result, assets),
        "has_training": bool(result.reasons and result.reasons.train),
        "stages": ablation and stage_table(ablation),
        "border": about_border(at_border),
        "conclusion": conclusion(result, tuning, ablation, at_border),
        "by_class": class_rows(data["by_class"]),
        "curves": result.curves and result.curves.in_words(),
        "classes": [_class(result, n, assets) | {"mistakes": own} for n, own in galleries],
        "reproduce": reproduce(result, command),
    }
    pdf = typeset("report.typ", content, assets | chart_assets(charts))
    return Report(pdf, charts, result, data)


def chart_assets(charts: dict[str, bytes]) -> Assets:
    """The charts under the file names by which a template shows them."""
    return {f"{stem}.svg": chart for stem, chart in charts.items()}


def save_report(report: Report, folder: Path) -> Path:
    """Write the `report_files` into the folder, and return the PDF's path."""
    result = report.result
    data = report.data
    save_pngs({folder / "figures" / f"{stem}.png": chart for stem, chart in report.charts.items()})
    rows = zip(result.test, result.predicted, result.margins.round(5).tolist(), strict=True)
    write_csv(
        folder / "predictions.csv",
        [
            ["path", "true_class", "predicted_class", "margin"],
            *([p.name, p.label, result.classes[guess], margin] for p, guess, margin in rows),
        ],
    )
    keys = [*RATES, "support"]
    rates = ([name, *(own[key] for key in keys)] for name, own in data["by_class"].items())
    write_csv(folder / "by_class.csv", [["class", *keys], *rates])
    write_text(folder / "result.json", json.dumps(data) + "\n")
    with atomic_write(folder / "report.pdf") as file:  # last, so that a new PDF has new files
        file.write(report.pdf)
    return folder / "report.pdf"


def class_rows(figures: ByClass) -> list[list[str]]:
    """The table of each class's rates."""
    return [[name, str(own["support"]), *percentages(own)] for name, own in figures.items()]


def setting_rows(settings: Settings) -> list[list[str]]:
    """The table of the settings, without those that have no effect."""
    unused = unused_settings(settings)
    values = settings.values().items()
    return [[name, show(value).replace(",", ", ")] for name, value in values if name not in unused]


def _summary(result: Result, tuning: Tuning | None) -> dict[str, Any]:
    low, high = error_interval(result)
    paragraphs = [
        f"Of {counted(len(result.test), 'test image')}, the model got {result.n_errors} wrong. "
        f"The interval is Wilson's; it covers the luck of drawing the test images, not the "
        f"training images. There are {len(result.classes)} classes and "
        f"{sum(result.train_counts)} training images. {split_in_words([result])}",
        f"Classes: {listed(result.classes, 200)}.",
        pipeline(result.settings),
        about_findings(result.findings),
    ]
    if result.untested:
        paragraphs.append(f"The figures are for the tested classes{leaving_out(result.untested)}.")
    paragraphs.append(result.about_repeats())
    if duplicates := [group for group in result.duplicates if TRAINING_PICTURE not in group]:
        example = " and ".join(duplicates[0][:2])
        paragraphs.append(
            f"Identical pictures lie in two classes, or in both training and test, in "
            f"{counted(len(duplicates), 'case')}, such as {example}. "
            "They can distort the result."
        )
    if tuning:
        paragraphs.append(
            f"Settings were chosen by {tuning.in_words()}. {_overlap(result, tuning)}"
        )
    return {
        "data": result.title,
        "error": f"{result.test_error:.1%}",
        "interval": f"{low:.1%} to {high:.1%}",
        "accuracy": f"{result.mean_class_accuracy:.1%}",
        "paragraphs": paragraphs,
        "settings": setting_rows(result.settings),
    }


def _overlap(result: Result, tuning: Tuning) -> str:
    shared = [name for name in result.classes if name in tuning.classes]
    if not shared:
        return "None of those classes is tested here."
    which = "overlap fully" if shared == result.classes else f"overlap in {listed(shared, 10)}"
    return (
        f"The tuning and test classes {which}. No test image was used in tuning, but "
        "the settings may suit these classes better than new ones."
    )


def _tuning(tuning: Tuning, charts: list[str]) -> dict[str, Any]:
    steps = [
        {
            "title": curve.title.replace(" x ", " × "),
            "paragraphs": [*map(explanation, curve.step), _choice(curve, tuning)],
            "chart": chart,
            "caption": about_curve(curve) + _beyond_two(curve),
        }
        for curve, chart in zip(tuning.curves, charts, strict=True)
    ]
    text = (
        f"The errors come from {tuning.in_words()}: {listed(tuning.classes, 20)}. No validation "
        "image shapes the vocabulary or the SVMs that judge it."
    )
    rule = f"{tuning.rule_in_words()} Each step keeps the choices of the steps before it."
    return {"paragraphs": [text, rule], "steps": steps}


def _choice(curve: Curve, tuning: Tuning) -> str:
    sentences = [curve.choice_in_words(), *curve.edges()]
    if kernel := own_kernel(curve.step).get("kernel"):
        unused = "" if kernel == tuning.chosen.kernel else ", which the final model does not use"
        sentences.append(f"This step uses the {kernel} kernel{unused}.")
    costs = sorted({trial.settings.C for trial in curve.trials})
    if len(costs) > 1 and "C" not in curve.step:
        low, high = f"{costs[0]:g}", f"{costs[-1]:g}"
        sentences.append(f"Each value gets a C that suits it, from {low} to {high}.")
    return " ".join(sentences)


def _beyond_two(curve: Curve) -> str:
    hidden = list(curve.step)[2:]
    return f" Each square shows the best over {listed(hidden)}." if hidden else ""


def _class(result: Result, index: int, assets: Assets) -> dict[str, Any]:
    tested, pictures = int(result.confusion[index].sum()), []
    if reasons := result.reasons:
        pictures = [tinted(reasons.class_heat[index]), *map(_side_by_side, reasons.words[index])]
    return {
        "name": result.classes[index],
        "errors": tested - int(result.confusion[index, index]),
        "tested": tested,
        "evidence": [add_image(assets, picture) for picture in pictures],
    }


def _side_by_side(patches: np.ndarray) -> np.ndarray:
    spaced = np.pad(patches, [(0, 0), (0, 0), (1, 1), (0, 0)], constant_values=255)
    return np.concatenate(spaced, axis=1)


def reproduce(result: Result, command: str, was_split: bool = True) -> dict[str, Any]:
    """The command, the seeds, the versions and the times."""
    split = "none (file order)" if result.split_seed is None else str(result.split_seed)
    return {
        "command": command,
        "facts": [
            *([["split seed", split]] if was_split else []),
            ["model seed", str(result.settings.seed)],
            *versions().items(),
        ],
        "seconds": [[name, f"{seconds:.1f}"] for name, seconds in result.seconds.items()],
    }
