"""The report's table of how much each improvement on the textbook pipeline lowers the error.

A "stage" here is one such improvement, for example spatial cells or colour. It is not one of the
method's four stages (descriptors, vocabulary, histograms, SVMs). The improvements are added one at
a time, and the error is cross-validated after each. That is an ablation study (tuning/ablation.py).
"""

from typing import Any

from bovw.classification.effects import unused_settings
from bovw.classification.settings import Settings
from bovw.support.parameters import show
from bovw.tuning.ablation import Ablation, StageEffect
from bovw.tuning.outcome import Trial


def stage_table(ablation: Ablation) -> dict[str, Any]:
    """The table's "rows" for the template report.typ, and the "text" that introduces the table.

    The columns are the improvement, its settings, the error, the error's change and a verdict.
    The first row is the textbook pipeline.
    """
    baseline_name, baseline = next(iter(ablation.trials.items()))
    start = baseline.settings
    textbook = f"one histogram of {start.words} SIFT words, and an {start.kernel} SVM"
    rows = [[baseline_name, textbook, _error(baseline), "", ""]]
    for effect in ablation.effects():
        changes = _changed_settings(effect.before.settings, effect.after.settings)
        rows.append(
            [f"+ {effect.name}", changes, _error(effect.after), _change(effect), effect.verdict]
        )

    # The template supplies this sentence's subject, such as "Table 2".
    text = (
        "starts from the pipeline that courses teach and adds one stage at a time, ending at the "
        f"tested settings. The errors are cross-validated on {ablation.n_pictures} training "
        "pictures; no test picture takes part. A stage is judged on top of those above it, so "
        "another order would share the credit differently."
    )
    if ablation.took_shortcuts:
        text += (
            " To save time, the textbook row uses this package's dense SIFT and two-level k-means "
            "in place of OpenCV's SIFT and exact k-means."
        )
    return {"text": text, "rows": rows}


def _error(trial: Trial) -> str:
    return f"{trial.error:.1%} ± {100 * trial.standard_error:.1f}"


def _change(effect: StageEffect) -> str:
    """The error's change in percentage points. Errors are rounded first, so the table adds up."""
    points = round(100 * effect.after.error, 1) - round(100 * effect.before.error, 1)
    if points == 0:
        return "0.0"
    return f"{points:+.1f}".replace("-", "−")


def _changed_settings(before: Settings, after: Settings) -> str:
    """The settings that an improvement changed, without those that have no effect."""
    if before.recipe != after.recipe:  # the whole list of channels was replaced at once
        return "the settings of the tested model"
    unused = unused_settings(after)
    changes = []
    for name, value in after.values().items():
        if value != getattr(before, name) and name not in unused:
            changes.append(f"{name}\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{show(value)}")
    return ", ".join(changes) or "none that has an effect"
