"""Running a sweep step by step, on this machine's threads or on a Dask cluster."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from bovw.classification.recipes import planned
from bovw.classification.settings import Settings, changed
from bovw.data.copies import Prints
from bovw.data.dataset import Picture
from bovw.data.folds import draw_folds
from bovw.data.pictures import preload
from bovw.features.settings import DescriptorSettings
from bovw.support.cache import fingerprint
from bovw.support.errors import InputError
from bovw.support.memo import Memo
from bovw.support.parallel import parallel_map
from bovw.support.progress import stage
from bovw.svm.one_versus_all import MAX_GRAM
from bovw.tuning.cluster import run_on_cluster
from bovw.tuning.log import TrialLog
from bovw.tuning.outcome import Curve, Trial, Tuning
from bovw.tuning.sweep import Sweep, allowed, combinations, own_kernel
from bovw.tuning.trials import Workbench, grouped, identity


def repeated_folds(targets: np.ndarray, groups: np.ndarray, folds: int, repeats: int) -> np.ndarray:
    """Which pictures each fold validates on, as booleans (repeats, folds, N)."""
    shuffles = np.array([draw_folds(targets, groups, folds, seed) for seed in range(repeats)])
    used = np.unique(shuffles[shuffles >= 0])
    if len(used) < 2:
        raise InputError("Tuning needs a class with two or more different pictures; add some.")
    return shuffles[:, None] == used[:, None]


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
    validator = _Validator(pictures, sweep, log_path, n_jobs, scheduler, resume)
    curves, current_error = [], np.inf
    for step in sweep.steps:
        trials = [trial for c in combinations(step) if (trial := allowed(current, c))]
        # With none left, an earlier winner has ruled them all out; `changed` says how.
        trials = trials or [changed(current, combinations(step)[0])]
        curve = Curve(step, validator.run(trials, f"Tuning {' x '.join(step)}"), current)
        curves.append(curve)
        on_curve(curve)
        best = curve.best
        if (
            own_kernel(step).get("kernel", current.kernel) == current.kernel
            or best.error < current_error
        ):
            current, current_error = best.settings, best.error
        else:  # the kernel stays; its rival's parameter is kept for a later comparison
            current = replace(current, gamma=best.settings.gamma, degree=best.settings.degree)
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
    """A trial for each of the settings, on the same folds."""
    with TemporaryDirectory() as scratch:
        path, sweep = log_path or Path(scratch, "trials.csv"), Sweep([], folds, repeats)
        return _Validator(pictures, sweep, path, n_jobs, None, True).run(
            [*settings_list], "Validating"
        )


def _check_values(sweep: Sweep, start: Settings) -> None:
    """Before any work, refuse a value that fits neither the start nor any other swept value."""
    others = [{n: value} for step in sweep.steps for n, tried in step.items() for value in tried]
    for step in sweep.steps:
        for changes in combinations(step):
            if not any(allowed(start, other | changes) for other in [{}, *others]):
                planned(changed(start, changes)).within_limit()


class _Validator:
    """Cross-validates the trials that the log does not hold yet."""

    def __init__(
        self,
        pictures: Sequence[Picture],
        sweep: Sweep,
        log_path: Path,
        n_jobs: int | None,
        scheduler: str | None,
        resume: bool,
    ) -> None:
        if len(pictures) > MAX_GRAM:
            raise InputError(f"Tuning is limited to {MAX_GRAM:,} pictures; lower --train.")
        self.sources, self.n_jobs, self.scheduler = [p.source for p in pictures], n_jobs, scheduler
        self.targets = np.unique([picture.label for picture in pictures], return_inverse=True)[1]
        prints = Prints.of(self.sources, n_jobs)
        self.groups = prints.groups(self.targets, n_jobs)
        self.all_alike = bool(draw_folds(self.targets, self.groups, 2).max() < 0)
        if self.all_alike:  # each class is one view, so only exact copies can be kept apart
            self.groups = prints.digests
        held = repeated_folds(self.targets, self.groups, sweep.folds, sweep.repeats)
        repeats, folds, _ = held.shape
        self.held = held.reshape(repeats * folds, -1)
        data = fingerprint(prints.digests.tolist(), self.targets.tolist(), folds, repeats)
        self.log = TrialLog(log_path, "d" + data[:12], folds, repeats, resume)
        self.matrices = Memo()
        self.last_bench: dict[tuple[Any, ...], Workbench] = {}

    def run(self, trials: list[Settings], name: str) -> list[Trial]:
        groups = grouped((t for t in trials if not self.log.find(t)), DescriptorSettings)
        if groups:
            with stage(name, len(groups) * len(self.held)) as advance:
                self._validate(groups, advance)
        possible = [t for t in map(self.log.find, trials) if t and np.isfinite(t.error)]
        if not possible:
            raise InputError(
                "K (words) is above the number of descriptors in every trial; lower words or "
                "step, or add images."
            )
        return possible

    def _validate(self, groups: list[list[Settings]], advance: Callable[[int], object]) -> None:
        benches = [self._bench(group[0]) for group in groups]
        self.last_bench = {identity(groups[-1][0], DescriptorSettings): benches[-1]}
        tasks = [
            partial(bench.errors, group, held)
            for bench, group in zip(benches, groups, strict=True)
            for held in self.held
        ]
        with closing(self._start(tasks)) as outcomes:
            for bench, group in zip(benches, groups, strict=True):
                folds = []
                for outcome in islice(outcomes, len(self.held)):
                    folds.append(outcome)
                    advance(1)
                errors = np.array([[fold[identity(t)] for fold in folds] for t in group])
                errors = errors.reshape(len(group), *self.log.shape)
                self.log.add([Trial(*pair) for pair in zip(group, errors, strict=True)])
                if bench is not benches[-1]:
                    bench.descriptors = Memo()

    def _bench(self, settings: Settings) -> Workbench:
        if bench := self.last_bench.get(identity(settings, DescriptorSettings)):
            return bench
        images, _ = preload(self.sources, planned(settings).framing, self.n_jobs, None)
        return Workbench(
            images,
            self.targets,
            self.groups,
            self.matrices,
        )

    def _start(self, tasks: Sequence[Callable[[], Any]]) -> Generator[Any, None, None]:
        if self.scheduler:
            yield from run_on_cluster(tasks, self.scheduler)
        else:
            yield from parallel_map(lambda task: task(), tasks, self.n_jobs)
