"""The report's sentences about results. Each is written from the numbers of this run."""

from itertools import pairwise

import numpy as np
from scipy.stats import binomtest

from bovw.classification.result import Result
from bovw.support.text import counted, listed
from bovw.tuning.outcome import Curve, as_number


def error_interval(result: Result) -> tuple[float, float]:
    """Wilson's 95% interval for the test error."""
    interval = binomtest(result.n_errors, len(result.test)).proportion_ci(method="wilson")
    return interval.low, interval.high


def about_curve(curve: Curve) -> str:
    """What a tuning curve shows."""
    best = curve.best
    others = [trial for trial in curve.trials if trial is not best]
    if not others:
        return f"Only {curve.spelt(best)} was tried; its validation error is {best.error:.1%}."
    worst = max(others, key=lambda trial: trial.error)
    if worst.error == best.error:
        return f"Every value gives a validation error of {best.error:.1%}, so the cheapest wins."
    sentences = [
        f"The validation error is lowest at {curve.spelt(best)} ({best.error:.1%}) and highest "
        f"at {curve.spelt(worst)} ({worst.error:.1%}).",
        _trend(curve),
    ]
    if ties := sum(trial.error == best.error for trial in others):
        sentences.append(f"The winner ties with {counted(ties, 'costlier value')}.")
    near = sum(0 < trial.error - best.error <= best.standard_error for trial in others)
    if worst.error - best.error <= best.standard_error:
        sentences.append("All values lie within one standard error of the best.")
    elif near:
        sentences.append(f"Within one standard error of the best: {counted(near, 'more value')}.")
    elif not ties:
        sentences.append("Every other value is worse by more than one standard error.")
    return " ".join(filter(None, sentences))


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
    """Paragraphs on the best and worst classes, the confused pairs, and where errors go."""
    errors = confusion - np.diag(confusion.diagonal())
    if not errors.any():
        return ["Every test image was classified correctly, so no two classes are confused."]
    return [_extremes(confusion, classes), _pairs(errors, classes), _attractor(errors, classes)]


def _extremes(confusion: np.ndarray, classes: list[str]) -> str:
    tested = np.flatnonzero(confusion.sum(axis=1))
    accuracy = confusion.diagonal()[tested] / confusion.sum(axis=1)[tested]
    if accuracy.min() == accuracy.max():
        return f"Every tested class has the same accuracy, {accuracy[0]:.0%}."
    sentences = []
    for word, level in (("best", accuracy.max()), ("worst", accuracy.min())):
        names = [classes[index] for index in tested[accuracy == level]]
        subject = "class is" if len(names) == 1 else "classes are"
        sentences.append(f"The {word} {subject} {listed(names)}, with {level:.0%} correct.")
    return " ".join(sentences)


def _pairs(errors: np.ndarray, classes: list[str]) -> str:
    both = np.triu(errors + errors.T)
    pairs = sorted(np.argwhere(both).tolist(), key=lambda pair: -both[tuple(pair)])
    shown, sentences = (
        pairs[:3],
        [f"Errors occur between {counted(len(pairs), 'pair')} of classes."],
    )
    for rank, pair in enumerate(shown):
        a, b = pair if errors[pair[0], pair[1]] >= errors[pair[1], pair[0]] else pair[::-1]
        total = both[tuple(pair)]
        lead = "Next come" if rank else "The most confused are"
        if rank and total == both[tuple(shown[rank - 1])]:
            lead = "Equally confused are"
        ways = (
            f"both ways: {classes[a]} is taken for {classes[b]} {counted(errors[a, b], 'time')}, "
            f"and the reverse {counted(errors[b, a], 'time')}"
            if errors[b, a]
            else f"one way only: {classes[a]} is taken for {classes[b]}"
        )
        sentences.append(
            f"{lead} {classes[a]} and {classes[b]} ({counted(total, 'error')}), {ways}."
        )
    if level := sum(both[tuple(pair)] == both[tuple(shown[-1])] for pair in pairs[3:]):
        sentences.append(f"That last count is shared by {counted(level, 'more pair')}.")
    return " ".join(sentences)


def _attractor(errors: np.ndarray, classes: list[str]) -> str:
    received = errors.sum(axis=0)
    top, share = np.flatnonzero(received == received.max()), f"{received.max()} of {errors.sum()}"
    if len(top) == 1:
        sources = counted(int(np.count_nonzero(errors[:, top[0]])), "other class")
        return f"The class that attracts most errors is {classes[top[0]]}: {share}, from {sources}."
    names = listed([classes[index] for index in top])
    return f"No single class attracts most errors: {names} each receive {share}."
