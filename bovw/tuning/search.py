"""Tuning the settings by a greedy search, one step of a sweep at a time.

A step lists values for one or more settings, such as `words = [250, 500, 1000]`; see sweep.py. Each
value is cross-validated, which is called a trial. One trial is chosen by the rule in outcome.py,
and the next step starts from its settings.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bovw.classification.channels import build_channels
from bovw.classification.settings import Settings, changed
from bovw.data.dataset import Picture
from bovw.support.cache import Cache
from bovw.support.errors import InputError
from bovw.support.progress import timed
from bovw.tuning.outcome import Trial, Tuning, ValidationCurve
from bovw.tuning.sweep import Sweep, allowed, combinations, own_kernel
from bovw.tuning.validator import Validator, open_validator


def run_sweep(
    pictures: Sequence[Picture],
    settings: Settings,
    sweep: Sweep,
    log_path: Path | None = None,
    n_jobs: int | None = -1,
    *,
    scheduler: str | None = None,
    resume: bool = True,
    network_cache: Cache | None = None,
    on_curve: Callable[[ValidationCurve], object] = lambda curve: None,
) -> Tuning:
    """Tune the settings on training pictures. `on_curve` gets each step's errors as it ends.

    `open_validator` explains the log and the scheduler.
    """
    start = changed(settings, sweep.start)
    _check_values(sweep, start)
    validation = open_validator(
        pictures,
        sweep.folds,
        sweep.repeats,
        n_jobs=n_jobs,
        log_path=log_path,
        resume=resume,
        scheduler=scheduler,
        network_cache=network_cache,
    )
    with timed() as seconds, validation as validator:
        curves, chosen = _take_steps(sweep, start, validator, on_curve)
    classes = sorted({picture.label for picture in pictures})
    return Tuning(
        classes, len(pictures), curves, chosen, validator.all_alike, sum(seconds.values())
    )


def _take_steps(
    sweep: Sweep,
    start: Settings,
    validator: Validator,
    on_curve: Callable[[ValidationCurve], object],
) -> tuple[list[ValidationCurve], Settings]:
    """Each step's curve of errors, and the chosen settings."""
    curves = []
    current = start
    current_trial: Trial | None = None
    for listed_step in sweep.steps:
        step = sweep.step_from(current, listed_step)
        trials = validator.trials(sweep.trials(current, step), f"Tuning {' x '.join(step)}")
        could_run = [trial for trial in trials if np.isfinite(trial.error)]
        curve = ValidationCurve(step, could_run, current)
        if not curve.trials:
            raise InputError(
                "K (words) is above the number of descriptors in every trial; lower words or "
                "step, or add pictures."
            )
        curves.append(curve)
        on_curve(curve)

        chosen = curve.chosen
        # A step of gamma runs with the rbf kernel, and a step of degree with poly.
        step_kernel = own_kernel(step).get("kernel", current.kernel)
        tries_another_kernel = step_kernel != current.kernel
        if tries_another_kernel and current_trial and not chosen.beats(current_trial):
            # That kernel is no better, so the current one stays. The chosen gamma or degree is
            # remembered, in case a later step compares the kernels.
            current = replace(current, gamma=chosen.settings.gamma, degree=chosen.settings.degree)
        else:
            current = chosen.settings
            current_trial = chosen
    return curves, current


def _check_values(sweep: Sweep, start: Settings) -> None:
    """Raise InputError, before any work is done, for a swept value that cannot be used.

    A value that is invalid with the starting settings may be valid once another step has changed
    them. So it is refused only if no other single value in the sweep makes it valid.
    """
    other_changes: list[dict[str, object]] = [{}]
    for step in sweep.steps:
        for name, values in step.items():
            other_changes += [{name: value} for value in values]
    for step in sweep.steps:
        for changes in combinations(step):
            if not any(allowed(start, other | changes) for other in other_changes):
                # `allowed` hid the InputError. Doing the same again here lets it reach the user.
                build_channels(changed(start, changes))
