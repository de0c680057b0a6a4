"""What a sweep found: each trial's validation error, each step's choice, and the reasons.

A sweep is a list of steps, and a step tries several values of one or more settings; see sweep.py.
Each try is a `Trial`, a step's trials make a `ValidationCurve`, and all the curves make a `Tuning`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bovw.classification.presets import PRESETS
from bovw.classification.settings import PARAMETERS, Settings, recipe_of
from bovw.support.parameters import show
from bovw.support.text import listed
from bovw.tuning.sweep import Step, own_kernel

#: A difference of up to this many standard errors counts as noise. One would be too few: a sweep
#: makes some forty comparisons, and several would pass that by chance.
NOISE = 2
RULE = (
    "A parameter keeps its value unless another beats it by more than noise, which is two standard "
    "errors of their difference over the same folds. If several do, the cheapest of them within "
    "noise of the best is taken."
)


@dataclass(frozen=True, eq=False)
class Trial:
    """One set of settings, and its cross-validated errors."""

    settings: Settings
    #: The share of wrong answers in each fold (repeats, folds).
    fold_errors: np.ndarray
    #: CPU time to describe, encode and train on a picture. It is reported, but affects no choice.
    milliseconds: float = 0.0

    @property
    def error(self) -> float:
        """The mean error over the folds, rounded so that equal counts of errors tie."""
        return round(float(self.fold_errors.mean()), 10)

    @property
    def standard_error(self) -> float:
        """The standard error of `error`."""
        return _standard_error(self.fold_errors)

    def beats(self, other: Trial) -> bool:
        """Whether this trial's error is lower by more than noise, paired over the same folds."""
        noise = NOISE * _standard_error(other.fold_errors - self.fold_errors)
        return other.error - self.error > noise + 1e-9  # a rounding error is no lead


def _standard_error(by_fold: np.ndarray) -> float:
    """The standard error of the mean of `by_fold` (repeats, folds).

    It divides by the square root of the number of folds alone, since repeats add no new pictures.
    """
    _, n_folds = by_fold.shape
    return float(by_fold.std(ddof=1) / np.sqrt(n_folds))


@dataclass(frozen=True)
class ValidationCurve:
    """One step's trials: one for each combination of its values that could be run."""

    step: Step
    trials: list[Trial]
    #: The settings before this step.
    origin: Settings | None = None

    @property
    def title(self) -> str:
        """The names of the swept settings, such as "C x gamma"."""
        return " x ".join(label(name) for name in self.step)

    @property
    def best(self) -> Trial:
        """The trial with the lowest error. Ties go to the cheaper one."""
        return self._lowest(self.trials)

    @property
    def start(self) -> Trial | None:
        """The trial at the values that the step started from, if they were tried."""
        if self.origin is None:
            return None
        before = {name: getattr(self.origin, name) for name in self.step}
        for trial in self.trials:
            if self.varied(trial) == before:
                return trial
        return None

    @property
    def chosen(self) -> Trial:
        """The trial that `RULE` picks."""
        start = self.start
        candidates = self.trials
        if start is not None:
            candidates = [trial for trial in self.trials if trial.beats(start)]
            if not candidates:
                return start
        best = self._lowest(candidates)
        within_noise = [trial for trial in candidates if not best.beats(trial)]
        return min(within_noise, key=self._costs)

    def varied(self, trial: Trial) -> dict[str, Any]:
        """A trial's values of the swept settings."""
        return {name: getattr(trial.settings, name) for name in self.step}

    def numbers(self, name: str) -> list[float] | None:
        """Each trial's value of a setting as a number, or None if its values have no order."""
        numbers = []
        for trial in self.trials:
            value = getattr(trial.settings, name)
            if name == "cells" and len(value) == 1:
                value = value[0]
            if type(value) not in (int, float):
                return None
            numbers.append(value)
        return numbers

    def values_in_words(self, trial: Trial) -> str:
        """A trial's values of the swept settings as text, such as "C = 10, gamma = 0.1"."""
        return ", ".join(f"{name} = {show(value)}" for name, value in self.varied(trial).items())

    def choice_in_words(self) -> str:
        """A sentence on which trial was chosen, and why."""

        def with_error(trial: Trial) -> str:
            return f"{self.values_in_words(trial)} ({trial.error:.1%})"

        chosen = self.chosen
        best = self.best
        start = self.start
        if chosen is start:
            if chosen.error == best.error:
                return f"{with_error(chosen)} stays, as no value does better."
            return f"{with_error(chosen)} stays: the lead of {with_error(best)} is within noise."
        if chosen is best:
            why = "has the lowest error"
        elif best.beats(chosen):
            why = "is chosen"
        else:
            why = f"is the cheapest choice within noise of {with_error(best)}"
        if start is not None:
            why += f", and beats {with_error(start)} by more than noise"
        return f"{with_error(chosen)} {why}."

    def edges(self) -> list[str]:
        """A sentence for each setting whose best value suggests a better one beyond those tried."""
        sentences = []
        for name in self.step:
            edge = self._edge_of(name)
            if edge is not None:
                sentences.append(
                    f"The best value of {name} is at the edge of its range (the {edge} tried), so "
                    "a better one may lie beyond."
                )
        return sentences

    def summary(self) -> dict[str, Any]:
        """The step as plain data for JSON."""
        trials = [
            {
                **self.varied(trial),
                "error": trial.error,
                "standard_error": trial.standard_error,
                "milliseconds": trial.milliseconds,
            }
            for trial in self.trials
        ]
        return {
            "parameters": list(self.step),
            "best": self.varied(self.best),
            "start": self.varied(self.start) if self.start else None,
            "chosen": self.varied(self.chosen),
            "at_edge": bool(self.edges()),
            "trials": trials,
        }

    def _edge_of(self, name: str) -> str | None:
        """The end, "smallest" or "largest", at which a setting's error still falls, if any."""
        numbers = self.numbers(name)
        if numbers is None or len(set(numbers)) < 2:
            return None
        best = self.best
        best_number = numbers[self.trials.index(best)]
        if best_number in (PARAMETERS[name].low, PARAMETERS[name].high):  # nothing lies beyond
            return None
        ascending = sorted(set(numbers))
        if best_number == ascending[0]:
            edge = "smallest"
            neighbour = ascending[1]
        elif best_number == ascending[-1]:
            edge = "largest"
            neighbour = ascending[-2]
        else:
            return None
        for trial, number in zip(self.trials, numbers, strict=True):
            if number == neighbour and not best.beats(trial):  # the curve has levelled off
                return None
        return edge

    def _lowest(self, trials: list[Trial]) -> Trial:
        return min(trials, key=lambda trial: (trial.error, self._costs(trial)))

    def _costs(self, trial: Trial) -> list[Any]:
        return [_cost(name, value) for name, value in self.varied(trial).items()]


