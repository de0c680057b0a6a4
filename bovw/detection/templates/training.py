"""Training a HOG detector (Dalal and Triggs 2005): the mean template, an SVM, then mining."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from bovw.data.annotations import Scene
from bovw.data.copies import Prints
from bovw.data.decode import read_image
from bovw.detection.base import BaseDetector
from bovw.detection.boxes import Detections, suppress
from bovw.detection.job import Job
from bovw.detection.mirroring import Twins, find_twins
from bovw.detection.scoring import evaluate
from bovw.detection.templates.detector import Detector
from bovw.detection.templates.examples import collect_positives, hard_negatives
from bovw.detection.templates.rescoring import MAX_EXAMPLES, Rescorer, appearance
from bovw.detection.templates.scanning import Template
from bovw.detection.templates.settings import DetectorSettings
from bovw.detection.windows.layout import Layout
from bovw.detection.windows.negatives import (
    Hardest,
    Negative,
    NegativeCache,
    random_caches,
    share_out,
)
from bovw.detection.windows.positives import shuffled, training_boxes
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map, single_threaded_libraries
from bovw.support.progress import shown_by, stage


def train_detector(
    scenes: Sequence[Scene],
    name: str,
    settings: DetectorSettings | None = None,
    n_jobs: int | None = -1,
    twins: Twins | None = None,
) -> Detector:
    """Learn to find the objects of `scenes`, as `SceneSet.of_classes` gives them.

    `twins` stands in for `find_twins(scenes)`.
    """
    settings, twins = _decided((settings or DetectorSettings()).checked(), scenes, twins, n_jobs)
    detector = _trained(scenes, name, settings, n_jobs)
    history = detector.history | ({"twins": twins} if twins else {})
    prints = Prints.of([scene.path for scene in scenes], n_jobs)
    return replace(detector, history=history, prints=prints)


def _decided(
    settings: DetectorSettings, scenes: Sequence[Scene], twins: Twins | None, n_jobs: int | None
) -> tuple[DetectorSettings, Twins]:
    """The settings with a choice in the place of `auto`, and the twins that forbid mirroring."""
    if settings.mirror != "auto":
        return settings, []
    twins = find_twins(scenes, n_jobs) if twins is None else twins
    return replace(settings, mirror="none" if twins else "augment"), twins


def _trained(
    scenes: Sequence[Scene], name: str, settings: DetectorSettings, n_jobs: int | None
) -> Detector:
    import sklearn.svm  # noqa: F401  loaded before its thread pools are limited

    with single_threaded_libraries():
        return _Trainer(scenes, name, settings, n_jobs).run()


def tune_c(
    scenes: Sequence[Scene],
    name: str,
    settings: DetectorSettings,
    n_jobs: int | None = -1,
    twins: Twins | None = None,
) -> dict[float, float]:
    """The scanner's AP on every third training scene, for a few values of C near the given one."""
    ordered = sorted(scenes, key=lambda scene: scene.difficult.all())  # both parts get objects
    held = ordered[1::3]
    rest = ordered[::3] + ordered[2::3]
    if all(scene.is_crop or scene.difficult.all() for scene in held):
        raise InputError("Tuning C needs several whole scenes with the object; drop --tune.")
    settings, _ = _decided(settings.checked(), scenes, twins, n_jobs)
    results = {}
    with stage("Tuning C", 4) as advance, shown_by(None):
        for C in (float(f"{settings.C * factor:.3g}") for factor in (0.1, 1 / 3, 1, 10 / 3)):
            detector = _trained(rest, name, replace(settings, C=C, rescore=False), n_jobs)
            results[C] = evaluate(detector, held, n_jobs=n_jobs).ap
            advance(1)
    return results


class TemplateJob(Job):
    """With the option `tune`, it chooses C first."""

    def train(self, scenes: list[Scene], names: list[str], twins: Twins | None) -> BaseDetector:
        settings = self.settings
        facts = {}
        if self.options["tune"]:
            by_c = tune_c(scenes, names[0], settings, self.n_jobs, twins)
            facts["validation_ap"] = by_c
            settings = replace(settings, C=max(by_c, key=by_c.__getitem__))
            for C, ap in by_c.items():
                mark = "  <- best" if C == settings.C else ""
                self.say(f"C = {C:<7g} validation AP {ap:.3f}{mark}")
        detector = train_detector(scenes, names[0], settings, self.n_jobs, twins)
        detector.save(self.result)
        return replace(detector, history=facts | detector.history)


