"""The report's table of what each stage of the pipeline buys."""

from typing import Any

from bovw.classification.effects import unused_settings
from bovw.classification.settings import Settings
from bovw.support.parameters import show
from bovw.tuning.ablation import Ablation, StageEffect
from bovw.tuning.outcome import Trial


def stage_table(ablation: Ablation) -> dict[str, Any]:
    """The table's rows for report.typ, and the text that follows its name in a paragraph."""
    name, first = next(iter(ablation.trials.items()))
    start = first.settings
    textbook = f"one histogram of {start.words} SIFT words, and an {start.kernel} SVM"
    rows = [[name, textbook, _error(first), "", ""]]
    for effect in ablation.effects():
        changes = _changed_settings(effect.before.settings, effect.after.settings)
        rows.append(
            [f"+ {effect.name}", changes, _error(effect.after), _change(effect), effect.verdict]
        )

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
    """The change in percentage points. It is that of the rounded errors, so the table adds up."""
    points = round(100 * effect.after.error, 1) - round(100 * effect.before.error, 1)
    if points == 0:
        return "0.0"
    return f"{points:+.1f}".replace("-", "−")


def _changed_settings(before: Settings, after: Settings) -> str:
    """The settings that a stage changed, without those that have no effect."""
    if before.recipe != after.recipe:
        return "the settings of the tested model"
    unused = unused_settings(after)
    changes = []
    for name, value in after.values().items():
        if value != getattr(before, name) and name not in unused:
            changes.append(f"{name}\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{show(value)}")
    return ", ".join(changes) or "none that has an effect"
