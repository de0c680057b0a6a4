"""The steps of learning templates (Dalal and Triggs 2005): collect examples, fit, mine, fit again.

A template is a linear filter over a window's HOG features. To mine is to scan scenes with the
templates so far, and keep their false alarms as negative examples, the "hard negatives". Each
window shape, or component, has its own cache of them.

The last round also collects false alarms for the rescorer, a second SVM that judges the best
windows again (`rescoring.py`).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from bovw.data.annotations import Scene
from bovw.data.decode import read_image
from bovw.detection.boxes import Detections, suppress
from bovw.detection.templates.detector import Detector
from bovw.detection.templates.examples import (
    PositiveSample,
    SamplingRates,
    hard_negatives,
    sample_positives,
    sampling_rates,
    stacked_positives,
)
from bovw.detection.templates.plan import Plan
from bovw.detection.templates.rescoring import MAX_EXAMPLES, Rescorer, appearance
from bovw.detection.templates.scanning import Template
from bovw.detection.templates.settings import DetectorSettings
from bovw.detection.windows.latent_svm import ComponentExamples, solve
from bovw.detection.windows.layout import WindowLayout
from bovw.detection.windows.negatives import (
    MARGIN,
    HardestNegatives,
    Negative,
    NegativeCache,
    add_to_caches,
    random_caches,
)
from bovw.detection.windows.positives import shuffled
from bovw.support.parallel import parallel_map
from bovw.support.progress import stage

#: The range of the number of negatives that one scene gives for each window shape.
_NEGATIVES_A_SCENE = (20, 300)
#: The rescorer learns from false alarms down to this score, and at least so many from a scene.
_LOWEST_FALSE_ALARM = -1.5
_FEWEST_ALARMS_A_SCENE = 5
#: Of two false alarms with this IoU or more, the rescorer learns only from the higher-scoring one.
_SAME_ALARM = 0.5
_SVM_TOLERANCE = 0.05


@dataclass
class TemplateExamples:
    """The examples that have been collected for a plan. Mining adds to them."""

    plan: Plan
    rates: SamplingRates
    positives: list[PositiveSample]
    #: The training scenes that have a background, in a random order.
    backgrounds: list[Scene]
    #: The templates' negatives, for each window shape.
    caches: list[NegativeCache]
    #: The rescorer's negatives.
    false_alarms: HardestNegatives


def first_examples(
    scenes: Sequence[Scene], plan: Plan, settings: DetectorSettings, n_jobs: int | None
) -> TemplateExamples:
    """Cut out the objects as positives, and random windows as negatives."""
    scenes = shuffled(scenes, settings.seed)
    rates = sampling_rates(scenes, plan, settings.has_rescorer())
    positives = sample_positives(scenes, plan, rates, settings, n_jobs)
    backgrounds = _whole_scenes(scenes)
    caches = random_caches(plan.layout, backgrounds, settings.cache, settings.seed, n_jobs)
    false_alarms = HardestNegatives(MAX_EXAMPLES)
    return TemplateExamples(plan, rates, positives, backgrounds, caches, false_alarms)


def learn_templates(
    examples: TemplateExamples, settings: DetectorSettings, n_jobs: int | None
) -> Detector:
    """Fit templates, then mine and fit again. Each round scans twice the scenes of the last."""
    detector = _fit(examples, settings, n_jobs)
    if settings.stage == "mined":
        for number in range(1, settings.rounds + 1):
            count = ceil(len(examples.backgrounds) / 2 ** (settings.rounds - number))
            scenes = examples.backgrounds[:count]
            title = f"Mining, round {number} of {settings.rounds}"
            is_last = number == settings.rounds
            _mine(examples, detector, scenes, settings, n_jobs, title=title, is_last=is_last)
            detector = _fit(examples, settings, n_jobs)
    return detector


def learn_held_out(
    examples: TemplateExamples,
    detector: Detector,
    scenes: Sequence[Scene],
    settings: DetectorSettings,
    n_jobs: int | None,
) -> Detector:
    """Add the objects and false alarms of scenes that were held out, and fit once more."""
    examples.positives += sample_positives(scenes, examples.plan, examples.rates, settings, n_jobs)
    if settings.stage == "mined":
        title = "Mining the held-out scenes"
        _mine(
            examples, detector, _whole_scenes(scenes), settings, n_jobs, title=title, is_last=True
        )
    return _fit(examples, settings, n_jobs)


def with_rescorer(detector: Detector, examples: TemplateExamples, n_jobs: int | None) -> Detector:
    """Train a rescorer for the detector, if mining has collected false alarms for one."""
    alarms = [alarm.features for alarm in examples.false_alarms.found]
    if not alarms:
        return detector
    objects = [example for sample in examples.positives for example in sample.for_rescorer]
    with stage("Training the rescorer"):
        rescorer = Rescorer.train(examples.plan.layout, objects, alarms, n_jobs)
    return replace(detector, rescorer=rescorer)


def _whole_scenes(scenes: Sequence[Scene]) -> list[Scene]:
    return [scene for scene in scenes if not scene.is_crop]


def _mine(
    examples: TemplateExamples,
    detector: Detector,
    scenes: list[Scene],
    settings: DetectorSettings,
    n_jobs: int | None,
    *,
    title: str,
    is_last: bool,
) -> None:
    """Add these scenes' hard negatives to the examples. A last round finds the rescorer's too."""
    for_rescorer = is_last and settings.has_rescorer()
    threshold = _LOWEST_FALSE_ALARM if for_rescorer else MARGIN
    # The cache is shared out among the scenes. Held-out scenes are mined as a last round too, and
    # each gets the same allowance as a training scene, however few they are.
    n_scenes = len(examples.backgrounds) if is_last else len(scenes)
    most_negatives = int(np.clip(settings.cache // n_scenes, *_NEGATIVES_A_SCENE))
    most_alarms = max(ceil(MAX_EXAMPLES / n_scenes), _FEWEST_ALARMS_A_SCENE)

    def scan(scene: Scene) -> tuple[list[Negative], list[Negative]]:
        image = read_image(scene.path, colour=True)
        found = hard_negatives(detector, scene, image, threshold, most_negatives)
        alarms = []
        if for_rescorer and found:
            alarms = _described_for_rescorer(found, image, examples.plan.layout, most_alarms)
        return [negative for negative in found if negative.score > MARGIN], alarms

    for negatives, alarms in parallel_map(scan, scenes, n_jobs, title):
        add_to_caches(negatives, examples.caches)
        examples.false_alarms.add(alarms)


def _described_for_rescorer(
    negatives: list[Negative], image: np.ndarray, layout: WindowLayout, most: int
) -> list[Negative]:
    """Keep the `most` best negatives that lie apart, with their `appearance` as their features."""
    boxes = np.array([negative.box for negative in negatives])
    scores = np.array([negative.score for negative in negatives])
    described = []
    for n in suppress(Detections(boxes, scores), _SAME_ALARM, most=most):
        features = appearance(image, boxes[n], layout.typical_shape, layout.context)
        described.append(negatives[n]._replace(features=features))
    return described


def _fit(examples: TemplateExamples, settings: DetectorSettings, n_jobs: int | None) -> Detector:
    """Fit a template for each class in each of its shapes."""
    templates = []
    means = []
    with stage("Fitting templates", len(examples.caches)) as advance:
        for component in range(len(examples.caches)):
            shape_templates, shape_means = _fit_shape(examples, component, settings, n_jobs)
            templates += shape_templates
            means += shape_means
            advance(1)
    detector = Detector(
        examples.plan.classes,
        templates,
        examples.plan.layout.pyramid,
        both_facings=settings.mirror == "pair",
        mean_positives=means,
        overlap=examples.plan.overlap,
    )
    return detector.searching(settings.min_size, settings.max_size)


def _fit_shape(
    examples: TemplateExamples, component: int, settings: DetectorSettings, n_jobs: int | None
) -> tuple[list[Template], list[np.ndarray]]:
    """Fit one shape's templates, and drop its easy negatives. Returns their mean pictures too."""
    cache = examples.caches[component]
    samples = [sample for sample in examples.positives if sample.window.component == component]
    positives = {}
    means = []
    for label in sorted({int(sample.label) for sample in samples}):
        windows = [sample.window for sample in samples if sample.label == label]
        positives[label], mean = stacked_positives(windows, settings.mirror)
        means.append(mean)

    def fit(label: int) -> Template:
        other_classes = [features for other, features in positives.items() if other != label]
        negatives = np.concatenate([cache.rows, *other_classes]) if other_classes else cache.rows
        if settings.stage == "mean":
            weights, bias = _mean_template(positives[label], negatives)
        else:
            weights, bias = _svm_template(positives[label], negatives, settings)
        return Template(weights, bias, examples.plan.layout.context, label)

    templates = list(parallel_map(fit, list(positives), n_jobs))
    weights = np.array([template.weights for template in templates])
    cache.rescore(weights, np.array([template.bias for template in templates]))
    cache.protect_margin()
    return templates, means


def _mean_template(positives: np.ndarray, negatives: np.ndarray) -> tuple[np.ndarray, float]:
    """The mean object less the mean background, scaled and biased so that these score 1 and -1."""
    inside = positives.mean(axis=0)
    outside = negatives.mean(axis=0)
    weights = 2 * (inside - outside) / (np.sum((inside - outside) ** 2) or 1)
    return weights, 1 - float(np.vdot(weights, inside))


def _svm_template(
    positives: np.ndarray, negatives: np.ndarray, settings: DetectorSettings
) -> tuple[np.ndarray, float]:
    """The weights and bias of a linear SVM between two sets of windows (n, rows, columns, 32)."""
    problem = ComponentExamples(
        positives.reshape(len(positives), -1), negatives.reshape(len(negatives), -1), n_parts=0
    )
    rng = np.random.default_rng(settings.seed)
    (solution,) = solve([problem], settings.C, settings.J, rng, _SVM_TOLERANCE)
    return solution.weights.reshape(positives.shape[1:]), solution.bias
