"""Splitting a Fisher vector into what a picture shares with its mirror image, and the rest.

Let v be a picture's Fisher vector (see coders.py), and m that of its mirror image. Their sum and
difference are called halves, since each holds half of what v does. The even half, v + m, is the
same for both pictures. The odd half, v - m, only changes its sign. With a weight for each half, a
model can learn how much it matters whether an object faces left or right.

The mirror image is never encoded. The words come in mirror pairs: of K words, word k + K/2 is the
mirror image of word k. A patch that votes for one of them would, in the mirror image, vote for the
other, from the opposite cell. So m is v in another order, with some signs changed. For the same
reason the later K/2 words of v ± m repeat the earlier ones, and are left out.

A block is an array (cells, K, numbers per word); see channel.py.
"""

from math import isqrt

import numpy as np

from bovw.encoding.codebook import Codebook


def half_of(block: np.ndarray, codebook: Codebook, *, half: str, rings: bool) -> np.ndarray:
    """The "even" or the "odd" half (cells, K/2, numbers per word) of a block."""
    own, mirrored = _own_and_mirrored(block, codebook, rings)
    return own + mirrored if half == "even" else own - mirrored


def terms_by_word(
    terms: np.ndarray, block: np.ndarray, codebook: Codebook, *, rings: bool
) -> np.ndarray:
    """What each word in each cell (cells, K) adds to a score, through one half of a block.

    `terms` has what each entry of that half adds to the score. An entry comes from both words of a
    mirror pair, so the two words share its term in proportion to the size of their parts.
    """
    own, mirrored = np.abs(_own_and_mirrored(block, codebook, rings))
    term_per_unit = terms.reshape(own.shape) / (own + mirrored + 1e-30)
    earlier_words = (term_per_unit * own).sum(axis=2)
    later_words = (term_per_unit * mirrored).sum(axis=2)
    return np.hstack([earlier_words, later_words[_opposite_cells(len(block), rings)]])


def _own_and_mirrored(
    block: np.ndarray, codebook: Codebook, rings: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The earlier K/2 words of a picture's block, and those of its mirror image's block."""
    assert codebook.signs is not None
    earlier_words, later_words = np.split(block, 2, axis=1)
    # A word has numbers for its mean, whose signs may change, and then for its deviation.
    signs = np.concatenate([codebook.signs, abs(codebook.signs)])
    return earlier_words, later_words[_opposite_cells(len(block), rings)] * signs


def _opposite_cells(n_cells: int, rings: bool) -> np.ndarray:
    """The number of the cell that a mirror moves each cell to. A ring stays where it is."""
    cells = np.arange(n_cells)
    if rings:
        return cells
    side = isqrt(n_cells)
    return cells.reshape(side, side)[:, ::-1].ravel()
