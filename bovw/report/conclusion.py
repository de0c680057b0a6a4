"""The report's conclusion: what mattered, what did not, and what to try next.

An `Ablation` (tuning/ablation.py) starts from the textbook pipeline, adds improvements such as
spatial cells or colour one at a time, and cross-validates after each. A "stage" here is one such
improvement. Its effect is "noise" if the error changed by no more than chance would explain.
"""

from itertools import groupby

from bovw.classification.result import Result
from bovw.report.analysis import most_confused
from bovw.report.summary import error_interval
from bovw.support.parameters import show
from bovw.support.text import listed
from bovw.tuning.ablation import Ablation, StageEffect
from bovw.tuning.outcome import NOISE, Tuning, label

#: How each piece of advice begins. There are as many as there are kinds of advice.
_OPENINGS = ["The next step is to", "It would also be useful to", "After that,", "Lastly,"]
#: A list of stages or settings names this many, and counts the rest.
_MOST_LISTED = 9


def conclusion(
    result: Result, tuning: Tuning | None, ablation: Ablation | None, at_border: list[str]
) -> list[str]:
    """A paragraph on what was found, and one of advice.

    `at_border` names the classes whose evidence lies at the border of their pictures.
    """
    findings = [f"The model gets {result.test_error:.1%} of the test pictures wrong."]
    if ablation:
        findings += _about_validation(result, ablation)
        findings += _about_stages(ablation.effects())
    if tuning:
        findings.append(_about_tuning(tuning))

    ideas = _ideas(result, tuning, ablation, at_border)
    advice = [f"{opening} {idea}." for opening, idea in zip(_OPENINGS, ideas, strict=False)]
    if not advice:
        advice = ["No confusion recurs, so the next step is a larger test, to find the weak spots."]
    return [" ".join(findings), " ".join(advice)]


def _about_validation(result: Result, ablation: Ablation) -> list[str]:
    """Sentences that compare the model's validation error with the textbook's and the test's."""
    textbook, *_, tested = ablation.trials.values()
    sentences = [
        f"Its validation error is {tested.error:.1%}, against {textbook.error:.1%} for the "
        "textbook pipeline."
    ]
    lowest_test_error, _ = error_interval(result)
    if tested.error + NOISE * tested.standard_error < lowest_test_error:
        sentences.append(
            "The test error is clearly higher, so validation flatters the model: the training "
            "pictures may be more like each other than like the test pictures."
        )
    return sentences


def _about_stages(effects: list[StageEffect]) -> list[str]:
    """Sentences on which stages help, which make no clear difference, and which hurt."""
    by_gain = sorted(effects, key=lambda effect: effect.gain, reverse=True)
    sentences = []

    helpful = [effect for effect in by_gain if effect.verdict == "helps"]
    if helpful:
        largest, *others = [f"{effect.name} ({100 * effect.gain:.1f} points)" for effect in helpful]
        followers = f", followed by {listed(others, _MOST_LISTED)}" if others else ""
        sentences.append(f"The largest clear gain came from {largest}{followers}.")

    unclear = [effect.name for effect in effects if effect.verdict == "noise"]
    if unclear:
        is_every_stage = len(unclear) > 1 and len(unclear) == len(effects)
        which = "any one stage" if is_every_stage else _listed_with_or(unclear)
        sentences.append(f"No effect beyond noise can be shown for {which}.")
        sentences += _about_joint_gain(effects)

    harmful = [effect.name for effect in by_gain if effect.verdict == "hurts"]
    if harmful:
        sentences.append(f"The error rose with {listed(harmful, _MOST_LISTED)}.")
    return sentences


def _about_joint_gain(effects: list[StageEffect]) -> list[str]:
    """A sentence on consecutive stages that clearly help together, though none does alone.

    It is about the longest such run of stages. Without any, the list is empty.
    """
    runs = []
    for verdict, neighbours in groupby(effects, key=lambda effect: effect.verdict):
        if verdict == "noise":
            runs.append(list(neighbours))
    for run in sorted(runs, key=len, reverse=True):
        first, last = run[0], run[-1]
        joint = StageEffect(
            f"the stages from {first.name} to {last.name}", first.before, last.after
        )
        if joint.verdict == "helps":
            return [f"Together, however, {joint.name} gain a clear {100 * joint.gain:.1f} points."]
    return []


def _about_tuning(tuning: Tuning) -> str:
    swept = dict.fromkeys(name for curve in tuning.curves for name in curve.step)
    moves = []
    for name in swept:
        value = getattr(tuning.chosen, name)
        if value != getattr(tuning.origin, name):
            moves.append(f"{label(name)} to {show(value)}")
    if not moves:
        return "Tuning found no reason to leave its starting point."
    rest = ", and left the rest alone" if len(moves) < len(swept) else ""
    return f"Tuning moved {listed(moves, _MOST_LISTED)}{rest}."


def _ideas(
    result: Result, tuning: Tuning | None, ablation: Ablation | None, at_border: list[str]
) -> list[str]:
    """What to try next, most useful first. Each idea completes one of the `_OPENINGS`."""
    ideas = []
    pairs = most_confused(result.confusion)
    if pairs:
        a, b = pairs[0]
        n_confused = result.confusion[a, b] + result.confusion[b, a]
        ideas.append(
            f"add training pictures of {result.classes[a]} and {result.classes[b]}, whose "
            f"confusion causes {n_confused} of the {result.n_errors} errors"
        )
    if at_border:
        ideas.append(
            f"test {listed(at_border)} on cropped pictures, to see if the border is needed"
        )
    if tuning:
        too_narrow = [curve.title for curve in tuning.curves if curve.edges()]
        if too_narrow:
            ideas.append(
                f"widen the sweep of {listed(too_narrow)}, where the error still falls at the edge"
            )
    if ablation:
        harmful = []
        for effect in ablation.effects():
            # A recipe is a list of channels. If the model has another recipe than this stage did,
            # the stage is not part of the model, and there is nothing to undo.
            if effect.verdict == "hurts" and effect.after.settings.recipe == result.settings.recipe:
                harmful.append(effect.name)
        if harmful:
            ideas.append(f"try undoing the change to {_listed_with_or(harmful)}")
    return ideas


def _listed_with_or(names: list[str]) -> str:
    """The names as a list of alternatives, such as "a, b or c"."""
    *earlier, last = names
    return f"{', '.join(earlier)} or {last}" if earlier else last