class _Trainer:
    def __init__(
        self, scenes: Sequence[Scene], name: str, settings: DetectorSettings, n_jobs: int | None
    ) -> None:
        self.name, self.settings, self.n_jobs = name, settings, n_jobs
        self.scenes = shuffled(scenes, settings.seed)
        self.backgrounds = [scene for scene in self.scenes if not scene.is_crop]
        boxes = training_boxes(self.scenes, name)
        self.n_objects = len(boxes)
        # A crop has no true surroundings to learn from.
        context = int(len(self.backgrounds) == len(scenes))
        self.layout = Layout.choose(
            boxes, context, settings.interval, settings.cell, settings.components
        )
        self.rescores = settings.rescore and settings.stage == "mined"

    def run(self) -> Detector:
        settings = self.settings
        positives, means, objects = collect_positives(
            self.scenes, self.layout, settings, self.rescores, self.n_jobs
        )
        caches = random_caches(
            self.layout, self.backgrounds, settings.cache, settings.seed, self.n_jobs
        )
        fit = self._mean_template if settings.stage == "mean" else self._svm
        detector = Detector(
            self.name,
            [fit(*pair) for pair in zip(positives, caches, strict=True)],
            self.layout.pyramid,
            mirror_pairs=settings.mirror == "pair",
            mean_positives=means,
            history={"scenes": len(self.scenes), "objects": self.n_objects, **settings.values()},
        ).searching(settings.min_size, settings.max_size)
        if settings.stage != "mined":
            return detector
        for number in range(1, settings.rounds + 1):
            count = ceil(len(self.backgrounds) / 2 ** (settings.rounds - number))
            false_alarms = self._mine(detector, caches, count, number)
            templates = [self._svm(*pair) for pair in zip(positives, caches, strict=True)]
            detector = replace(detector, templates=templates)
        if not self.rescores or not false_alarms:
            return detector
        with stage("Training the rescorer"):
            shape = self.layout.typical_shape, self.layout.context
            rescorer = Rescorer.train(*shape, objects, false_alarms, self.n_jobs)
        return replace(detector, rescorer=rescorer)

    def _mine(
        self, detector: Detector, caches: list[NegativeCache], count: int, number: int
    ) -> list[np.ndarray]:
        """Add the first `count` scenes' hard negatives. In the last round, return false alarms."""
        collect = self.rescores and number == self.settings.rounds
        most = int(np.clip(self.settings.cache // count, 20, 300))
        wanted = max(ceil(MAX_EXAMPLES / count), 5)
        shape = self.layout.typical_shape, self.layout.context

        def mine(scene: Scene) -> tuple[list[Negative], list[Negative]]:
            image = read_image(scene.path, colour=True)
            found = hard_negatives(detector, scene, image, -1.5 if collect else -1, most)
            alarms = []
            if collect and found:
                boxes = np.array([negative.box for negative in found])
                scores = np.array([negative.score for negative in found])
                for n in suppress(Detections(boxes, scores), 0.5, most=wanted):
                    alarms.append(found[n]._replace(features=appearance(image, boxes[n], *shape)))
            return [negative for negative in found if negative.score > -1], alarms

        hardest = Hardest(MAX_EXAMPLES)
        name = f"Mining, round {number} of {self.settings.rounds}"
        for found, alarms in parallel_map(mine, self.backgrounds[:count], self.n_jobs, name):
            share_out(found, caches)
            hardest.add(alarms)
        return [alarm.features for alarm in hardest.found]

    def _mean_template(self, positives: np.ndarray, cache: NegativeCache) -> Template:
        """The mean object less the mean background, scaled so that those score 1 and -1."""
        inside, outside = positives.mean(axis=0), np.mean(cache.features(), axis=0)
        weights = 2 * (inside - outside) / (np.sum((inside - outside) ** 2) or 1)
        return Template(weights, 1 - float(np.vdot(weights, inside)), self.layout.context)

    def _svm(self, positives: np.ndarray, cache: NegativeCache) -> Template:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVC

        rows = np.array([*positives, *cache.features()], float)
        labels = np.arange(len(rows)) < len(positives)
        svm = LinearSVC(
            C=self.settings.C,
            loss="hinge",
            class_weight={True: self.settings.J, False: 1},
            intercept_scaling=5,  # so that the bias is hardly regularised
            tol=0.03,
            random_state=self.settings.seed,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            svm.fit(rows.reshape(len(rows), -1), labels)
        weights = svm.coef_.reshape(positives.shape[1:]).astype(np.float32)
        template = Template(weights, float(svm.intercept_[0]), self.layout.context)
        cache.rescore(weights, template.bias)
        cache.protect_margin()
        return template
