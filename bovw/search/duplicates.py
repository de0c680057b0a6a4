"""Grouping the indexed pictures that are copies of each other."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from bovw.encoding.vocabulary import Vocabulary
from bovw.search.agreement import LEAST_SCORE
from bovw.search.candidates import a_copy_of
from bovw.search.comparison import Comparer
from bovw.search.index_file import Contents, Entry
from bovw.search.lookup import Lookup
from bovw.search.originals import REASONS, left_out, pixels_of
from bovw.support.parallel import parallel_map
from bovw.support.text import counted, listed


class Pair(NamedTuple):
    """A picture, and the largest of its group, with which it was compared."""

    largest: str
    copy: str
    score: float
    mirrored: bool


@dataclass(frozen=True)
class Duplicates:
    """What `PictureIndex.find_duplicates` found."""

    #: The pairs of each group. The group with most pictures comes first.
    pairs_by_group: list[list[Pair]]
    #: The pictures that were not compared, each with its reason.
    left_out: dict[str, str]

    @property
    def pairs(self) -> list[Pair]:
        """The pairs of all groups."""
        return [pair for pairs in self.pairs_by_group for pair in pairs]

    @property
    def groups(self) -> list[list[str]]:
        """Each group's paths, sorted."""
        return [_paths(pairs) for pairs in self.pairs_by_group]

    @property
    def warnings(self) -> list[str]:
        """A line for each reason that pictures were left out for."""
        lines = []
        for reason, text in REASONS.items():
            if names := [name for name, own in self.left_out.items() if own == reason]:
                lines.append(
                    f"{counted(len(names), 'picture')} left out as {text}: {listed(names)}"
                )
        return lines


def find_duplicates(contents: Contents, n_jobs: int | None) -> Duplicates:
    """Every picture in a group agrees with the group's largest, wherever the two overlap."""
    reasons = left_out(contents.entries, n_jobs)
    names = [name for name in contents.entries if name not in reasons]
    names.sort(key=lambda name: _largest_first(name, contents.entries[name]))
    entries = {name: contents.entries[name] for name in names}
    comparer = Comparer()
    chains = _chains(entries, contents.vocabulary, comparer, n_jobs)
    groups = [pairs for chain in chains for pairs in _groups(chain, entries, comparer, n_jobs)]
    groups.sort(key=lambda pairs: (-len(pairs), _paths(pairs)))
    return Duplicates(groups, reasons)


def _largest_first(name: str, entry: Entry) -> tuple[int, bool, int, str]:
    """A sort key: most pixels, then no JPEG, then most bytes, which compressing again loses."""
    width, height = entry.keypoints.size
    pixels = pixels_of(entry)
    is_jpeg = not isinstance(pixels, str) or pixels.lower().endswith((".jpg", ".jpeg"))
    length = os.path.getsize(pixels) if isinstance(pixels, str) else len(pixels.data)
    return -width * height, is_jpeg, -length, name


def _chains(
    entries: dict[str, Entry], vocabulary: Vocabulary, comparer: Comparer, n_jobs: int | None
) -> list[list[str]]:
    """The sets of pictures that copies of copies connect, each in the order of `entries`."""
    place = {name: number for number, name in enumerate(entries)}
    chains = DisjointSet(entries)
    first_with: dict[int, str] = {}
    for name, entry in entries.items():  # the same bytes, however plain the picture
        chains.merge(name, first_with.setdefault(entry.digest, name))
    among = asking = list(first_with.values())
    # A picture is joined to one copy at a time, so chains that grew ask again, by their largest.
    while asking:
        lookup = Lookup(vocabulary, {name: entries[name] for name in among})
        look_for = partial(a_copy_of, entries=entries, lookup=lookup, comparer=comparer)
        copies = list(parallel_map(look_for, asking, n_jobs, "Comparing pictures"))
        joined = {name: copy for name, copy in zip(asking, copies, strict=True) if copy is not None}
        for name, copy in joined.items():
            chains.merge(name, copy)
        grown = {chains[name] for name in joined}
        among = [min(chain, key=place.__getitem__) for chain in chains.subsets()]
        asking = [name for name in among if chains[name] in grown]
    return [sorted(chain, key=place.__getitem__) for chain in chains.subsets() if len(chain) > 1]


def _groups(
    chain: list[str], entries: dict[str, Entry], comparer: Comparer, n_jobs: int | None
) -> Iterator[list[Pair]]:
    """Split a chain. Two different invoices may both agree with a crop of their letterhead."""
    # A grey copy agrees with every colouring, and so must not head a group of them.
    waiting = sorted(chain, key=lambda name: comparer.is_grey(entries[name]))
    while len(waiting) > 1:
        largest, *others = waiting
        compare = partial(comparer.similarity, entries[largest])
        similarities = parallel_map(compare, [entries[name] for name in others], n_jobs)
        pairs = []
        waiting = []
        for name, (score, mirrored) in zip(others, similarities, strict=True):
            if score >= LEAST_SCORE:
                pairs.append(Pair(largest, name, round(score, 3), mirrored))
            else:
                waiting.append(name)
        if pairs:
            yield pairs


def _paths(pairs: list[Pair]) -> list[str]:
    return sorted([pairs[0].largest, *(pair.copy for pair in pairs)])
