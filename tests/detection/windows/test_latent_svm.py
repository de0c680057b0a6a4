import numpy as np
import pytest
from scipy.optimize import minimize

from bovw.detection.windows.latent_svm import STIFFNESS, ComponentExamples, objective, solve


@pytest.mark.parametrize("seed", range(3))
def test_the_solver_reaches_the_optimum_that_a_general_one_finds(seed):
    rng, C, J = np.random.default_rng(seed), 0.3, 2
    problems = [
        ComponentExamples(
            *(rng.normal(1 + s * gap, 1, (n, 8)).astype("f") for s, n in ((1, 6), (-1, 9))), 1
        )
        for gap in (0.2, 0.9)
    ]
    solutions = solve(problems, C, J, rng, tolerance=0.001)
    labels = np.repeat([1, -1], [6, 9])

    def constraints(x):  # x is both w, both biases, the hinges, and the largest squared norm
        ws, biases, hinges = x[:16].reshape(2, 8), x[16:18], x[18:48].reshape(2, 15)
        scores = [np.vstack(p[:2]) @ w + b for p, w, b in zip(problems, ws, biases, strict=True)]
        margins = labels * scores - 1 + hinges
        stiff = STIFFNESS - ws[:, 2::2]
        return np.r_[margins.ravel(), hinges.ravel(), stiff.ravel(), x[48] - (ws**2).sum(axis=1)]

    costs = np.r_[np.zeros(18), np.tile(np.where(labels > 0, C * J, C), 2), 0.5]
    reference = minimize(costs.dot, np.ones(49), constraints={"type": "ineq", "fun": constraints})
    assert objective(problems, solutions, C, J) == pytest.approx(reference.fun, rel=0.01)
    assert all((weights[2::2] <= np.float32(STIFFNESS)).all() for weights, _ in solutions)
