"""The report's section on tuning, which has a chart and a few sentences for each step.

A step tries several values of one setting, or of a few together; `curve.step` lists the values by
the setting's name. A trial is one try with its cross-validated error. A difference between two
trials is noise if chance would explain it (tuning/outcome.py).
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from bovw.report.method import explanation
from bovw.support.parameters import show
from bovw.support.text import counted, listed
from bovw.tuning.outcome import Trial, Tuning, ValidationCurve
from bovw.tuning.sweep import own_kernel


def tuning_section(tuning: Tuning, chart_files: Sequence[str]) -> dict[str, Any]:
    """The section's content for report.typ. `chart_files` names each step's chart."""
    steps = [
        {
            "title": curve.title.replace(" x ", " × "),
            "explanations": [explanation(name) for name in curve.step],
            "choice": _about_choice(curve, tuning),
            "chart": chart_file,
            "caption": _caption(curve),
        }
        for curve, chart_file in zip(tuning.curves, chart_files, strict=True)
    ]
    method = (
        f"The errors come from {tuning.in_words()}: {listed(tuning.classes, most=20)}. No "
        "validation picture shapes the vocabulary or the SVMs that judge it."
    )
    rule = f"{tuning.rule_in_words()} Each step keeps the choices of the steps before it."
    return {"paragraphs": [method, rule], "steps": steps}


def _about_choice(curve: ValidationCurve, tuning: Tuning) -> str:
    """What a step chose, and what it changed besides the settings that it swept."""
    sentences = [curve.choice_in_words(), *curve.edges()]
    kernel = own_kernel(curve.step).get("kernel")
    if kernel == tuning.chosen.kernel:
        sentences.append(f"This step uses the {kernel} kernel.")
    elif kernel is not None:
        sentences.append(f"This step uses the {kernel} kernel, which the final model does not use.")
    c_values = {trial.settings.C for trial in curve.trials}
    if len(c_values) > 1 and "C" not in curve.step:
        low, high = min(c_values), max(c_values)
        sentences.append(f"Each value gets a C that suits it, from {low:g} to {high:g}.")
    return " ".join(sentences)


def _caption(curve: ValidationCurve) -> str:
    sentences = _about_errors(curve)
    beyond_the_axes = list(curve.step)[2:]  # a chart has axes for two settings
    if beyond_the_axes:
        sentences.append(f"Each square shows the best over {listed(beyond_the_axes)}.")
    return " ".join(sentences)


def _about_errors(curve: ValidationCurve) -> list[str]:
    """Sentences on the range of a step's errors, and on which differences are only noise."""
    best = curve.best
    worst = max(curve.trials, key=lambda trial: trial.error)
    others = [trial for trial in curve.trials if trial is not best]
    close = [trial for trial in others if not best.beats(trial)]
    best_values = curve.values_in_words(best)
    if not others:
        return [f"Only {best_values} was tried; its validation error is {best.error:.1%}."]
    if worst.error == best.error:
        return [f"It makes no difference here: every value gives an error of {best.error:.1%}."]
    if len(close) == len(others):
        return [
            f"The error stays between {best.error:.1%} and {worst.error:.1%}, and no value is "
            "clearly worse than the best."
        ]
    return [
        f"The error runs from {best.error:.1%} at {best_values} to {worst.error:.1%} at "
        f"{curve.values_in_words(worst)}.",
        *_trend(curve),
        _about_close_trials(curve, close),
    ]


def _trend(curve: ValidationCurve) -> list[str]:
    """A sentence on the error's direction, if it only falls or only rises along one setting."""
    if len(curve.step) > 1:
        return []
    (name,) = curve.step
    numbers = curve.numbers(name)
    if numbers is None or len(numbers) < 3:
        return []
    errors = [curve.trials[place].error for place in np.argsort(numbers)]
    if all(a > b for a, b in pairwise(errors)):
        return [f"It falls with every increase in {name}."]
    if all(a < b for a, b in pairwise(errors)):
        return [f"It rises with every increase in {name}."]
    return []


def _about_close_trials(curve: ValidationCurve, close: list[Trial]) -> str:
    """A sentence on the `close` trials, which are those that the best does not clearly beat."""
    if not close:
        return "Every other value is clearly worse than the best."
    if len(curve.step) > 1:
        others = counted(len(close), "other combination")
        return f"The best one's lead over {others} is within noise."
    (name,) = curve.step
    values = listed([_as_list_item(getattr(trial.settings, name)) for trial in close], most=9)
    return f"The best value cannot be told from {values}: any lead is within noise."


def _as_list_item(value: Any) -> str:
    """A value as text, in brackets if it has commas of its own."""
    text = show(value)
    return f"({text})" if "," in text else text
