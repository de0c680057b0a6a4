"""Tracing the entries of a channel's vector back to the patches that they came from.

A term is what one entry of the vector adds to a score. The entry belongs to a word in a cell, so
its term is shared out among the patches that voted for that word there.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from bovw.encoding import mirror
from bovw.encoding.codebook import Codebook
from bovw.encoding.settings import EncoderSettings
from bovw.encoding.spatial import Votes, pool, shares_of
from bovw.features.extractor import Descriptors

#: Stands in for the weight of a word that has no votes in a cell, so that it can be divided by.
_NO_MASS = 1e-20


class Evidence(NamedTuple):
    """What n patches add to a score, through their votes in one vocabulary."""

    patches: Descriptors
    #: The vocabulary's words (K, d).
    words: np.ndarray
    #: Each patch votes for t words.
    votes: Votes
    #: What each vote (t, n) adds.
    amounts: np.ndarray


def share_out(
    terms: np.ndarray,
    blocks: Sequence[np.ndarray],
    patches: Descriptors,
    votes: Sequence[Votes],
    codebook: Codebook,
    *,
    encoding: EncoderSettings,
    rings: bool,
    half: str,
) -> list[Evidence]:
    """Share out a channel's terms among the patches whose votes were pooled into its `blocks`.

    The keywords are the channel's fields. There is one `Evidence` for each vocabulary.
    """
    by_vocabulary = [
        Evidence(patches, coder.words, own_votes, np.zeros(own_votes.words.shape))
        for coder, own_votes in zip(codebook.coders, votes, strict=True)
    ]
    start = 0
    for block, (side, evidence) in zip(blocks, product(encoding.cells, by_vocabulary), strict=True):
        length = block.size if half == "whole" else block.size // 2
        block_terms = terms[start : start + length]
        start += length
        if half == "whole":
            by_word = block_terms.reshape(block.shape).sum(axis=2)
        else:
            by_word = mirror.terms_by_word(block_terms, block, codebook, rings=rings)

        # A patch is shared between c nearby cells, and each of its votes has a rate (t, n, c)
        # in each of them: the word's term there, divided by the weight of all the word's votes.
        cells, shares = shares_of(patches.positions, side, rings)
        mass = _sums(evidence, side, rings, moments=0)[..., 0]
        rates = (by_word / np.maximum(mass, _NO_MASS))[cells, evidence.votes.words[..., None]]
        if encoding.encoder == "vlad":
            sums = _sums(evidence, side, rings, moments=1)
            rates += _beyond_average(evidence, cells, sums, block, block_terms)
        evidence.amounts[:] += evidence.votes.weights * (rates * shares).sum(axis=2)
    return by_vocabulary


def _sums(evidence: Evidence, side: int, rings: bool, moments: int) -> np.ndarray:
    """The total weight of each word's votes in each cell, followed by their `moments`."""
    positions = evidence.patches.positions
    n_words = len(evidence.words)
    return pool(evidence.votes, positions, side, n_words, moments, use_max=False, rings=rings)


def _beyond_average(
    evidence: Evidence, cells: np.ndarray, sums: np.ndarray, block: np.ndarray, terms: np.ndarray
) -> np.ndarray:
    """How much more (n, c) each patch adds to a VLAD block than its word's average patch does.

    With few words, that is nearly all that tells one place from another. `cells` (n, c) are the
    cells near each patch, and `sums` (cells, K, 1 + d) has the votes' weights and weighted points.
    """
    mass = np.maximum(sums[..., :1], _NO_MASS)
    totals = sums[..., 1:]
    # The score's slope by each entry of the block, and then by each entry before normalisation.
    terms = terms.reshape(block.shape)
    slopes = np.divide(terms, block, out=np.zeros(block.shape), where=block != 0)
    length_before = np.linalg.norm(totals - mass * evidence.words, axis=2, keepdims=True)
    length_after = np.linalg.norm(block, axis=2, keepdims=True)
    slopes *= length_after / np.maximum(length_before, 1e-6)

    nearest_words = evidence.votes.words[0][:, None]
    averages = (totals / mass)[cells, nearest_words]
    offsets = evidence.votes.points[:, None] - averages
    return np.einsum("ncd,ncd->nc", slopes[cells, nearest_words], offsets)
