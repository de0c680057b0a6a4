"""A part model's scores, against direct sums, exhaustive search and FFLD's own detections."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate

from bovw.detection import PartDetector, load_detector
from bovw.detection.boxes import iou
from bovw.detection.parts.deformation import transformed
from bovw.detection.parts.examples import vectors
from bovw.detection.parts.mixture import Component, Part, with_mirrors
from bovw.detection.windows.winograd import FilterBank
from bovw.support.errors import InputError
from tests.helpers import texture

seeds = st.integers(0, 2**32 - 1)
shapes = st.tuples(st.integers(1, 14), st.integers(1, 14))


def random_component(rng, root=(3, 4), parts=((3, 3), (2, 5)), in_scale=0.0):
    def part(shape):
        a, c, e = -rng.uniform(0.003, 0.1, 3)
        b, d = rng.normal(0, 0.02, 2)
        anchor = tuple(rng.integers(0, 4, 2).tolist())
        return Part(rng.normal(0, 0.05, (*shape, 32)), anchor, np.array([a, b, c, d, e, in_scale]))

    return Component(rng.normal(0, 0.05, (*root, 32)), [part(s) for s in parts], rng.normal())


def direct(features, weights):
    if (np.less(features.shape, weights.shape)).any():
        return np.empty((0, 0))
    return correlate(features.astype(float), weights, "valid", "direct")[..., 0]


@given(st.lists(shapes, min_size=1, max_size=3), st.integers(1, 60), st.integers(1, 70), seeds)
def test_winograd_tiles_equal_the_direct_sum(sizes, rows, columns, seed):
    rng = np.random.default_rng(seed)
    features = rng.uniform(0, 0.4, (rows, columns, 4)).astype(np.float32)
    filters = [rng.normal(0, 0.03, (*size, 4)) for size in sizes]
    for scores, weights in zip(FilterBank(filters).responses(features), filters, strict=True):
        expected = direct(features, weights)
        np.testing.assert_allclose(
            scores[: len(expected), : expected.shape[1]], expected, atol=5e-5
        )
        assert np.isfinite(scores).sum() == expected.size


@given(st.integers(1, 25), st.integers(1, 25), st.floats(-7, 1), st.floats(-0.3, 0.3), seeds)
def test_the_distance_transform_equals_trying_every_position(rows, columns, stiffness, pull, seed):
    response = np.random.default_rng(seed).normal(size=(rows, columns)).astype(np.float32)
    a, b, c, d = -(10**stiffness), pull, -0.05, -pull / 2
    dx, dy = (np.subtract.outer(np.arange(n), np.arange(n)) for n in (columns, rows))
    costs = (c * dy**2 + d * dy)[:, None, :, None] + (a * dx**2 + b * dx)[:, None]
    deformation = np.array([[a, b, c, d, -1, 0]])
    found = transformed(response[None], np.array([[rows, columns]]), deformation, 0.0).best[0]
    np.testing.assert_allclose(found, (response + costs).max(axis=(2, 3)), atol=1e-5)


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
                direct(search.features(p), part.weights),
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
                    vectors(search, z, np.array([[index, y, x]])),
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


@given(
    st.integers(1, 130), st.integers(1, 130), st.integers(0, 6), st.integers(1, 5), st.booleans()
)
def test_any_picture_gives_boxes_inside_it(height, width, padding, interval, is_3d):
    rng = np.random.default_rng(3)
    components = [random_component(rng, in_scale=0.01 * is_3d), random_component(rng, (12, 3), [])]
    image = rng.integers(0, 256, (height, width, 3), np.uint8)
    found = PartDetector("x", components, interval, padding).find(image, -9)
    assert (found.boxes[:, :2] >= 0).all()
    assert (found.boxes[:, :2] < found.boxes[:, 2:]).all()
    assert (found.boxes[:, 2:] <= (width, height)).all()
    assert found.parts.shape == (len(found.scores), 2, 4)


def test_an_enormous_picture_is_refused(monkeypatch):
    monkeypatch.setattr("bovw.detection.windows.pyramid.MAX_PART_PIXELS", 1000)
    with pytest.raises(InputError, match="40 x 30 pixels is over"):
        PartDetector("x", [random_component(np.random.default_rng(0))]).detect(np.zeros((30, 40)))


@pytest.mark.parametrize("model", ["bicycle_2d", "bicycle_3d", "car_2d", "person_2d"])
def test_published_models_give_fflds_detections(model, ffld, voc):
    expected, detector = (
        np.loadtxt(ffld / "expected" / f"{model}.txt"),
        load_detector(ffld / f"{model}.txt"),
    )
    again = []
    for scene in np.unique(expected[expected[:, 1] > -0.5, 0])[:6]:
        own = expected[(expected[:, 0] == scene) & (expected[:, 1] > -0.9)]
        boxes, scores = detector.detect(voc / f"JPEGImages/{scene:06.0f}.jpg", -1.1)
        same_box = iou(own[:, 2:] - [1, 1, 0, 0], boxes) == 1
        again += (same_box & (np.abs(own[:, 1:2] - scores) < 0.01)).any(axis=1).tolist()
    assert np.mean(again) > 0.95  # a near tie between components can go either way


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


@pytest.mark.parametrize("in_scale", [0, 0.01], ids=["2D", "3D"])
def test_tiles_give_the_detections_of_the_whole_picture(in_scale, monkeypatch):
    rng = np.random.default_rng(4)
    detector = PartDetector("x", with_mirrors([random_component(rng, in_scale=in_scale)]), 3, 4)
    image = np.dstack([texture(2, 419, 533)] * 3)
    whole = detector.detect(image, -9)
    monkeypatch.setattr("bovw.detection.parts.scanning._MOST_BYTES", 500_000)
    tiled = detector.detect(image, -9)
    whole, tiled = (found.take(np.lexsort(found.boxes.T)) for found in (whole, tiled))
    assert len(whole.scores) > 100
    np.testing.assert_array_equal(tiled.boxes, whole.boxes)
    np.testing.assert_allclose(tiled.scores, whole.scores, atol=1e-4)
    np.testing.assert_allclose(tiled.parts, whole.parts)
