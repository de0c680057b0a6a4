"""Cross-validating lists of settings, on this machine or on a cluster, with a log of the trials.

A trial is one choice of settings with its cross-validated errors. Near copies of a picture, such as
crops of it, are kept in one fold, so that no picture is tested against itself.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bovw.classification.settings import Settings
from bovw.data.copies import Fingerprints
from bovw.data.dataset import Picture
from bovw.data.folds import draw_folds
from bovw.features.network import new_network_cache
from bovw.support.cache import Cache
from bovw.support.disk_cache import fingerprint
from bovw.support.errors import InputError
from bovw.support.progress import stage
from bovw.svm.checks import MAX_GRAM
from bovw.tuning.cv_splits import draw_cv_splits
from bovw.tuning.grouping import descriptors_key, grouped, settings_key, vocabulary_key
from bovw.tuning.log import TrialLog
from bovw.tuning.outcome import Trial
from bovw.tuning.runner import TrialRunner
lazy from bovw.tuning.cluster import Cluster


@dataclass(frozen=True)
class Validator:
    """Gives the trial for any settings: from the log if it is there, and else by running it."""

    log: TrialLog
    runner: TrialRunner
    cluster: Cluster | None
    #: Whether each class is near copies of one picture, so that the errors are too low.
    all_alike: bool

    def trials(self, candidates: Sequence[Settings], title: str) -> list[Trial]:
        """A trial for each candidate. The progress display shows `title` while new ones run."""
        new = {settings_key(each): each for each in candidates if not self.log.find(each)}
        if new:
            with stage(title, len(new)) as advance:
                for finished in self._run(list(new.values())):
                    self.log.add(finished)
                    advance(len(finished))
        found = [self.log.find(settings) for settings in candidates]
        return [trial for trial in found if trial]

    def _run(self, candidates: list[Settings]) -> Iterator[list[Trial]]:
        if self.cluster:
            yield from self.cluster.run(grouped(candidates, vocabulary_key))
        else:
            for group in grouped(candidates, descriptors_key):
                yield self.runner.run(group)


@contextmanager
def open_validator(
    pictures: Sequence[Picture],
    n_folds: int,
    repeats: int,
    *,
    n_jobs: int | None = -1,
    log_path: Path | None = None,
    resume: bool = True,
    scheduler: str | None = None,
    network_cache: Cache | None = None,
) -> Iterator[Validator]:
    """Divide the pictures into folds, and yield what validates settings on them.

    With `resume`, trials that are in the log at `log_path` are not run again. With the address of a
    Dask `scheduler`, the others run on its cluster.
    """
    if len(pictures) > MAX_GRAM:
        raise InputError(f"Tuning is limited to {MAX_GRAM:,} pictures; lower --train.")
    sources = [picture.source for picture in pictures]
    _, targets = np.unique([picture.label for picture in pictures], return_inverse=True)
    fingerprints = Fingerprints.of(sources, n_jobs)
    groups = fingerprints.groups(targets, n_jobs)
    # A fold of -1 marks a picture that cannot be held out. If every picture has it, each class is
    # one group of near copies. Then only exact copies are grouped, or there would be no folds.
    all_alike = bool(draw_folds(targets, groups, 2).max() < 0)
    if all_alike:
        groups = fingerprints.digests
    splits = draw_cv_splits(targets, groups, n_folds, repeats)

    n_folds = splits.held.shape[1]  # few pictures fill fewer folds
    data_key = fingerprint(fingerprints.digests.tolist(), targets.tolist(), n_folds, repeats)
    short_key = "d" + data_key[:12]  # the letter keeps a spreadsheet from reading it as a number
    log = TrialLog(log_path, short_key, n_folds, repeats, resume)
    runner = TrialRunner(sources, splits, n_jobs, network_cache or new_network_cache())
    if not scheduler:
        yield Validator(log, runner, None, all_alike)
        return
    with closing(Cluster(scheduler, sources, splits)) as cluster:
        yield Validator(log, runner, cluster, all_alike)
