"""A part model's scores, against an exhaustive search."""

import itertools

import numpy as np
import pytest

from bovw.detection import PartDetector
from bovw.detection.parts.examples import feature_vectors
from bovw.detection.parts.mixture import Component, Part, with_mirrors
from tests.detection.helpers import direct_response, random_component
from tests.helpers import texture


def exhaustive(component, search, z, y, x, leeway):
    """The score of one root, written straight from the definition."""
    interval, padding = search.pyramid.interval, search.pyramid.padding
    rows, columns, _ = component.root.shape
    total = component.bias + np.vdot(
        search.features(z)[y : y + rows, x : x + columns], component.root
    )
    for part in component.parts:
        (a, b, c, d, e, f), options = part.deformation, [-np.inf]
        for p in range(max(z - interval - leeway, 0), z - interval + leeway + 1):
            response, half = (
                direct_response(search.features(p), part.weights),
                np.divide(part.weights.shape[1::-1], 2),
            )
            centre = np.array([x, y]) - padding + (part.anchor + half) / 2
            anchor = 2 ** ((z - p) / interval) * centre + padding - half
            cell = (anchor + 0.5).astype(int) if leeway else np.rint(anchor)
            if (cell >= 0).all() and (cell < response.shape[::-1]).all():
                ys, xs = np.indices(response.shape)

                def moved(to, ys=ys, xs=xs, response=response, a=a, b=b, c=c, d=d):
                    dx, dy = to[0] - xs, to[1] - ys
                    return response + a * dx**2 + b * dx + c * dy**2 + d * dy

                dz = z - interval - p
                options.append(moved(anchor).flat[moved(cell).argmax()] + e * dz**2 + f * dz)
        total += max(options)
    return total


@pytest.mark.parametrize("in_scale", [0, 0.01], ids=["2D", "3D"])
def test_scores_equal_an_exhaustive_search_and_the_training_vectors(in_scale):
    rng = np.random.default_rng(1)
    pairs = [
        random_component(rng, in_scale=in_scale),
        random_component(rng, (5, 2), [(4, 4)], in_scale),
    ]
    components = with_mirrors([*pairs, random_component(rng, (2, 2), [])])
    search = PartDetector("x", components, 2, 2).search(np.dstack([texture(0, 90, 100)] * 3))
    assert search.root_levels == range(1 if in_scale else 2, 4)
    checked = 0
    for z, index in itertools.product(search.root_levels, range(6)):
        scores, (rows, columns) = (
            search.scores(z, -np.inf)[index],
            search.filters.roots.fitting(search.features(z))[index],
        )
        for y, x in [(0, 0), (rows - 1, columns - 1), *rng.integers(0, (rows, columns), (2, 2))]:
            expected = exhaustive(components[index], search, z, y, x, int(bool(in_scale)))
            assert scores[y, x] == pytest.approx(expected, abs=2e-4)
            if np.isfinite(expected):
                (vector,), pair = (
                    feature_vectors(search, z, np.array([[index, y, x]])),
                    components[index // 2 * 2],
                )
                assert pair.vector() @ vector + pair.bias == pytest.approx(expected, abs=2e-4)
                checked += 1
    assert checked > 25


def test_a_threshold_loses_no_3d_score_above_it():
    components = [random_component(np.random.default_rng(2), in_scale=0.01)]
    search = PartDetector("x", components).search(np.dstack([texture(1, 120, 150)] * 3))
    exact = search.scores(5, -np.inf)
    threshold = np.quantile(exact[np.isfinite(exact)], 0.9)
    pruned = search.scores(5, threshold)
    np.testing.assert_array_equal(pruned[pruned > threshold], exact[exact > threshold])


@pytest.mark.parametrize("seed", range(4))
def test_the_3d_bound_holds_for_parts_that_lean_over_the_edge(seed):
    rng = np.random.default_rng(seed)
    component = random_component(rng, in_scale=0.01)
    leaning = np.array([-0.05, -0.3, -0.05, -0.3, -0.01, 0.01])
    parts = [Part(part.weights, part.anchor, leaning) for part in component.parts]
    detector = PartDetector("x", [Component(component.root, parts, 0)], padding=3)
    search = detector.search(np.dstack([texture(seed, 120, 150)] * 3))
    for z in search.root_levels:
        exact, bound = search.scores(z, -np.inf), search.scores(z, np.inf)
        assert (bound >= exact - 1e-5).all()
