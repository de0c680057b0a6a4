"""Learning how much each channel counts, from the channels' kernel matrices.

A least-squares SVM's leave-one-out scores have a closed form, and so has their gradient by the
weights. A few steps down their cross-entropy, from the recipe's own weights, find what matters.
Going all the way, or picking channels one by one, would fit the noise in a few pictures.
"""

from collections.abc import Sequence

import numpy as np

from bovw.encoding.channel import Channel
from bovw.support.parallel import single_threaded_libraries
from bovw.support.text import listed
from bovw.svm.problem import BIAS, spread

_STEPS, _RATE = 10, 1.5
_RIDGE = 0.1
#: Steps are relative to the loss plus this, so that an easy task leaves the weights nearly alone.
_CAUTION = 2.0
#: A channel with a smaller share is dropped.
_NEGLIGIBLE = 0.025
#: The share of the weight from which each aspect of the pictures is said to matter.
_MATTERS = {"colour": 0.13, "texture": 0.3, "position": 0.4, "orientation": 0.5}


def learn_weights(
    grams: np.ndarray, targets: np.ndarray, groups: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """Weights (C,) that sum to 1, for the kernel matrices (C, N, N) of unweighted channels."""
    distinct = np.unique(groups, return_index=True)[1]  # a copy would give its twin away
    grams, targets = grams[:, distinct[:, None], distinct], targets[distinct]
    spreads = np.array([max(spread(gram), 0.02) for gram in grams])
    grams, shares = grams / spreads[:, None, None], start / start.sum()
    _, targets, sizes = np.unique(targets, return_inverse=True, return_counts=True)
    if (sizes > 1).sum() > 1:
        # Every class counts equally, except one whose only picture cannot be left out.
        counts = np.where(sizes > 1, np.median(sizes) / sizes, 0)[targets]
        with single_threaded_libraries():
            for _ in range(_STEPS):
                shares = _improved(shares, grams, np.eye(len(sizes))[targets], counts)
        shares[shares < _NEGLIGIBLE] = 0
    return shares / spreads / (shares / spreads).sum()


def _improved(
    shares: np.ndarray, grams: np.ndarray, truth: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """One step of exponentiated gradient descent. `truth` (N, M) is one-hot."""
    inverse = np.linalg.inv(np.tensordot(shares, grams, 1) + BIAS + _RIDGE * np.eye(len(truth)))
    alphas, leverage = inverse @ truth, inverse.diagonal()[:, None]
    loss, slopes = _cross_entropy(truth - alphas / leverage, truth, counts)
    pull = (slopes * alphas / leverage**2).sum(axis=1)
    by_kernel = inverse @ (slopes / leverage) @ alphas.T - (inverse * pull) @ inverse
    gradient = np.tensordot(grams, by_kernel, 2)
    shares = shares * np.exp(
        -_RATE * ((gradient - gradient @ shares) / (loss + _CAUTION)).clip(-1, 1)
    )
    return shares / shares.sum()


def _cross_entropy(
    scores: np.ndarray, truth: np.ndarray, counts: np.ndarray
) -> tuple[float, np.ndarray]:
    """The loss of a softmax whose sharpness is fitted by Newton's method, and its gradient."""
    sharpness, scores = 6.0, scores - scores.max(axis=1, keepdims=True)
    for _ in range(8):
        odds = np.exp(sharpness * scores)
        probabilities = odds / odds.sum(axis=1, keepdims=True)
        mean, square = (probabilities * scores).sum(axis=1), (probabilities * scores**2).sum(axis=1)
        slope, curve = counts @ (mean - (truth * scores).sum(axis=1)), counts @ (square - mean**2)
        sharpness = np.clip(sharpness - np.clip(slope / (curve + 1e-9), -3, 3), 1, 25)
    loss = -counts @ np.log((probabilities * truth).sum(axis=1) + 1e-300)
    return loss, sharpness * counts[:, None] * (probabilities - truth)


def share_of(aspect: str, channels: Sequence[Channel]) -> float:
    """The weight of the channels that see this aspect of a picture."""
    return sum(channel.weight for channel in channels if aspect in channel.sees())


def findings(
    channels: Sequence[Channel], is_grey: bool, is_turned: bool, turning_harms: bool
) -> str:
    """Such as "colour and texture matter; position and orientation do not"."""
    matters = {aspect: share_of(aspect, channels) >= least for aspect, least in _MATTERS.items()}
    matters["orientation"] = turning_harms or (matters["orientation"] and not is_turned)
    matters["texture"] |= not any(matters.values())  # what is left when nothing else does
    names = {aspect: aspect for aspect in matters} | ({"colour": "brightness"} if is_grey else {})
    yes = [names[aspect] for aspect in matters if matters[aspect]]
    no = [names[aspect] for aspect in matters if not matters[aspect]]
    clauses = [f"{listed(yes)} {'matters' if len(yes) == 1 else 'matter'}"]
    if no:
        clauses.append(f"{listed(no)} {'does' if len(no) == 1 else 'do'} not")
    return "; ".join(clauses)
