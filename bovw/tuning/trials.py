"""Cross-validating many settings at once, on slices of their kernel matrices.

Each half of the pictures teaches a vocabulary, which encodes them all. A held-out picture is scored
under the other half's vocabulary, so it shapes nothing that judges it, and a fold costs only SVMs.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from time import thread_time

import numpy as np

from bovw.classification.mixing import learn_weights
from bovw.classification.recipes import planned
from bovw.classification.settings import Settings
from bovw.data.folds import draw_folds
from bovw.data.pictures import Source
from bovw.encoding.codebook import TooFewDescriptorsError
from bovw.encoding.settings import VocabularySettings
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map, worker_count
from bovw.support.parameters import Parameters
from bovw.support.progress import shown_by, timed
from bovw.svm.calibration import fair_scores
from bovw.svm.kernels import Kernel
from bovw.svm.problem import Problem
from bovw.tuning.encodings import Gram, Half, Shelf, Shelves, channel_key, descriptors_key
from bovw.tuning.outcome import Trial

#: For the vectors and kernel matrices that one half makes in one pass over the pictures.
_BATCH_BYTES = 64 * 2**20


def identity(settings: Settings, group: type[Parameters] = Settings) -> Hashable:
    """Equal for settings that agree on `group`'s parameters."""
    return tuple(getattr(settings, name) for name in group.rules())


def grouped(
    trials: Iterable[Settings], key: Callable[[Settings], Hashable]
) -> list[list[Settings]]:
    """The trials with equal keys, together."""
    groups = defaultdict(list)
    for settings in trials:
        groups[key(settings)].append(settings)
    return list(groups.values())


def by_descriptors(settings: Settings) -> Hashable:
    """Equal for trials that share descriptors."""
    return descriptors_key(planned(settings))


def by_votes(settings: Settings) -> Hashable:
    """Equal for trials that share descriptors and vocabularies."""
    return by_descriptors(settings), identity(settings, VocabularySettings)


@dataclass(frozen=True)
class Design:
    """Which pictures each fold validates on, and which teach each of the two vocabularies."""

    targets: np.ndarray
    groups: np.ndarray
    #: Masks (repeats, folds, N) and (2, N).
    held: np.ndarray
    teachers: np.ndarray

    @classmethod
    def drawn(cls, targets: np.ndarray, groups: np.ndarray, folds: int, repeats: int) -> Design:
        """Stratified, with each of the `groups` whole in one fold and in one half."""
        shuffles = np.array([draw_folds(targets, groups, folds, seed) for seed in range(repeats)])
        used, is_second = np.unique(shuffles[shuffles >= 0]), draw_folds(targets, groups, 2) == 1
        if len(used) < 2 or not is_second.any():
            raise InputError("Tuning needs a class with two or more different pictures; add some.")
        never_held = (shuffles < 0).all(axis=0)
        teachers = np.array([~is_second, is_second]) | never_held
        return cls(targets, groups, shuffles[:, None] == used[:, None], teachers)


class Workbench:
    """The tuning pictures, and what earlier trials have left for later ones."""

    def __init__(self, sources: Sequence[Source], design: Design, n_jobs: int | None) -> None:
        self._design, self._n_jobs = design, n_jobs
        self._shelves = Shelves(sources, design.targets, n_jobs)
        self._jobs_each = -(-worker_count(n_jobs) // 2)
        self._halves = [
            Half(mask, n == 1, self._jobs_each) for n, mask in enumerate(design.teachers)
        ]

    def run(self, trials: list[Settings], home: Settings) -> list[Trial]:
        """Validate trials that share descriptors. Those of `home` are kept for the longest.

        Errors are NaN where a half gives fewer descriptors than the trial has words.
        """
        with shown_by(None), timed():
            shelf = self._shelves.of(planned(trials[0]), by_descriptors(home))
            return [trial for batch in self._batches(trials) for trial in self._run(shelf, batch)]

    def _batches(self, trials: list[Settings]) -> Iterator[list[Settings]]:
        """As many trials at a time as memory allows, with those that share votes side by side."""
        count, batch, sizes = len(self._design.targets), list[Settings](), dict[Hashable, int]()
        for settings in (trial for group in grouped(trials, by_votes) for trial in group):
            channels = planned(settings).channels
            own = {channel_key(c): count * (4 * c.length + 8 * count) for c in channels}
            if batch and own.keys() - sizes and sum((sizes | own).values()) > _BATCH_BYTES:
                yield batch
                batch, sizes = [], {}
            batch.append(settings)
            sizes |= own
        yield batch

    def _run(self, shelf: Shelf, batch: list[Settings]) -> list[Trial]:
        sizes = self._design.held.sum(axis=2)
        try:
            halves = parallel_map(partial(self._judge, shelf, batch), self._halves, self._n_jobs)
            both = list(zip(batch, *halves, strict=True))
        except TooFewDescriptorsError:
            if len(groups := grouped(batch, by_votes)) > 1:
                return [trial for group in groups for trial in self._run(shelf, group)]
            return [Trial(settings, np.full(sizes.shape, np.nan)) for settings in batch]
        return [
            Trial(settings, (wrong + more) / sizes, round(1000 * (seconds + again) / 2, 2))
            for settings, (wrong, seconds), (more, again) in both
        ]

    def _judge(
        self, shelf: Shelf, batch: list[Settings], half: Half
    ) -> list[tuple[np.ndarray, float]]:
        """Each trial's mistakes (repeats, folds) outside this half, and a picture's CPU seconds."""
        encoded = half.encoded(shelf, [(planned(s), Kernel.of(s).base) for s in batch])
        learned: dict[Hashable, np.ndarray] = {}

        def judge(place: int) -> tuple[np.ndarray, float]:
            grams, seconds = encoded[place]
            wrong, solving = self._mistakes(batch[place], grams, ~half.teachers, learned)
            training = solving + sum(gram.seconds for gram in grams)
            return wrong, seconds + training / len(half.teachers)

        return list(parallel_map(judge, range(len(batch)), self._jobs_each))

    def _mistakes(
        self,
        settings: Settings,
        grams: list[Gram],
        scored: np.ndarray,
        learned: dict[Hashable, np.ndarray],
    ) -> tuple[np.ndarray, float]:
        """Among the `scored` pictures of each fold; and the CPU seconds of one fold's SVMs."""
        design, channels, kernel = self._design, planned(settings).channels, Kernel.of(settings)
        matrices, targets = np.array([gram.matrix for gram in grams]), design.targets
        start = np.array([channel.weight for channel in channels])
        gram = kernel.from_base(np.tensordot(start, matrices, 1))
        ones, no_rows = np.ones(len(targets)), np.empty((len(targets), 0))
        wrong, seconds = np.zeros(design.held.shape[:2]), []
        for fold in map(tuple, np.argwhere((design.held & scored).any(axis=2))):
            held, began = design.held[fold], thread_time()
            if settings.recipe != "flat":
                key, train = (fold, *start, *map(channel_key, channels)), np.flatnonzero(~held)
                if key not in learned:
                    seen = matrices[:, train[:, None], train]
                    learned[key] = learn_weights(seen, targets[train], design.groups[train], start)
                gram = kernel.from_base(np.tensordot(learned[key], matrices, 1))
                began = thread_time()
            scores = fair_scores(
                Problem(no_rows, gram, targets, ones, settings), held, design.groups
            )
            wrong[fold] = (scores.argmax(axis=1) != targets[held])[scored[held]].sum()
            seconds.append(thread_time() - began)
        return wrong, float(np.median(seconds or [0]))
