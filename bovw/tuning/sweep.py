"""What a sweep tries: read from a TOML file, or laid out around given settings."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from bovw.classification.channels import build_channels
from bovw.classification.config import by_parameter, checked_values, reading_toml
from bovw.classification.effects import unused_by_recipe
from bovw.classification.settings import PARAMETERS, Settings, changed, recipe_of
from bovw.features import extractor_class
from bovw.support.errors import InputError
from bovw.support.parameters import Parameter

#: The values of each parameter that one step tries, in every combination.
Step = dict[str, list[Any]]

MAX_TRIALS = 10_000
_OWN_KERNEL = {"gamma": "rbf", "degree": "poly"}
_COUNTS = {"folds": Parameter(5, "parts", 2, 100), "repeats": Parameter(1, "shuffles", 1, 100)}


@dataclass(frozen=True)
class Sweep:
    """Steps taken in order, each from the winners of those before."""

    steps: list[Step]
    folds: int = 5
    repeats: int = 1
    #: Changes to the settings from which the first step starts.
    start: dict[str, Any] = field(default_factory=dict)
    #: Whether each step also tries the value that it starts from.
    tries_current: bool = False
    #: Whether C follows gamma; see `_suited`.
    suits_c: bool = True

    def without(self, names: Collection[str]) -> Sweep:
        """The sweep that leaves these parameters alone."""
        steps = [{n: tried for n, tried in step.items() if n not in names} for step in self.steps]
        start = {name: value for name, value in self.start.items() if name not in names}
        steps, suits_c = [step for step in steps if step], self.suits_c and "C" not in names
        return replace(self, steps=steps, start=start, suits_c=suits_c)

    def step_from(self, current: Settings, step: Step) -> Step:
        """The step as it is taken from these settings."""
        if not self.tries_current:
            return step
        return _step({name: [*tried, getattr(current, name)] for name, tried in step.items()})

    def trials(self, current: Settings, step: Step) -> list[Settings]:
        """Those of the step's combinations that fit these settings."""
        trials = [trial for c in combinations(step) if (trial := allowed(current, c))]
        # With none left, an earlier winner has ruled them all out; `changed` says how.
        trials = trials or [changed(current, combinations(step)[0])]
        return [_suited(t, current) for t in trials] if self.suits_c and "C" not in step else trials


def _suited(trial: Settings, current: Settings) -> Settings:
    """With the C that regularises its kernel as much as the current C does the current one.

    A wide rbf kernel is a constant plus 2 gamma x·y, so it needs 1 / (2 gamma) times the linear C.
    The squared loss needs nothing, as its C is relative to the kernel's spread.
    """
    before, after = (
        min(2 * s.gamma, 1) if s.kernel == "rbf" and s.loss == "hinge" else 1
        for s in (current, trial)
    )
    if before == after:
        return trial
    suited, limits = float(f"{trial.C * before / after:.6g}"), PARAMETERS["C"]
    return replace(trial, C=float(min(max(suited, limits.low), limits.high)))


def own_kernel(step: Step) -> dict[str, str]:
    """gamma means nothing without the rbf kernel, nor degree without poly."""
    kernels = [_OWN_KERNEL[name] for name in step if name in _OWN_KERNEL]
    return {"kernel": kernels[0]} if kernels and "kernel" not in step else {}


def combinations(step: Step) -> list[dict[str, Any]]:
    """The changes that make each of a step's trials."""
    return [own_kernel(step) | dict(zip(step, v, strict=True)) for v in product(*step.values())]


def cost(name: str, value: Any) -> Any:
    """Sorts a parameter's values from cheap to costly."""
    if name == "step":
        return -value
    if name == "scales":
        return len(value), -sum(value)
    if name == "cells":
        return sum(side * side for side in value)
    if isinstance(value, str):  # a free name, such as a backbone's, says nothing about its cost
        choices = [*PARAMETERS[name].choices]
        return choices.index(value) if choices else 0
    return value


