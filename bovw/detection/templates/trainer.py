"""Learning templates (Dalal and Triggs 2005): the mean template, an SVM, then mining."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from bovw.data.annotations import Scene
from bovw.data.decode import read_image
from bovw.detection.boxes import Detections, suppress
from bovw.detection.templates.detector import Detector
from bovw.detection.templates.examples import Sighting, Sightings, hard_negatives, positives_of
from bovw.detection.templates.plan import Plan
from bovw.detection.templates.rescoring import MAX_EXAMPLES, Rescorer, appearance
from bovw.detection.templates.scanning import Template
from bovw.detection.templates.settings import DetectorSettings
from bovw.detection.windows.latent_svm import Examples, solve
from bovw.detection.windows.negatives import Hardest, Negative, random_caches, share_out
from bovw.detection.windows.positives import shuffled
from bovw.support.parallel import parallel_map
from bovw.support.progress import stage


class Trainer:
    """Learns from `scenes` with `begin`, and from the `later` ones with `extend`."""

    def __init__(
        self,
        scenes: Sequence[Scene],
        later: Sequence[Scene],
        classes: list[str],
        settings: DetectorSettings,
        n_jobs: int | None,
    ) -> None:
        self.settings, self.n_jobs = settings, n_jobs
        self.plan = Plan.choose(scenes, later, classes, settings)
        self.rescores = settings.rescore and settings.stage == "mined"
        self.sightings = Sightings(scenes, self.plan, settings, self.rescores)
        self.found: list[Sighting] = []
        self.false_alarms = Hardest(MAX_EXAMPLES)
        self.scenes, self.later = shuffled(scenes, settings.seed), later

    def begin(self) -> Detector:
        """Every mining round scans twice the scenes of the one before."""
        settings, scenes = self.settings, self.scenes
        backgrounds = _whole(scenes)
        self.found += self.sightings.of(scenes, self.n_jobs)
        self.caches = random_caches(
            self.plan.layout, backgrounds, settings.cache, settings.seed, self.n_jobs
        )
        self._fit()
        if settings.stage == "mined":
            for number in range(1, settings.rounds + 1):
                count = ceil(len(backgrounds) / 2 ** (settings.rounds - number))
                title = f"Mining, round {number} of {settings.rounds}"
                self._mine(backgrounds[:count], title, is_last=number == settings.rounds)
                self._fit()
        return self._with_rescorer()

    def extend(self) -> Detector:
        """One more round, on the scenes that it has not seen."""
        scenes = self.later
        self.found += self.sightings.of(scenes, self.n_jobs)
        if self.settings.stage == "mined":
            self._mine(_whole(scenes), "Mining the held-out scenes", is_last=True)
        self._fit()
        return self._with_rescorer()

    def _mine(self, scenes: list[Scene], title: str, is_last: bool) -> None:
        """Add these scenes' hard negatives. The last round finds the rescorer's too."""
        collect = self.rescores and is_last
        count = len(_whole(self.scenes)) if is_last else len(scenes)
        most = int(np.clip(self.settings.cache // count, 20, 300))
        wanted = max(ceil(MAX_EXAMPLES / count), 5)
        shape = self.plan.layout.typical_shape, self.plan.layout.context

        def mine(scene: Scene) -> tuple[list[Negative], list[Negative]]:
            image = read_image(scene.path, colour=True)
            found = hard_negatives(self.detector, scene, image, -1.5 if collect else -1, most)
            alarms = []
            if collect and found:
                boxes = np.array([negative.box for negative in found])
                scores = np.array([negative.score for negative in found])
                for n in suppress(Detections(boxes, scores), 0.5, most=wanted):
                    alarms.append(found[n]._replace(features=appearance(image, boxes[n], *shape)))
            return [negative for negative in found if negative.score > -1], alarms

        for found, alarms in parallel_map(mine, scenes, self.n_jobs, title):
            share_out(found, self.caches)
            self.false_alarms.add(alarms)

    def _fit(self) -> None:
        """Fit a template for each class in each of its shapes."""
        plan, settings = self.plan, self.settings
        fitted = []
        with stage("Fitting templates", len(self.caches)) as advance:
            for component in range(len(self.caches)):
                fitted += self._fit_shape(component)
                advance(1)
        self.detector = Detector(
            plan.classes,
            [template for template, _ in fitted],
            plan.layout.pyramid,
            mirror_pairs=settings.mirror == "pair",
            mean_positives=[mean for _, mean in fitted],
            overlap=plan.overlap,
        ).searching(settings.min_size, settings.max_size)

    def _fit_shape(self, component: int) -> list[tuple[Template, np.ndarray]]:
        """Its templates, with their mean pictures. Other classes' objects are negatives too."""
        settings, cache = self.settings, self.caches[component]
        own = [each for each in self.found if each.example.component == component]
        classes = {
            label: positives_of([s.example for s in own if s.label == label], settings.mirror)
            for label in sorted({each.label for each in own})
        }

        def fit(label: int) -> tuple[Template, np.ndarray]:
            positives, mean = classes[label]
            rivals = [features for other, (features, _) in classes.items() if other != label]
            negatives = np.concatenate([cache.rows, *rivals]) if rivals else cache.rows
            if settings.stage == "mean":
                weights, bias = _mean_template(positives, negatives)
            else:
                rows = [part.reshape(len(part), -1) for part in (positives, negatives)]
                examples = Examples(rows[0], rows[1], n_parts=0)
                rng = np.random.default_rng(settings.seed)
                ((weights, bias),) = solve([examples], settings.C, settings.J, rng, 0.05)
            weights = weights.reshape(positives.shape[1:])
            return Template(weights, bias, self.plan.layout.context, int(label)), mean

        fitted = list(parallel_map(fit, list(classes), self.n_jobs))
        weights = np.array([template.weights for template, _ in fitted])
        cache.rescore(weights, np.array([template.bias for template, _ in fitted]))
        cache.protect_margin()
        return fitted

    def _with_rescorer(self) -> Detector:
        alarms = [alarm.features for alarm in self.false_alarms.found]
        if not self.rescores or not alarms:
            return self.detector
        objects = [view for each in self.found for view in each.views]
        with stage("Training the rescorer"):
            shape = self.plan.layout.typical_shape, self.plan.layout.context
            rescorer = Rescorer.train(*shape, objects, alarms, self.n_jobs)
        return replace(self.detector, rescorer=rescorer)


def _whole(scenes: Sequence[Scene]) -> list[Scene]:
    return [scene for scene in scenes if not scene.is_crop]


def _mean_template(positives: np.ndarray, negatives: np.ndarray) -> tuple[np.ndarray, float]:
    """The mean object less the mean background, scaled so that those score 1 and -1."""
    inside, outside = positives.mean(axis=0), negatives.mean(axis=0)
    weights = 2 * (inside - outside) / (np.sum((inside - outside) ** 2) or 1)
    return weights, 1 - float(np.vdot(weights, inside))
