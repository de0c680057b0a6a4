"""What a sweep found."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bovw.classification.settings import PARAMETERS, Settings
from bovw.support.parameters import show
from bovw.tuning.sweep import Step, cost


@dataclass(frozen=True, eq=False)
class Trial:
    """Settings and their validation errors (repeats, folds)."""

    settings: Settings
    fold_errors: np.ndarray

    @property
    def error(self) -> float:
        """The mean, rounded so that equal counts of errors tie."""
        return round(float(self.fold_errors.mean()), 10)

    @property
    def standard_error(self) -> float:
        """Of a mean over the folds. Repeats bring no new pictures, so they do not shrink it."""
        return float(self.fold_errors.std(ddof=1) / np.sqrt(self.fold_errors.shape[1]))


@dataclass(frozen=True)
class Curve:
    """One step of a sweep: its values, and a trial for each combination that was possible."""

    step: Step
    trials: list[Trial]

    @property
    def best(self) -> Trial:
        """The lowest error; ties go to the cheaper value."""
        return min(
            self.trials,
            key=lambda t: (t.error, [cost(name, getattr(t.settings, name)) for name in self.step]),
        )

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
        """A sentence for each winner that lies at an end of its range, with room beyond."""
        sentences = []
        for name, value in self.varied(self.best).items():
            tried = [as_number(name, getattr(trial.settings, name)) for trial in self.trials]
            numbers = {number for number in tried if number is not None}
            chosen, limits = as_number(name, value), PARAMETERS[name]
            if None in tried or len(numbers) < 2 or chosen in (limits.low, limits.high):
                continue
            if chosen in (min(numbers), max(numbers)):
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

    def summary(self) -> dict[str, Any]:
        """Plain data for JSON."""
        steps = [
            {
                "parameters": list(curve.step),
                "best": curve.varied(curve.best),
                "at_edge": bool(curve.edges()),
                "trials": [
                    curve.varied(t) | {"error": t.error, "standard_error": t.standard_error}
                    for t in curve.trials
                ],
            }
            for curve in self.curves
        ]
        return {"classes": self.classes, "steps": steps, "settings": self.chosen.values()}


def label(name: str) -> str:
    """A parameter's name, with the letter by which the literature knows it."""
    return {"size": "size (S)", "words": "words (K)"}.get(name, name)


def as_number(name: str, value: Any) -> float | None:
    """The value's place on a number line, if it has one."""
    if name == "cells" and len(value) == 1:
        return value[0]
    return value if type(value) in (int, float) else None
