"""Grouping the indexed pictures that are copies of each other.

If A is a copy of B, and B of C, all three are in one connected component, even if A and C differ.
A component is then split into groups, in which every picture is a copy of the group's largest.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from bovw.encoding.vocabulary import Vocabulary
from bovw.search.contents import Contents, Entry
from bovw.search.duplicates.candidates import find_copy
from bovw.search.duplicates.comparison import Comparer
from bovw.search.duplicates.left_out import REASONS, find_left_out
from bovw.search.originals import original_of
from bovw.search.retrieval import Retriever
from bovw.support.parallel import parallel_map
from bovw.support.text import counted, listed


class DuplicatePair(NamedTuple):
    """A copy, and the largest picture of its group, with which it was compared."""

    largest: str
    copy: str
    #: From 0.5, for the largest difference that copying explains, to 1 for the same pixels.
    score: float
    mirrored: bool


@dataclass(frozen=True)
class Duplicates:
    """The groups of copies in an index, and the pictures that were not compared."""

    #: The pairs of each group. The group with most pictures comes first.
    pairs_by_group: list[list[DuplicatePair]]
    #: The pictures that were not compared, each with its reason.
    left_out: dict[str, str]

    @property
    def pairs(self) -> list[DuplicatePair]:
        """The pairs of all groups, in one list."""
        return [pair for pairs in self.pairs_by_group for pair in pairs]

    @property
    def groups(self) -> list[list[str]]:
        """The sorted paths of each group."""
        return [_sorted_paths(pairs) for pairs in self.pairs_by_group]

    @property
    def warnings(self) -> list[str]:
        """The warnings about pictures that were left out, one for each reason."""
        lines = []
        for reason, explanation in REASONS.items():
            names = [name for name in self.left_out if self.left_out[name] == reason]
            if names:
                pictures = counted(len(names), "picture")
                lines.append(f"{pictures} left out as {explanation}: {listed(names)}")
        return lines


def find_duplicates(contents: Contents, n_jobs: int | None) -> Duplicates:
    """Group the pictures so that each agrees with its group's largest, wherever they overlap."""
    left_out = find_left_out(contents.entries, n_jobs)
    names = [name for name in contents.entries if name not in left_out]
    names.sort(key=lambda name: _largest_first(name, contents.entries[name]))
    entries = {name: contents.entries[name] for name in names}

    comparer = Comparer()
    groups: list[list[DuplicatePair]] = []
    for component in _connected_components(entries, contents.vocabulary, comparer, n_jobs):
        groups += _split_into_groups(component, entries, comparer, n_jobs)
    groups.sort(key=lambda pairs: (-len(pairs), _sorted_paths(pairs)))
    return Duplicates(groups, left_out)


def _largest_first(name: str, entry: Entry) -> tuple[int, bool, int, str]:
    """A sort key that puts the likeliest original first.

    That has the most pixels. Ties go to a file that is not a JPEG, and then to the larger file.
    """
    width, height = entry.keypoints.size
    original = original_of(entry)
    if isinstance(original, str):
        is_jpeg = original.lower().endswith((".jpg", ".jpeg"))
        n_bytes = os.path.getsize(original)
    else:
        is_jpeg = True
        n_bytes = len(original.data)
    return -width * height, is_jpeg, -n_bytes, name


def _connected_components(
    entries: dict[str, Entry], vocabulary: Vocabulary, comparer: Comparer, n_jobs: int | None
) -> list[list[str]]:
    """The components of two or more pictures. Each keeps the order of `entries`: largest first."""
    rank = {name: number for number, name in enumerate(entries)}
    components = DisjointSet(entries)  # union-find: `components[name]` identifies name's component

    # Pictures with the same bytes are copies, even if they are too plain to have keypoints.
    first_with_digest: dict[int, str] = {}
    for name, entry in entries.items():
        first = first_with_digest.setdefault(entry.digest, name)
        components.merge(name, first)

    # A component is represented by its largest picture. A search finds only one copy, so the
    # components that grew search again, until none grows.
    representatives = list(first_with_digest.values())
    queries = representatives
    while queries:
        retriever = Retriever(vocabulary)
        retriever.add({name: entries[name] for name in representatives})
        search = partial(find_copy, entries=entries, retriever=retriever, comparer=comparer)
        copies = list(parallel_map(search, queries, n_jobs, "Comparing pictures"))
        merged = []
        for name, copy in zip(queries, copies, strict=True):
            if copy is not None:
                components.merge(name, copy)
                merged.append(name)
        grown = {components[name] for name in merged}
        representatives = [min(names, key=rank.__getitem__) for names in components.subsets()]
        queries = [name for name in representatives if components[name] in grown]
    return [sorted(names, key=rank.__getitem__) for names in components.subsets() if len(names) > 1]


def _split_into_groups(
    component: list[str], entries: dict[str, Entry], comparer: Comparer, n_jobs: int | None
) -> Iterator[list[DuplicatePair]]:
    """Yield the largest picture with its copies, then do the same with the rest.

    A component may hold several groups: two invoices both agree with a crop of their letterhead.
    """
    # Grey pictures go last. A grey version passes as a copy of both a red and a blue shirt, so at
    # the head of a group it would join those two.
    remaining = sorted(component, key=lambda name: comparer.is_grey(entries[name]))
    while len(remaining) > 1:
        largest, *others = remaining
        compare = partial(comparer.similarity, entries[largest])
        similarities = parallel_map(compare, [entries[name] for name in others], n_jobs)
        pairs = []
        remaining = []
        for name, similarity in zip(others, similarities, strict=True):
            if similarity.is_copy:
                score = round(similarity.score, 3)
                pairs.append(DuplicatePair(largest, name, score, similarity.mirrored))
            else:
                remaining.append(name)
        if pairs:
            yield pairs


def _sorted_paths(pairs: list[DuplicatePair]) -> list[str]:
    copies = [pair.copy for pair in pairs]
    return sorted([pairs[0].largest, *copies])
