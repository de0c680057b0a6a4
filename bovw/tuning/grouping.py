"""Grouping trials, so that those which can share work are run together.

A trial cross-validates one choice of settings. Two trials that differ only in the SVM's C, say, use
the same descriptors and the same vocabularies, which then need computing only once.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator

from bovw.classification.channels import build_channels, build_preprocessing
from bovw.classification.settings import Settings
from bovw.encoding.settings import VocabularySettings
from bovw.support.cache import MEGABYTE

#: The memory for the vectors and kernel matrices that one vocabulary gives in one batch.
_BATCH_BYTES = 64 * MEGABYTE


def settings_key(settings: Settings) -> Hashable:
    """A key that is equal for trials with the same settings."""
    return tuple(settings.values().values())


def descriptors_key(settings: Settings) -> Hashable:
    """A key that is equal for trials that describe a picture alike."""
    extractors = frozenset(channel.extractor for channel in build_channels(settings))
    return build_preprocessing(settings), extractors


def vocabulary_key(settings: Settings) -> Hashable:
    """A key that is equal for trials that share their descriptors and vocabularies."""
    return descriptors_key(settings), *VocabularySettings.of(settings).values().values()


def grouped(
    trials: Iterable[Settings], key: Callable[[Settings], Hashable]
) -> list[list[Settings]]:
    """The trials in groups, within which the key is equal."""
    groups = defaultdict(list)
    for settings in trials:
        groups[key(settings)].append(settings)
    return list(groups.values())


def batches(trials: list[Settings], n_pictures: int) -> Iterator[list[Settings]]:
    """As many trials at a time as memory allows. Those that share vocabularies come together."""
    batch: list[Settings] = []
    # The memory is counted by channel, since trials that have a channel in common share its arrays.
    batch_bytes: dict[Hashable, int] = {}
    for group in grouped(trials, vocabulary_key):
        for settings in group:
            trial_bytes = _bytes_by_channel(settings, n_pictures)
            with_trial = batch_bytes | trial_bytes
            adds_a_channel = len(with_trial) > len(batch_bytes)
            if batch and adds_a_channel and sum(with_trial.values()) > _BATCH_BYTES:
                yield batch
                batch = []
                batch_bytes = {}
            batch.append(settings)
            batch_bytes |= trial_bytes
    yield batch


def _bytes_by_channel(settings: Settings, n_pictures: int) -> dict[Hashable, int]:
    """The size of each channel's float32 vectors and float64 kernel matrix together."""
    return {
        channel.vector_key: 4 * n_pictures * channel.length + 8 * n_pictures**2
        for channel in build_channels(settings)
    }
