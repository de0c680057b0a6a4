"""Tracing the entries of a channel's vector back to the patches that they came from.

This shows where in a picture a class's score came from. A term is what one entry of the vector adds
to the score: for a linear SVM, the entry times its weight. The entry belongs to a visual word in a
cell of the picture, so its term is shared out among the patches that voted for that word there.

channel.py explains channels and their blocks. A word's mass is the total weight of its votes.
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

#: The mass given to a word that has no votes in a cell, to avoid dividing by 0.
_NO_MASS = 1e-20


class Evidence(NamedTuple):
    """What n patches add to a score, through their votes in one vocabulary."""

    patches: Descriptors
    #: The vocabulary's words (K, d).
    words: np.ndarray
    #: Each patch votes for t words.
    votes: Votes
    #: What each vote (t, n) adds to the score.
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

    `encoding`, `rings` and `half` are as in `Channel`. Returns an `Evidence` for each vocabulary.
    """
    by_vocabulary = [
        Evidence(patches, coder.words, own_votes, np.zeros(own_votes.words.shape))
        for coder, own_votes in zip(codebook.coders, votes, strict=True)
    ]
    # There is a block for each grid of side × side cells and, within that, for each vocabulary.
    sources = product(encoding.cells, by_vocabulary)
    start = 0
    for block, (side, evidence) in zip(blocks, sources, strict=True):
        length = block.size if half == "whole" else block.size // 2
        block_terms = terms[start : start + length]
        start += length
        if half == "whole":
            by_word = block_terms.reshape(block.shape).sum(axis=2)
        else:
            by_word = mirror.terms_by_word(block_terms, block, codebook, rings=rings)

        # A patch is shared between c nearby cells, and each of its votes has a rate (t, n, c)
        # in each of them: the word's term in that cell, divided by the word's mass there.
        cells, shares = shares_of(patches.positions, side, rings)
        mass = _sums(evidence, side, rings, moments=0)[..., 0]
        rate_by_word = by_word / np.maximum(mass, _NO_MASS)  # (cells, K)
        rates = rate_by_word[cells, evidence.votes.words[..., None]]
        if encoding.encoder == "vlad":
            sums = _sums(evidence, side, rings, moments=1)
            rates += _beyond_average(evidence, cells, sums, block, block_terms)
        evidence.amounts[:] += evidence.votes.weights * (rates * shares).sum(axis=2)
    return by_vocabulary


def _sums(evidence: Evidence, side: int, rings: bool, moments: int) -> np.ndarray:
    """Each word's mass in each cell, followed by the sum of its points if `moments` is 1."""
    positions = evidence.patches.positions
    n_words = len(evidence.words)
    return pool(evidence.votes, positions, side, n_words, moments, use_max=False, rings=rings)


def _beyond_average(
    evidence: Evidence, cells: np.ndarray, sums: np.ndarray, block: np.ndarray, terms: np.ndarray
) -> np.ndarray:
    """How much more (n, c) each patch adds to a VLAD block than its word's average patch does.

    VLAD has few words, so many unlike patches share each word. Without this correction they would
    all get the same credit. `cells` (n, c) are the cells near each patch, and `sums`
    (cells, K, 1 + d) has each word's mass and the weighted sum of its points.
    """
    mass = np.maximum(sums[..., :1], _NO_MASS)
    totals = sums[..., 1:]
    # A term divided by its entry is the score's slope: how much the score grows with that entry.
    terms = terms.reshape(block.shape)
    slopes = np.divide(terms, block, out=np.zeros(block.shape), where=block != 0)
    # Normalising the block rescaled each word's entries, so rescale their slopes to match.
    length_before = np.linalg.norm(totals - mass * evidence.words, axis=2, keepdims=True)
    length_after = np.linalg.norm(block, axis=2, keepdims=True)
    slopes *= length_after / np.maximum(length_before, 1e-6)

    nearest_words = evidence.votes.words[0][:, None]
    averages = (totals / mass)[cells, nearest_words]
    offsets = evidence.votes.points[:, None] - averages
    return np.einsum("ncd,ncd->nc", slopes[cells, nearest_words], offsets)
