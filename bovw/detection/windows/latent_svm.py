"""Training the linear SVMs of templates and of part models.

A model has one or more components k, each with its own weights w_k, bias and examples. In a latent
SVM the places of an example's parts are unknown. Here they have been chosen already (see
`parts/rounds.py`), so each example is a fixed vector and the problem is convex:

    minimise  ½ max over components k of |w_k|²  +  C (J Σ positives' hinges + Σ negatives' hinges)

An example's hinge is max(0, 1 - label × score), with a label of 1 or -1. C is the cost of an error,
and an error on a positive costs J times as much.

The largest squared norm is the largest Σ share_k |w_k|² over shares that sum to 1. For fixed shares
the components are ordinary SVMs, solved by dual coordinate descent (Hsieh et al. 2008): each
example has a multiplier, and a sweep improves the multipliers one at a time. Between sweeps the
shares move until the norms are equal.

Functions marked `@kernel` are compiled by Numba. They have nothing to do with an SVM's kernel.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bovw.support.jit import kernel

f32 = np.float32

#: The weights of a part's squared moves stay at or below this, so that moving always costs.
STIFFNESS = -0.005
#: The coefficients of one part's deformation: a square and a linear one for x, y and scale.
DEFORMATION_TERMS = 6
_MOST_ROUNDS = 60
_SWEEPS_A_ROUND = 4


class ComponentExamples(NamedTuple):
    """One component's feature vectors (n, length). Each part's deformation terms come last."""

    positives: np.ndarray
    negatives: np.ndarray
    n_parts: int


class Solution(NamedTuple):
    """One component's weights and bias."""

    weights: np.ndarray
    bias: float


def solve(
    problems: Sequence[ComponentExamples],
    C: float,
    J: float,
    rng: np.random.Generator,
    tolerance: float = 0.02,
) -> list[Solution]:
    """Find each component's weights, so that no example's margin is off by over `tolerance`."""
    duals = [_Dual(examples, C, J, 1 / len(problems)) for examples in problems]
    for _ in range(_MOST_ROUNDS):
        error = max(dual.improve(rng) for dual in duals)
        # A component with a larger norm gets a larger share, which shrinks its weights.
        wanted = np.array([dual.share * np.linalg.norm(dual.weights()) + 1e-9 for dual in duals])
        shares = np.maximum(wanted / wanted.sum(), 1e-3)
        drift = max(abs(share - dual.share) for dual, share in zip(duals, shares, strict=True))
        if error < tolerance and drift < tolerance / 10:
            break
        for dual, share in zip(duals, shares, strict=True):
            dual.share = float(share)
    return [dual.solution() for dual in duals]


def objective(
    problems: Sequence[ComponentExamples], solutions: Sequence[Solution], C: float, J: float
) -> float:
    """The value of the formula that `solve` minimises."""
    hinges = 0
    for examples, (weights, bias) in zip(problems, solutions, strict=True):
        positive = (1 - examples.positives @ weights - bias).clip(0).sum()
        negative = (1 + examples.negatives @ weights + bias).clip(0).sum()
        hinges += J * positive + negative
    largest_norm = max(weights @ weights for weights, _ in solutions)
    return float(largest_norm / 2 + C * hinges)