def _cost(name: str, value: Any) -> Any:
    """A key that sorts a setting's values from cheap to costly."""
    if name == "step":
        return -value
    if name == "scales":  # fewer scales, and then larger ones, give fewer descriptors
        return len(value), -sum(value)
    if name == "cells":
        return sum(side * side for side in value)
    if isinstance(value, str):  # a free name, such as a backbone's, says nothing about its cost
        choices = list(PARAMETERS[name].choices)
        return choices.index(value) if choices else 0
    return value


@dataclass(frozen=True)
class Tuning:
    """Every step of a sweep, and the settings that it chose."""

    #: The classes that it was tuned on, and the number of their training pictures.
    classes: list[str]
    n_pictures: int
    curves: list[ValidationCurve]
    chosen: Settings
    #: Whether each class is near copies of one picture, so the errors say nothing of fresh ones.
    all_alike: bool = False
    #: The time that the trials took, which is 0 if the log had them all.
    seconds: float = 0.0

    @property
    def origin(self) -> Settings:
        """The settings that the sweep started from."""
        return self.curves[0].origin or self.chosen

    def rule_in_words(self) -> str:
        """Sentences on where the sweep started, and how it chose."""
        return f"{start_in_words(self.origin)} {RULE}"

    def in_words(self) -> str:
        """How the errors were measured, such as "5-fold stratified cross-validation, on ..."."""
        repeats, folds = self.curves[0].best.fold_errors.shape
        text = f"{folds}-fold stratified cross-validation"
        if repeats > 1:
            text += f", repeated {repeats} times"
        text += f", on the {self.n_pictures} training pictures of {len(self.classes)} classes"
        if self.all_alike:
            text += " (each class is near copies of one picture, so errors are too low)"
        return text

    def swept_names(self) -> list[str]:
        """The settings that the steps varied. A step of gamma or degree also varies the kernel."""
        names = [name for curve in self.curves for name in curve.step]
        if any(own_kernel(curve.step) for curve in self.curves):
            names.append("kernel")
        return list(dict.fromkeys(names))

    def choice_in_words(self) -> str:
        """A line with the chosen value of each swept setting, and how it was chosen."""
        values = [f"{name}={show(getattr(self.chosen, name))}" for name in self.swept_names()]
        return f"Chosen by {self.in_words()}: {' '.join(values)}"

    def summary(self) -> dict[str, Any]:
        """The tuning as plain data for JSON."""
        return {
            "classes": self.classes,
            "rule": self.rule_in_words(),
            "steps": [curve.summary() for curve in self.curves],
            "settings": self.chosen.values(),
        }


def start_in_words(start: Settings) -> str:
    """A sentence on where a sweep starts: at "the shipped defaults, but for size = 64", say."""
    if recipe_of(start).learns_weights:  # such a recipe belongs to the preset of its name
        where = f"the preset {start.recipe}"
        usual = Settings(**PRESETS[start.recipe]).values()
    else:
        where = "the shipped defaults"
        usual = Settings().values()
    values = start.values()
    changes = [f"{name} = {show(values[name])}" for name in values if values[name] != usual[name]]
    if changes:
        return f"The sweep starts at {where}, but for {listed(changes, most=len(changes))}."
    return f"The sweep starts at {where}."


def label(name: str) -> str:
    """A setting's name, with the letter by which the literature knows it."""
    return {"size": "size (S)", "words": "words (K)"}.get(name, name)
