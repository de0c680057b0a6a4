"""What a sweep found."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bovw.classification.presets import PRESETS
from bovw.classification.settings import PARAMETERS, Settings
from bovw.support.parameters import show
from bovw.support.text import listed
from bovw.tuning.sweep import Step, cost, own_kernel

#: Not one: a sweep makes some forty comparisons, and several would pass that by chance.
NOISE = 2
RULE = (
    "A parameter keeps its value unless another beats it by more than noise, which is two standard "
    "errors of their difference over the same folds. If several do, the cheapest of them within "
    "noise of the best is taken."
)


@dataclass(frozen=True, eq=False)
class Trial:
    """Settings and their validation errors (repeats, folds)."""

    settings: Settings
    fold_errors: np.ndarray
    #: CPU time to describe, encode and train on a picture. It is shown, and never decides.
    milliseconds: float = 0.0

    @property
    def error(self) -> float:
        """The mean, rounded so that equal counts of errors tie."""
        return round(float(self.fold_errors.mean()), 10)

    @property
    def standard_error(self) -> float:
        """Of a mean over the folds. Repeats bring no new pictures, so they do not shrink it."""
        return _standard_error(self.fold_errors)

    def beats(self, other: Trial) -> bool:
        """Whether its error is lower by more than noise, paired over the same folds."""
        noise = NOISE * _standard_error(other.fold_errors - self.fold_errors)
        return other.error - self.error > noise + 1e-9


def _standard_error(by_fold: np.ndarray) -> float:
    return float(by_fold.std(ddof=1) / np.sqrt(by_fold.shape[1]))


@dataclass(frozen=True)
class Curve:
    """One step of a sweep: its values, and a trial for each combination that was possible."""

    step: Step
    trials: list[Trial]
    #: The settings before this step.
    origin: Settings | None = None

    @property
    def best(self) -> Trial:
        """The lowest error; ties go to the cheaper value."""
        return self._lowest(self.trials)

    @property
    def start(self) -> Trial | None:
        """The trial at the values that the step started from, if they were tried."""
        before = {name: getattr(self.origin, name, None) for name in self.step}
        return next((trial for trial in self.trials if self.varied(trial) == before), None)

    @property
    def chosen(self) -> Trial:
        """The trial that `RULE` picks."""
        start = self.start
        better = [trial for trial in self.trials if not start or trial.beats(start)]
        if start and not better:
            return start
        best = self._lowest(better)
        return min((trial for trial in better if not best.beats(trial)), key=self._cost)

    def choice_in_words(self) -> str:
        """Why `chosen` was chosen."""
        chosen, best, start = self.chosen, self.best, self.start
        ours, lowest = (f"{self.spelt(t)} ({t.error:.1%})" for t in (chosen, best))
        if chosen is start:
            if chosen.error == best.error:
                return f"{ours} stays, as no value does better."
            return f"{ours} stays: the lead of {lowest} is within noise."
        if chosen is best:
            why = "has the lowest error"
        elif best.beats(chosen):
            why = "is chosen"
        else:
            why = f"is the cheapest choice within noise of {lowest}"
        if start:
            why += f", and beats {self.spelt(start)} ({start.error:.1%}) by more than noise"
        return f"{ours} {why}."

    def _lowest(self, trials: list[Trial]) -> Trial:
        return min(trials, key=lambda trial: (trial.error, self._cost(trial)))

    def _cost(self, trial: Trial) -> list[Any]:
        return [cost(name, value) for name, value in self.varied(trial).items()]

    @property
    def title(self) -> str:
        return " x ".join(label(name) for name in self.step)

    def varied(self, trial: Trial) -> dict[str, Any]:
        """The trial's values of the swept parameters."""
        return {name: getattr(trial.settings, name) for name in self.step}

    def spelt(self, trial: Trial) -> str:
        """Such as "C = 10, gamma = 0.1"."""
        return ", ".join(f"{name} = {show(value)}" for name, value in self.varied(trial).items())

    def edges(self) -> list[str]:
        """A sentence for each winner that lies at an end of its range, with room beyond.

        A plateau is no edge: the winner must beat the value next to it by more than noise.
        """
        sentences = []
        for name, value in self.varied(self.best).items():
            tried = [as_number(name, getattr(trial.settings, name)) for trial in self.trials]
            numbers = {number for number in tried if number is not None}
            chosen, limits = as_number(name, value), PARAMETERS[name]
            if None in tried or len(numbers) < 2 or chosen in (limits.low, limits.high):
                continue
            next_in = sorted(numbers)[1 if chosen == min(numbers) else -2]
            beside = [t for t, number in zip(self.trials, tried, strict=True) if number == next_in]
            if chosen in (min(numbers), max(numbers)) and all(map(self.best.beats, beside)):
                end = "smallest" if chosen == min(numbers) else "largest"
                sentences.append(
                    f"The best value of {name} is at the edge of its range (the {end} tried), so a "
                    "better one may lie beyond."
                )
        return sentences


