"""The table of what each stage buys, and the conclusion that the numbers allow."""

from itertools import groupby, pairwise
from typing import Any

from bovw.classification.result import Result
from bovw.classification.settings import Settings
from bovw.report.analysis import error_interval, most_confused
from bovw.support.parameters import show
from bovw.support.text import listed
from bovw.tuning.ablation import Ablation
from bovw.tuning.outcome import NOISE, Trial, Tuning, label


def stage_table(ablation: Ablation) -> dict[str, Any]:
    """Its rows, and the paragraph that introduces it."""
    (name, first), *_ = ablation.trials.items()
    start = first.settings
    plain = f"one histogram of {start.words} SIFT words, and an {start.kernel} SVM"
    rows = [[name, plain, _error(first), "", ""]]
    for name, before, after in _steps(ablation):
        points = round(round(100 * after.error, 1) - round(100 * before.error, 1), 1)
        change = f"{points:+.1f}".replace("-", "−") if points else "0.0"
        verdict = "helps" if after.beats(before) else "hurts" if before.beats(after) else "noise"
        changes = _changes(before.settings, after.settings)
        rows.append([f"+ {name}", changes, _error(after), change, verdict])
    quick = (start.descriptor == "dense") * (
        " To save time, the textbook row uses this package's dense SIFT and two-level k-means in "
        "place of OpenCV's SIFT and exact k-means."
    )
    text = (
        "starts from the pipeline that courses teach and adds one stage at a time, ending at the "
        f"tested settings. The errors are cross-validated on {ablation.n_images} training images; "
        "no test image takes part. A stage is judged on top of those above it, so another order "
        f"would share the credit differently.{quick}"
    )
    return {"text": text, "rows": rows}


def _error(trial: Trial) -> str:
    return f"{trial.error:.1%} ± {100 * trial.standard_error:.1f}"


def _steps(ablation: Ablation) -> list[tuple[str, Trial, Trial]]:
    return [(name, a, b) for (_, a), (name, b) in pairwise(ablation.trials.items())]


def _changes(before: Settings, after: Settings) -> str:
    if before.recipe != after.recipe:
        return "the settings of the tested model"
    unused = {"gamma": after.kernel != "rbf", "degree": after.kernel != "poly"}
    new = {n: v for n, v in after.values().items() if v != getattr(before, n) and not unused.get(n)}
    return ", ".join(
        f"{name}\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{show(v)}" for name, v in new.items()
    )


def conclusion(
    result: Result, tuning: Tuning | None, ablation: Ablation | None, at_border: list[str]
) -> list[str]:
    """Paragraphs on what mattered, what did not, and what to try next."""
    found = [f"The model gets {result.test_error:.1%} of the test images wrong."]
    found += _about_stages(result, ablation) if ablation else []
    found += _about_tuning(tuning) if tuning else []
    return [" ".join(found), " ".join(_next(result, tuning, ablation, at_border))]


def _about_stages(result: Result, ablation: Ablation) -> list[str]:
    steps = sorted(_steps(ablation), key=lambda step: step[2].error - step[1].error)
    first, *_, last = ablation.trials.values()
    sentences = [
        f"Its validation error is {last.error:.1%}, against {first.error:.1%} for the "
        "textbook pipeline."
    ]
    if last.error + NOISE * last.standard_error < error_interval(result)[0]:
        sentences.append(
            "The test error is clearly higher, so validation flatters the model: the training "
            "images may be more like each other than like the test images."
        )
    gains = [f"{n} ({100 * (a.error - b.error):.1f} points)" for n, a, b in steps if b.beats(a)]
    if gains:
        others = f", followed by {listed(gains[1:], 9)}" if gains[1:] else ""
        sentences.append(f"The largest clear gain came from {gains[0]}{others}.")
    if idle := [name for name, *_ in filter(_is_idle, _steps(ablation))]:
        which = "any one stage" if len(idle) == len(steps) > 1 else _either(idle)
        sentences.append(f"No effect beyond noise can be shown for {which}{_joint(ablation)}.")
    if harmful := [name for name, a, b in steps if a.beats(b)]:
        sentences.append(f"The error rose with {listed(harmful, 9)}.")
    return sentences


def _joint(ablation: Ablation) -> str:
    """A sentence on the longest run of stages that help together, though none does alone."""
    runs = (list(run) for idle, run in groupby(_steps(ablation), _is_idle) if idle)
    for run in sorted(runs, key=len, reverse=True):
        before, after = run[0][1], run[-1][2]
        if after.beats(before):
            gain = 100 * (before.error - after.error)
            span = f"the stages from {run[0][0]} to {run[-1][0]}"
            return f". Together, however, {span} gain a clear {gain:.1f} points"
    return ""


def _is_idle(step: tuple[str, Trial, Trial]) -> bool:
    _, before, after = step
    return not (before.beats(after) or after.beats(before))


def _either(names: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _about_tuning(tuning: Tuning) -> list[str]:
    start = tuning.curves[0].origin or tuning.chosen
    swept = dict.fromkeys(name for curve in tuning.curves for name in curve.step)
    values = {name: getattr(tuning.chosen, name) for name in swept}
    moved = [f"{label(n)} to {show(v)}" for n, v in values.items() if v != getattr(start, n)]
    if not moved:
        return ["Tuning found no reason to leave its starting point."]
    rest = ", and left the rest alone" if len(moved) < len(swept) else ""
    return [f"Tuning moved {listed(moved, 9)}{rest}."]


def _next(
    result: Result, tuning: Tuning | None, ablation: Ablation | None, at_border: list[str]
) -> list[str]:
    ideas = []
    for a, b in most_confused(result.confusion)[:1]:
        ideas.append(
            f"add training images of {result.classes[a]} and {result.classes[b]}, whose confusion "
            f"causes {result.confusion[[a, b], [b, a]].sum()} of the {result.n_errors} errors"
        )
    if at_border:
        ideas.append(f"test {listed(at_border)} on cropped images, to see if the border is needed")
    if edges := [c.title for c in tuning.curves if c.edges()] if tuning else []:
        ideas.append(f"widen the sweep of {listed(edges)}, where the error still falls at the edge")
    steps = _steps(ablation) if ablation else []
    # Another recipe does not contain the stages before it, so it cannot undo them.
    if harmful := [
        n for n, a, b in steps if a.beats(b) and b.settings.recipe == result.settings.recipe
    ]:
        ideas.append(f"try undoing the change to {_either(harmful)}")
    if not ideas:
        return ["No confusion recurs, so the next step is a larger test, to find the weak spots."]
    leads = ["The next step is to", "It would also be useful to", "After that,", "Lastly,"]
    return [f"{lead} {idea}." for lead, idea in zip(leads, ideas, strict=False)]
