"""Running a sweep step by step, on this machine's threads or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from bovw.classification.recipes import planned
from bovw.classification.settings import Settings, changed
from bovw.data.copies import Fingerprints
from bovw.data.dataset import Picture
from bovw.data.folds import draw_folds
from bovw.support.cache import fingerprint
from bovw.support.errors import InputError
from bovw.support.progress import stage
from bovw.svm.one_versus_all import MAX_GRAM
from bovw.tuning.log import TrialLog
from bovw.tuning.outcome import Curve, Trial, Tuning
from bovw.tuning.sweep import Sweep, allowed, combinations, own_kernel
from bovw.tuning.trials import Design, Workbench, by_descriptors, by_votes, grouped, identity
lazy from bovw.tuning.cluster import Cluster


def tune(
    pictures: Sequence[Picture],
    settings: Settings,
    sweep: Sweep,
    log_path: Path,
    n_jobs: int | None = -1,
    scheduler: str | None = None,
    resume: bool = True,
    on_curve: Callable[[Curve], object] = lambda curve: None,
) -> Tuning:
    """Take the sweep's steps from `settings`, on training `pictures`."""
    current = changed(settings, sweep.start)
    _check_values(sweep, current)
    curves: list[Curve] = []
    standing: Trial | None = None
    with _Validator(pictures, sweep, log_path, n_jobs, scheduler, resume) as validator:
        for listed in sweep.steps:
            step = sweep.step_from(current, listed)
            trials = validator.run(
                sweep.trials(current, step), current, f"Tuning {' x '.join(step)}"
            )
            curve = Curve(step, [trial for trial in trials if np.isfinite(trial.error)], current)
            if not curve.trials:
                raise InputError(
                    "K (words) is above the number of descriptors in every trial; lower words or "
                    "step, or add images."
                )
            curves.append(curve)
            on_curve(curve)
            chosen = curve.chosen
            is_rival = own_kernel(step).get("kernel", current.kernel) != current.kernel
            if is_rival and standing and not chosen.beats(standing):
                # The kernel stays; its rival's parameter is kept for a later comparison.
                current = replace(
                    current, gamma=chosen.settings.gamma, degree=chosen.settings.degree
                )
            else:
                current, standing = chosen.settings, chosen
    classes = sorted({picture.label for picture in pictures})
    return Tuning(classes, len(pictures), curves, current, validator.all_alike)


def validated(
    pictures: Sequence[Picture],
    settings_list: Sequence[Settings],
    n_jobs: int | None,
    folds: int = 5,
    repeats: int = 5,
    log_path: Path | None = None,
) -> list[Trial]:
    """A trial for each of the settings, on a sweep's folds. Too few descriptors give NaN errors."""
    with _Validator(pictures, Sweep([], folds, repeats), log_path, n_jobs, None, True) as validator:
        return validator.run(settings_list, Settings(), "Validating")


def _check_values(sweep: Sweep, start: Settings) -> None:
    """Before any work, refuse a value that fits neither the start nor any other swept value."""
    others = [{n: value} for step in sweep.steps for n, tried in step.items() for value in tried]
    for step in sweep.steps:
        for changes in combinations(step):
            if not any(allowed(start, other | changes) for other in [{}, *others]):
                planned(changed(start, changes)).within_limit()


class _Validator(ExitStack):
    """Cross-validates the trials that the log does not hold yet."""

    def __init__(
        self,
        pictures: Sequence[Picture],
        sweep: Sweep,
        log_path: Path | None,
        n_jobs: int | None,
        scheduler: str | None,
        resume: bool,
    ) -> None:
        if len(pictures) > MAX_GRAM:
            raise InputError(f"Tuning is limited to {MAX_GRAM:,} pictures; lower --train.")
        super().__init__()
        self.sources, self.scheduler = [picture.source for picture in pictures], scheduler
        targets = np.unique([picture.label for picture in pictures], return_inverse=True)[1]
        fingerprints = Fingerprints.of(self.sources, n_jobs)
        groups = fingerprints.groups(targets, n_jobs)
        self.all_alike = bool(draw_folds(targets, groups, 2).max() < 0)
        if self.all_alike:  # each class is one view, so only exact copies can be kept apart
            groups = fingerprints.digests
        self.design = Design.drawn(targets, groups, sweep.folds, sweep.repeats)
        repeats, folds, _ = self.design.held.shape
        data = fingerprint(fingerprints.digests.tolist(), targets.tolist(), folds, repeats)
        self.log = TrialLog(log_path, "d" + data[:12], folds, repeats, resume)
        self.bench = Workbench(self.sources, self.design, n_jobs)

    def run(self, trials: Sequence[Settings], home: Settings, name: str) -> list[Trial]:
        if new := {identity(trial): trial for trial in trials if not self.log.find(trial)}:
            with stage(name, len(new)) as advance:
                for finished in self._finished(list(new.values()), home):
                    self.log.add(finished)
                    advance(len(finished))
        return [trial for trial in map(self.log.find, trials) if trial]

    def _finished(self, trials: list[Settings], home: Settings) -> Iterator[list[Trial]]:
        if self.scheduler:
            return self._cluster.run(grouped(trials, by_votes), home)
        return (self.bench.run(group, home) for group in grouped(trials, by_descriptors))

    @cached_property
    def _cluster(self) -> Cluster:
        return self.enter_context(closing(Cluster(str(self.scheduler), self.sources, self.design)))