def read_sweep(path: Path) -> Sweep:
    """The sweep that a TOML file describes."""
    with reading_toml(path) as table:
        return sweep_from_table(table)


def sweep_from_table(given: Mapping[str, Any]) -> Sweep:
    """The sweep that a table describes, laid out as docs/tuning.md says.

    Lists at the top are swept one at a time, and then each `grid`. `settings` is the start.
    """
    table = dict(given)
    counts = {
        name: rule.check(name, table.pop(name, rule.default)) for name, rule in _COUNTS.items()
    }
    start = table.pop("settings", {})
    grids = table.pop("grid", [])
    if not isinstance(grids, list):
        grids = [grids]
    if not all(isinstance(part, dict) for part in [start, *grids]):
        raise InputError("settings and grid are tables; write [settings] or [[grid]].")
    steps = [_step({name: tried}) for name, tried in by_parameter(table).items()]
    steps += [_step(grid) for grid in grids if grid]
    if not steps:
        raise InputError("there is nothing to sweep; add a line such as C = [1, 10, 100].")
    n_trials = sum(prod(map(len, step.values())) for step in steps)
    if n_trials > MAX_TRIALS:
        raise InputError(f"{n_trials:,} trials are over the limit of {MAX_TRIALS:,}; use fewer.")
    return Sweep(steps, start=checked_values(start), **counts)


def _step(table: Mapping[str, Any]) -> Step:
    step = {}
    for name, tried in by_parameter(table).items():
        if name == "recipe":
            raise InputError("recipe cannot be swept; choose it with --preset.")
        if isinstance(tried, tuple | range | np.ndarray):  # as they come from Python
            tried = list(tried)
        if not isinstance(tried, list) or not tried:
            raise InputError(
                f"{name} must be a list of values to try, not {tried!r}; a fixed value goes "
                "under [settings]."
            )
        distinct = list(dict.fromkeys(PARAMETERS[name].check(name, value) for value in tried))
        step[name] = distinct if isinstance(distinct[0], str | tuple) else sorted(distinct)
    if set(_OWN_KERNEL) <= set(step) and "kernel" not in step:
        raise InputError("gamma and degree belong to different kernels; put them in two grids.")
    return step


def default_sweep(settings: Settings) -> Sweep:
    """The shipped sweep for the default pipeline; for another, values around its own settings."""
    shipped = read_sweep(Path(__file__).with_name("default.toml"))
    pipeline = ("size", "step", "scales", "words", "encoder", "descriptor", "shape", "colour")
    if all(settings.values()[name] == PARAMETERS[name].default for name in pipeline):
        around: Step = {}
    else:
        scales, side = settings.scales, max(settings.cells)
        around = {
            "size": [round(settings.size * factor) for factor in (0.625, 0.8, 1, 1.25)],
            "step": [round(settings.step * factor) for factor in (1, 1.5, 2, 3)],
            "scales": [scales[::2], scales[:-1], scales[1:], scales[-1:], scales],
            "words": [round(settings.words * factor) for factor in (0.25, 0.5, 1, 2)],
            "cells": [*((n,) for n in range(1, max(4, side + 1) + 1)), settings.cells],
        }
        if recipe_of(settings).learns_weights:  # which makes each fold slower
            shipped = replace(shipped, repeats=2)
    steps = [
        _step({name: fitting})
        for step in shipped.steps
        for name, tried in step.items()
        if (fitting := [v for v in around.get(name, tried) if allowed(settings, {name: v})])
    ]
    sweep = replace(shipped, steps=steps, tries_current=True)
    untuned = extractor_class(settings.descriptor).untuned_settings
    return sweep.without([*untuned, *unused_by_recipe(settings)])


def allowed(settings: Settings, changes: Mapping[str, Any]) -> Settings | None:
    """The changed settings, or None if they do not fit together."""
    with suppress(InputError):
        trial = changed(settings, changes)
        build_channels(trial)
        return trial
    return None
