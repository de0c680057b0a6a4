"""The report's sentences about results. Each is written from the numbers of this run."""

from itertools import pairwise

import numpy as np
from scipy.stats import binomtest

from bovw.classification.result import Result
from bovw.support.parameters import show
from bovw.support.text import counted, listed
from bovw.tuning.outcome import Curve, Trial, as_number


def error_interval(result: Result) -> tuple[float, float]:
    """Wilson's 95% interval for the test error."""
    interval = binomtest(result.n_errors, len(result.test)).proportion_ci(method="wilson")
    return interval.low, interval.high


def about_curve(curve: Curve) -> str:
    """What a tuning curve shows."""
    best, worst = curve.best, max(curve.trials, key=lambda trial: trial.error)
    if len(curve.trials) == 1:
        return f"Only {curve.spelt(best)} was tried; its validation error is {best.error:.1%}."
    if worst.error == best.error:
        return f"It makes no difference here: every value gives an error of {best.error:.1%}."
    sentences = [
        f"The error runs from {best.error:.1%} at {curve.spelt(best)} to {worst.error:.1%} at "
        f"{curve.spelt(worst)}."
    ]
    close = [trial for trial in curve.trials if trial is not best and not best.beats(trial)]
    if len(close) == len(curve.trials) - 1:
        return (
            f"The error stays between {best.error:.1%} and {worst.error:.1%}, and no value is "
            "clearly worse than the best."
        )
    sentences.append(_trend(curve))
    if not close:
        sentences.append("Every other value is clearly worse than the best.")
    elif len(curve.step) > 1:
        others = counted(len(close), "other combination")
        sentences.append(f"The best one's lead over {others} is within noise.")
    else:
        values = listed([_value(curve, trial) for trial in close], 9)
        sentences.append(f"The best value cannot be told from {values}: any lead is within noise.")
    return " ".join(filter(None, sentences))


def _value(curve: Curve, trial: Trial) -> str:
    (value,) = curve.varied(trial).values()
    return f"({show(value)})" if "," in show(value) else show(value)


def _trend(curve: Curve) -> str:
    name, *others = curve.step
    numbers = [as_number(name, getattr(trial.settings, name)) for trial in curve.trials]
    if others or None in numbers or len(numbers) < 3:
        return ""
    errors = [curve.trials[index].error for index in np.argsort(np.array(numbers))]
    if all(a > b for a, b in pairwise(errors)):
        return f"It falls with every increase in {name}."
    if all(a < b for a, b in pairwise(errors)):
        return f"It rises with every increase in {name}."
    return ""


def about_confusion(confusion: np.ndarray, classes: list[str]) -> list[str]:
    """The easiest and hardest classes, the most confused pair, and where errors go."""
    errors = confusion - np.diag(confusion.diagonal())
    if not errors.any():
        return ["Every image was classified correctly, so no two classes are confused."]
    paragraph = _extremes(confusion, classes), _pair(errors, classes), _attractor(errors, classes)
    return [" ".join(filter(None, paragraph))]


def _extremes(confusion: np.ndarray, classes: list[str]) -> str:
    tested = np.flatnonzero(confusion.sum(axis=1))
    accuracy = confusion.diagonal()[tested] / confusion.sum(axis=1)[tested]
    if accuracy.min() == accuracy.max():
        return f"Every tested class has the same accuracy, {accuracy[0]:.0%}."
    sentences = []
    for word, level in (("easiest", accuracy.max()), ("hardest", accuracy.min())):
        names = [classes[index] for index in tested[accuracy == level]]
        subject = "class is" if len(names) == 1 else "classes are"
        sentences.append(f"The {word} {subject} {listed(names)}, with {level:.0%} correct.")
    return " ".join(sentences)


def most_confused(confusion: np.ndarray) -> list[list[int]]:
    """The pairs of classes with the most errors both ways together, if that is more than one."""
    both = np.triu(confusion + confusion.T, 1)
    return np.argwhere(both == max(both.max(), 2)).tolist()


def _pair(errors: np.ndarray, classes: list[str]) -> str:
    if not (pairs := most_confused(errors)):
        return "No two classes are confused more than once."
    (a, b), *ties = pairs
    a, b = (a, b) if errors[a, b] >= errors[b, a] else (b, a)
    lead = "No pair is confused more than" if ties else "The pair most often confused is"
    reverse = f"and the reverse happens {times(errors[b, a])}"
    return (
        f"{lead} {classes[a]} and {classes[b]}: {classes[a]} is taken for {classes[b]} "
        f"{times(errors[a, b])}, {reverse if errors[b, a] else 'but never the reverse'}."
    )


def times(count: int) -> str:
    """Such as "twice"."""
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def _attractor(errors: np.ndarray, classes: list[str]) -> str:
    received = errors.sum(axis=0)
    top = received.argmax()
    if (received == received[top]).sum() > 1 or np.count_nonzero(errors[:, top]) < 2:
        return ""
    return (
        f"When the model errs, its most common answer is {classes[top]}, which draws "
        f"{received[top]} of the {errors.sum()} errors."
    )
