"""A sweep, which lists the values of the settings that tuning tries.

A sweep is a list of steps. A step tries every combination of the values of one or more settings,
and each combination is a trial. A sweep is read from TOML, or made by `default_sweep`.
"""

from collections.abc import Collection, Mapping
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

#: The values that one step tries, by the name of their setting.
Step = dict[str, list[Any]]

MAX_TRIALS = 10_000
#: The only kernel that reads each of these settings.
_OWN_KERNEL = {"gamma": "rbf", "degree": "poly"}
#: The allowed values of `folds` and `repeats` in a sweep's file.
_FOLDS = Parameter(default=5, meaning="parts", low=2, high=100)
_REPEATS = Parameter(default=1, meaning="shuffles", low=1, high=100)

#: The values in default.toml suit a pipeline in which these settings have their defaults.
_PIPELINE = ("size", "step", "scales", "words", "encoder", "descriptor", "shape", "colour")
#: Learning channel weights makes each fold slower, so the folds are repeated less often.
_REPEATS_WITH_WEIGHTS = 2


@dataclass(frozen=True)
class Sweep:
    """Steps that are taken in order, each from the settings that those before it chose."""

    steps: list[Step]
    #: Each trial is cross-validated on this many folds, which are drawn this many times.
    folds: int = 5
    repeats: int = 1
    #: Changes to the settings from which the first step starts.
    start: dict[str, Any] = field(default_factory=dict)
    #: Whether each step also tries the value that it starts from.
    tries_current: bool = False
    #: Whether a trial that changes the kernel or gamma also changes the SVM's C, so that the model
    #: is regularised as much as before; see `_kernel_scale`.
    rescales_c: bool = True

    def without(self, names: Collection[str]) -> Sweep:
        """A copy of the sweep that leaves these settings alone."""
        steps = []
        for step in self.steps:
            rest = {name: values for name, values in step.items() if name not in names}
            if rest:
                steps.append(rest)
        start = {name: value for name, value in self.start.items() if name not in names}
        rescales_c = self.rescales_c and "C" not in names
        return replace(self, steps=steps, start=start, rescales_c=rescales_c)

    def step_from(self, current: Settings, step: Step) -> Step:
        """The values that a step tries when it starts from these settings."""
        if not self.tries_current:
            return step
        with_current = {name: [*values, getattr(current, name)] for name, values in step.items()}
        return _checked_step(with_current)

    def trials(self, current: Settings, step: Step) -> list[Settings]:
        """The settings of a step's trials, without those that do not fit the current settings."""
        trials = []
        for changes in combinations(step):
            trial = allowed(current, changes)
            if trial is not None:
                trials.append(trial)
        if not trials:
            # An earlier step's choice has made every value invalid. Unlike `allowed`, `changed`
            # raises the InputError that tells the user why.
            trials = [changed(current, combinations(step)[0])]
        if self.rescales_c and "C" not in step:
            return [_with_matching_c(trial, current) for trial in trials]
        return trials


def _with_matching_c(trial: Settings, current: Settings) -> Settings:
    """The trial, with a C that regularises its kernel as much as the current kernel is."""
    before = _kernel_scale(current)
    after = _kernel_scale(trial)
    if before == after:
        return trial
    matching = float(f"{trial.C * before / after:.6g}")  # rounded to six significant digits
    limits = PARAMETERS["C"]
    return replace(trial, C=float(np.clip(matching, limits.low, limits.high)))


def _kernel_scale(settings: Settings) -> float:
    """The kernel's size relative to the linear kernel. Scaling a kernel acts like scaling C.

    For vectors of length 1 and a small gamma, exp(-gamma |x - y|²) is about a constant plus
    2 gamma x·y. So the rbf kernel needs 1 / (2 gamma) times the linear kernel's C. The squared loss
    needs no such correction, since its solver measures C against the kernel's own variance.
    """
    if settings.kernel == "rbf" and settings.loss == "hinge":
        return min(2 * settings.gamma, 1)
    return 1


def own_kernel(step: Step) -> dict[str, str]:
    """The change of kernel that a step needs, if any: to rbf for gamma, and to poly for degree."""
    if "kernel" not in step:
        for name in step:
            if name in _OWN_KERNEL:
                return {"kernel": _OWN_KERNEL[name]}
    return {}


def combinations(step: Step) -> list[dict[str, Any]]:
    """The changes to the settings that make each of a step's trials."""
    kernel = own_kernel(step)
    return [kernel | dict(zip(step, values, strict=True)) for values in product(*step.values())]


