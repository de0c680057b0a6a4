"""Learning how much each channel should count, by gradient descent.

A channel is one way to describe pictures, such as SIFT or colour. Its kernel matrix (`gram`) holds
the similarity of every two training pictures. The SVMs see a weighted sum of the C channels'
matrices, and this file chooses the weights in that sum.

Good weights let a picture be classified by SVMs that were trained on all the other pictures. So the
loss is the cross-entropy of these leave-one-out scores. Least-squares SVMs are used because one
matrix inverse gives the leave-one-out scores of all N pictures, for all M classes.

The descent stops after a few steps. Going on to the minimum would fit the noise in a small set.
"""

import numpy as np

from bovw.support.parallel import single_threaded_libraries
from bovw.svm.problem import BIAS, total_variance

_STEPS = 10
_LEARNING_RATE = 1.5
#: The least-squares SVM's regularisation, which is added to the kernel matrix's diagonal.
_RIDGE = 0.1
#: The gradient is divided by the loss plus this, so an easy task leaves the weights nearly alone.
_DAMPING = 2.0
#: A channel with a smaller share is dropped.
_NEGLIGIBLE_SHARE = 0.025
#: A lower variance is raised to this, or dividing by it would magnify a nearly constant channel.
_LEAST_VARIANCE = 0.02

# Where Newton's method starts in `_fit_softmax`, and how far it may go.
_NEWTON_STEPS = 8
_FIRST_INVERSE_TEMPERATURE = 6.0
_LONGEST_NEWTON_STEP = 3
_INVERSE_TEMPERATURE_RANGE = (1, 25)


def learn_weights(grams: np.ndarray, targets: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Weights (C,) that sum to 1, for the kernel matrices (C, N, N) of unweighted channels.

    `targets` (N,) are the pictures' classes, and `start` (C,) are the weights to start from.
    """
    # Scale every channel to a variance of 1, so that they can be compared. The weight of a scaled
    # channel is called its share.
    variances = np.array([max(total_variance(gram), _LEAST_VARIANCE) for gram in grams])
    grams = grams / variances[:, None, None]
    shares = start / start.sum()

    _, targets, class_sizes = np.unique(targets, return_inverse=True, return_counts=True)
    can_be_left_out = class_sizes > 1
    if can_be_left_out.sum() >= 2:
        one_hot = np.eye(len(class_sizes))[targets]
        # Every class counts equally in the loss, except that a class of one picture is ignored.
        class_importance = np.where(can_be_left_out, np.median(class_sizes) / class_sizes, 0)
        importance = class_importance[targets]
        with single_threaded_libraries():
            for _ in range(_STEPS):
                shares = _gradient_step(shares, grams, one_hot, importance)
        shares[shares < _NEGLIGIBLE_SHARE] = 0
    weights = shares / variances  # for the channels as they were before scaling
    return weights / weights.sum()


def _gradient_step(
    shares: np.ndarray, grams: np.ndarray, one_hot: np.ndarray, importance: np.ndarray
) -> np.ndarray:
    """The shares (C,) after one step down the gradient of the leave-one-out loss.

    Let K be the kernel matrix (N, N), and Y the classes (N, M) as `one_hot` rows. Then

        A = (K + BIAS + _RIDGE × I)⁻¹                  `inverse`
        alphas = A Y                                   each picture's coefficient in each SVM
        scores[i] = Y[i] - alphas[i] / A[i, i]         picture i's scores if it is left out

    Adding BIAS to all of K is like appending a constant entry to every picture's vector. The SVMs
    use that entry as their bias, the b in w·x + b, which then needs no equation of its own.
    """
    gram = np.tensordot(shares, grams, 1)  # Σ shares[c] × grams[c]
    inverse = np.linalg.inv(gram + BIAS + _RIDGE * np.eye(len(gram)))
    alphas = inverse @ one_hot
    diagonal = inverse.diagonal()[:, None]
    scores = one_hot - alphas / diagonal
    loss, grad_scores = _cross_entropy(scores, one_hot, importance)

    # The chain rule goes back through those lines. grad_x is the loss's gradient with respect to x.
    grad_alphas = -grad_scores / diagonal
    grad_diagonal = (grad_scores * alphas / diagonal**2).sum(axis=1)
    # A small change dK changes A by -A dK A. That reaches the loss along two paths.
    through_alphas = -(inverse @ grad_alphas @ alphas.T)
    through_diagonal = -((inverse * grad_diagonal) @ inverse)  # -A diag(grad_diagonal) A
    grad_gram = through_alphas + through_diagonal
    grad_shares = np.tensordot(grams, grad_gram, 2)  # for each c, the sum of grams[c] × grad_gram

    # A share grows if its gradient is below the mean, and shrinks if it is above. Multiplying by an
    # exponential keeps the shares positive; this is known as exponentiated gradient descent.
    mean_gradient = grad_shares @ shares
    step = (grad_shares - mean_gradient) / (loss + _DAMPING)
    shares = shares * np.exp(-_LEARNING_RATE * step.clip(-1, 1))
    return shares / shares.sum()


def _cross_entropy(
    scores: np.ndarray, one_hot: np.ndarray, importance: np.ndarray
) -> tuple[float, np.ndarray]:
    """The loss of the scores (N, M), and its gradient (N, M) with respect to them.

    The loss is -Σ importance[i] × log(the probability of picture i's own class).
    """
    probabilities, inverse_temperature = _fit_softmax(scores, one_hot, importance)
    own_probabilities = (probabilities * one_hot).sum(axis=1)
    loss = -importance @ np.log(own_probabilities + 1e-300)  # never the log of 0
    return loss, inverse_temperature * importance[:, None] * (probabilities - one_hot)


def _fit_softmax(
    scores: np.ndarray, one_hot: np.ndarray, importance: np.ndarray
) -> tuple[np.ndarray, float]:
    """The probabilities (N, M) softmax(t × scores), and the t that gives the lowest loss.

    The higher the inverse temperature t, the more confident the probabilities. Newton's method
    finds t, from the loss's first and second derivatives with respect to it.
    """
    scores = scores - scores.max(axis=1, keepdims=True)  # so that exp cannot overflow
    own_scores = (one_hot * scores).sum(axis=1)
    inverse_temperature = _FIRST_INVERSE_TEMPERATURE
    for _ in range(_NEWTON_STEPS):
        odds = np.exp(inverse_temperature * scores)
        probabilities = odds / odds.sum(axis=1, keepdims=True)
        mean = (probabilities * scores).sum(axis=1)
        mean_square = (probabilities * scores**2).sum(axis=1)
        slope = importance @ (mean - own_scores)
        curvature = importance @ (mean_square - mean**2)
        step = np.clip(slope / (curvature + 1e-9), -_LONGEST_NEWTON_STEP, _LONGEST_NEWTON_STEP)
        inverse_temperature = np.clip(inverse_temperature - step, *_INVERSE_TEMPERATURE_RANGE)
    return probabilities, inverse_temperature