class _Dual:
    """One component's multipliers. Its weights are Σ multiplier × label × example / share."""

    def __init__(self, examples: ComponentExamples, C: float, J: float, share: float) -> None:
        self.positives = examples.positives
        self.negatives = examples.negatives
        self.share = share
        length = self.positives.shape[1]
        #: Each multiplier's upper bound. The positives come first.
        self.limits = np.repeat([C * J, C], [len(self.positives), len(self.negatives)])
        self.multipliers = np.zeros(len(self.limits))
        #: Σ multiplier × label × example
        self.total = np.zeros(length, f32)
        #: The positions of the parts' dx², dy² and dz² in a feature vector.
        self.quadratic = np.arange(length - DEFORMATION_TERMS * examples.n_parts, length, 2)
        # Examples are centred, since what all HOG windows have in common would slow the descent
        # many times. The bias makes up for the shift, so the solution is the same.
        self.centre = (self.positives.mean(axis=0) + self.negatives.mean(axis=0)) / 2
        self.squares = np.r_[
            _squares(self.positives, self.centre), _squares(self.negatives, self.centre)
        ]
        self.bias = 0.0
        #: How far the bias moves when a multiplier changes by 1, before dividing by the share.
        self.bias_rate = max(float(np.median(self.squares)), 1e-3) / 50

    def improve(self, rng: np.random.Generator) -> float:
        """Sweep all examples, then those near the margin. Returns the first sweep's worst error."""
        margins = np.zeros(len(self.limits))
        errors = []
        chosen = np.arange(len(margins))
        for _ in range(_SWEEPS_A_ROUND):
            state = self.multipliers, self.total, margins
            fixed = self.limits, self.squares, self.centre, self.quadratic
            error, bias = _sweep(
                self.positives,
                self.negatives,
                rng.permutation(chosen),
                fixed,
                state,
                self.share,
                self.bias,
                self.bias_rate / self.share,
            )
            errors.append(max(error, abs(bias - self.bias)))
            self.bias = bias
            is_between_bounds = (self.multipliers > 0) & (self.multipliers < self.limits)
            chosen = np.flatnonzero(is_between_bounds | (np.abs(margins - 1) < 2 * errors[0]))
        return errors[0]

    def weights(self) -> np.ndarray:
        weights = self.total / f32(self.share)
        weights[self.quadratic] = np.minimum(weights[self.quadratic], STIFFNESS)
        return weights

    def solution(self) -> Solution:
        return Solution(self.weights(), self.bias - float(self.weights() @ self.centre))


@kernel
def _squares(rows: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Each row's squared distance from `centre`."""
    squares = np.zeros(len(rows), f32)
    for n in range(len(rows)):
        total = f32(0)
        for j in range(len(centre)):
            total += (rows[n, j] - centre[j]) * (rows[n, j] - centre[j])
        squares[n] = total
    return squares


@kernel
def _sweep(
    positives: np.ndarray,
    negatives: np.ndarray,
    order: np.ndarray,
    fixed: tuple[np.ndarray, ...],
    state: tuple[np.ndarray, ...],
    share: float,
    bias: float,
    bias_rate: float,
) -> tuple[float, float]:
    """Set each multiplier in turn to its best value. Returns the worst error, and the new bias.

    An SVM's bias requires the positives' multipliers to have the same sum as the negatives'. A step
    on one multiplier cannot keep that, so the bias moves with the difference between the sums until
    they agree (an augmented Lagrangian).
    """
    limits, squares, centre, quadratic = fixed
    multipliers, total, margins = state
    n_positives = len(positives)
    worst = 0.0
    bias += bias_rate * (multipliers[:n_positives].sum() - multipliers[n_positives:].sum())
    for n in order:
        if n < n_positives:
            row = positives[n]
            label = 1
        else:
            row = negatives[n - n_positives]
            label = -1
        product = f32(0)
        for j in range(len(row)):
            product += total[j] * (row[j] - centre[j])
        score = product / share + bias
        for j in quadratic:  # score as if these weights were capped at STIFFNESS
            score += min(STIFFNESS - total[j] / share, 0) * (row[j] - centre[j])
        margins[n] = label * score
        step = (1 - margins[n]) / (squares[n] / share + bias_rate)
        step = min(max(step, -multipliers[n]), limits[n] - multipliers[n])
        if step != 0:
            worst = max(worst, abs(1 - margins[n]))
            multipliers[n] = min(max(multipliers[n] + step, 0), limits[n])
            bias += bias_rate * step * label
            gain = f32(step * label)
            for j in range(len(row)):
                total[j] += gain * (row[j] - centre[j])
    return worst, bias