def allowed(settings: Settings, changes: Mapping[str, Any]) -> Settings | None:
    """The settings with these changes, or None if they then do not fit together."""
    try:
        trial = changed(settings, changes)
        build_channels(trial)
    except InputError:
        return None
    return trial


def read_sweep(path: Path) -> Sweep:
    """The sweep that a TOML file describes."""
    with reading_toml(path) as table:
        return sweep_from_table(table)


def sweep_from_table(given: Mapping[str, Any]) -> Sweep:
    """The sweep that a table describes, laid out as docs/tuning.md says.

    For example, this table gives a step for `words`, and then one with four trials:

        words = [250, 500, 1000]
        [settings]                  # where the sweep starts
        size = 128
        [[grid]]                    # every combination is tried
        C = [1, 10]
        gamma = [0.1, 1]
    """
    table = dict(given)
    folds = _FOLDS.check("folds", table.pop("folds", _FOLDS.default))
    repeats = _REPEATS.check("repeats", table.pop("repeats", _REPEATS.default))
    start = table.pop("settings", {})
    grids = table.pop("grid", [])
    if not isinstance(grids, list):
        grids = [grids]
    if not all(isinstance(part, dict) for part in [start, *grids]):
        raise InputError("settings and grid are tables; write [settings] or [[grid]].")

    steps = [_checked_step({name: values}) for name, values in by_parameter(table).items()]
    steps += [_checked_step(grid) for grid in grids if grid]
    if not steps:
        raise InputError("there is nothing to sweep; add a line such as C = [1, 10, 100].")
    n_trials = sum(prod(map(len, step.values())) for step in steps)
    if n_trials > MAX_TRIALS:
        raise InputError(f"{n_trials:,} trials are over the limit of {MAX_TRIALS:,}; use fewer.")
    return Sweep(steps, folds, repeats, start=checked_values(start))


def _checked_step(table: Mapping[str, Any]) -> Step:
    """The step that a user's table stands for, with each value once and numbers in order."""
    step = {}
    for name, values in by_parameter(table).items():
        if name == "recipe":
            raise InputError("recipe cannot be swept; choose it with --preset.")
        if isinstance(values, tuple | range | np.ndarray):  # as they come from Python
            values = list(values)
        if not isinstance(values, list) or not values:
            raise InputError(
                f"{name} must be a list of values to try, not {values!r}; a fixed value goes "
                "under [settings]."
            )
        distinct = list(dict.fromkeys(PARAMETERS[name].check(name, value) for value in values))
        if not isinstance(distinct[0], str | tuple):
            distinct.sort()
        step[name] = distinct
    if "gamma" in step and "degree" in step and "kernel" not in step:
        raise InputError("gamma and degree belong to different kernels; put them in two grids.")
    return step


def default_sweep(settings: Settings) -> Sweep:
    """The sweep in default.toml, adapted to these settings.

    If their pipeline is not the default one, values near their own replace those in the file.
    """
    sweep = read_sweep(Path(__file__).with_name("default.toml"))
    replacements: Step = {}
    current = settings.values()
    if any(current[name] != PARAMETERS[name].default for name in _PIPELINE):
        replacements = _values_around(settings)
        if recipe_of(settings).learns_weights:
            sweep = replace(sweep, repeats=_REPEATS_WITH_WEIGHTS)

    steps = []
    for step in sweep.steps:
        for name, shipped in step.items():
            values = replacements.get(name, shipped)
            fitting = [value for value in values if allowed(settings, {name: value})]
            if fitting:
                steps.append(_checked_step({name: fitting}))
    sweep = replace(sweep, steps=steps, tries_current=True)
    untuned = extractor_class(settings.descriptor).untuned_settings
    return sweep.without([*untuned, *unused_by_recipe(settings)])


def _values_around(settings: Settings) -> Step:
    """Values to try near these settings. Most are cheaper, so that tuning stays quick."""
    scales = settings.scales
    most_cells = max(4, max(settings.cells) + 1)
    single_grids = [(side,) for side in range(1, most_cells + 1)]
    return {
        "size": [round(settings.size * factor) for factor in (0.625, 0.8, 1, 1.25)],
        "step": [round(settings.step * factor) for factor in (1, 1.5, 2, 3)],
        # Every other scale, all but the largest, all but the smallest, the largest, and all.
        "scales": [scales[::2], scales[:-1], scales[1:], scales[-1:], scales],
        "words": [round(settings.words * factor) for factor in (0.25, 0.5, 1, 2)],
        "cells": [*single_grids, settings.cells],
    }
