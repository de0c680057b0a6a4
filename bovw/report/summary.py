"""The report's opening summary: the test error, the data and the method."""

from typing import Any

from scipy.stats import binomtest

from bovw.classification.result import (
    TRAINING_PICTURE,
    Result,
    about_findings,
    leaving_out,
    split_in_words,
)
from bovw.report.method import pipeline
from bovw.support.text import counted, listed
from bovw.tuning.outcome import Tuning


def error_interval(result: Result) -> tuple[float, float]:
    """The 95% confidence interval of the test error, by Wilson's formula for a proportion."""
    interval = binomtest(result.n_errors, len(result.test)).proportion_ci(method="wilson")
    return interval.low, interval.high


def summary_section(result: Result, tuning: Tuning | None) -> dict[str, Any]:
    """The section's content for report.typ, which leaves out any empty paragraph."""
    paragraphs = [
        f"Of {counted(len(result.test), 'test picture')}, the model got {result.n_errors} wrong. "
        "The interval is Wilson's; it covers the luck of drawing the test pictures, not the "
        f"training pictures. There are {len(result.classes)} classes and "
        f"{sum(result.train_counts)} training pictures. {split_in_words([result])}",
        f"Classes: {listed(result.classes, most=200)}.",
        pipeline(result.settings),
        about_findings(result.findings),
    ]
    if result.untested:
        paragraphs.append(f"The figures are for the tested classes{leaving_out(result.untested)}.")
    paragraphs += [result.about_repeats(), _about_duplicates(result)]
    if tuning:
        overlap = _about_overlap(result, tuning)
        paragraphs.append(f"Settings were chosen by {tuning.in_words()}. {overlap}")
    low, high = error_interval(result)
    return {
        "data": result.title,
        "error": f"{result.test_error:.1%}",
        "interval": f"{low:.1%} to {high:.1%}",
        "accuracy": f"{result.mean_class_accuracy:.1%}",
        "paragraphs": paragraphs,
    }


def _about_duplicates(result: Result) -> str:
    """A warning about the pictures that are in the data twice, if there are any."""
    # Copies of a saved model's training pictures are covered by `about_repeats`.
    groups = [group for group in result.duplicates if TRAINING_PICTURE not in group]
    if not groups:
        return ""
    example = " and ".join(groups[0][:2])
    return (
        "Identical pictures lie in two classes, or in both training and test, in "
        f"{counted(len(groups), 'case')}, such as {example}. They can distort the result."
    )


def _about_overlap(result: Result, tuning: Tuning) -> str:
    """Sentences on whether the settings were tuned on classes that are also tested."""
    shared = [name for name in result.classes if name in tuning.classes]
    if not shared:
        return "None of those classes is tested here."
    extent = "fully" if shared == result.classes else f"in {listed(shared, most=10)}"
    return (
        f"The tuning and test classes overlap {extent}. No test picture was used in tuning, but "
        "the settings may suit these classes better than new ones."
    )