@dataclass(frozen=True)
class Tuning:
    """Every step of a sweep, and the settings that it chose."""

    classes: list[str]
    n_images: int
    curves: list[Curve]
    chosen: Settings
    #: Each class is near copies of one picture, so the errors say nothing about fresh ones.
    all_alike: bool = False
    #: The time that the trials took, which is 0 if the log had them all.
    seconds: float = 0.0

    def rule_in_words(self) -> str:
        """Where the sweep started, and how it chose."""
        return f"{start_in_words(self.curves[0].origin or self.chosen)} {RULE}"

    def in_words(self) -> str:
        """How the validation errors were measured."""
        repeats, folds = self.curves[0].best.fold_errors.shape
        times = f", repeated {repeats} times" if repeats > 1 else ""
        alike = (
            " (each class is near copies of one picture, so errors are too low)" * self.all_alike
        )
        return (
            f"{folds}-fold stratified cross-validation{times}, on the {self.n_images} training "
            f"images of {len(self.classes)} classes{alike}"
        )

    def swept_names(self) -> list[str]:
        """The settings that the steps varied. A step of gamma or degree also varies the kernel."""
        names = [name for curve in self.curves for name in curve.step]
        if any(own_kernel(curve.step) for curve in self.curves):
            names.append("kernel")
        return list(dict.fromkeys(names))

    def choice_in_words(self) -> str:
        """The chosen value of each swept setting, and how it was chosen."""
        values = [f"{name}={show(getattr(self.chosen, name))}" for name in self.swept_names()]
        return f"Chosen by {self.in_words()}: {' '.join(values)}"

    def summary(self) -> dict[str, Any]:
        """Plain data for JSON."""
        steps = [
            {
                "parameters": list(curve.step),
                "best": curve.varied(curve.best),
                "start": curve.start and curve.varied(curve.start),
                "chosen": curve.varied(curve.chosen),
                "at_edge": bool(curve.edges()),
                "trials": [
                    curve.varied(t)
                    | {"error": t.error, "standard_error": t.standard_error}
                    | {"milliseconds": t.milliseconds}
                    for t in curve.trials
                ],
            }
            for curve in self.curves
        ]
        return {
            "classes": self.classes,
            "rule": self.rule_in_words(),
            "steps": steps,
            "settings": self.chosen.values(),
        }


def start_in_words(start: Settings) -> str:
    """Such as "The sweep starts at the shipped defaults, but for size = 64."."""
    # A recipe that learns its weights belongs to the preset of its name.
    is_flat = start.recipe not in PRESETS
    defaults = Settings(**PRESETS.get(start.recipe, {})).values()
    other = [f"{n} = {show(value)}" for n, value in start.values().items() if value != defaults[n]]
    but = f", but for {listed(other, len(other))}" if other else ""
    where = "the shipped defaults" if is_flat else f"the preset {start.recipe}"
    return f"The sweep starts at {where}{but}."


def label(name: str) -> str:
    """A parameter's name, with the letter by which the literature knows it."""
    return {"size": "size (S)", "words": "words (K)"}.get(name, name)


def as_number(name: str, value: Any) -> float | None:
    """The value's place on a number line, if it has one."""
    if name == "cells" and len(value) == 1:
        return value[0]
    return value if type(value) in (int, float) else None
