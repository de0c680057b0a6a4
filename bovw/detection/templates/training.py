"""Training a HOG detector: what to learn, the validation, and the choice of C."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bovw.data.annotations import Scene, label_order
from bovw.data.copies import Fingerprints
from bovw.detection.base import BaseDetector
from bovw.detection.job import Job
from bovw.detection.mirroring import Twins, find_twins
from bovw.detection.scoring import chosen_thresholds, evaluate
from bovw.detection.templates.detector import Detector
from bovw.detection.templates.plan import FEWEST_OBJECTS, labelled_for, learnable
from bovw.detection.templates.settings import DetectorSettings
from bovw.detection.templates.trainer import Trainer
from bovw.detection.validation import Split
from bovw.support.errors import InputError
from bovw.support.parallel import single_threaded_libraries
from bovw.support.progress import shown_by, stage
from bovw.support.text import listed

#: The rescorer is the better judge of rigid objects, but not always of varied ones.
_SHARES = 0.7, 0.5


def train_detector(
    scenes: Sequence[Scene],
    name: str | None = None,
    settings: DetectorSettings | None = None,
    n_jobs: int | None = -1,
    twins: Twins | None = None,
    validation: Sequence[Scene] = (),
    tune: bool = False,
) -> Detector:
    """Learn to find the objects of `scenes`, as `SceneSet.of_classes` gives them.

    With a `name` they are all one class; without, each class that has enough objects is learned.
    The `validation` scenes choose the thresholds, and with `tune` C. Without any, scenes are held
    out for that, and learned from afterwards. `twins` stands in for `find_twins(scenes)`.
    """
    settings = (settings or DetectorSettings()).checked()
    classes, too_few = learnable(scenes, name)
    history: dict[str, Any] = {"label_order": label_order(scenes)}
    history |= {"too_few": too_few} if too_few else {}
    if settings.mirror == "auto":
        twins = find_twins(scenes, n_jobs, as_one_class=bool(name)) if twins is None else twins
        settings = replace(settings, mirror="none" if twins else "augment")
        history |= {"twins": twins} if twins else {}
    scenes, validation = (labelled_for(own, classes, name) for own in (scenes, validation))
    fingerprints = Fingerprints.of([scene.path for scene in scenes], n_jobs)
    split = Split.choose(scenes, validation, fingerprints, settings.validation, settings.seed)
    with single_threaded_libraries():
        if tune:
            by_c = history["validation_ap"] = _ap_by_c(split, classes, settings, n_jobs)
            # Of equals, the one nearest to the given C.
            settings = replace(settings, C=max(reversed(by_c), key=by_c.__getitem__))
        trainer = Trainer(
            split.training, split.validation if split.held else [], classes, settings, n_jobs
        )
        detector = trainer.begin()
        share, thresholds, facts = _validated(detector, split.validation, n_jobs)
        detector = _with_share(trainer.extend() if split.held else detector, share)
    objects = sum(int((~scene.difficult).sum()) for scene in scenes)
    history = {"scenes": len(scenes), "objects": objects, **facts, **settings.values(), **history}
    fingerprints = split.seen(fingerprints, n_jobs)
    return replace(detector, history=history, fingerprints=fingerprints, thresholds=thresholds)


def _validated(
    detector: Detector, validation: Sequence[Scene], n_jobs: int | None
) -> tuple[float, list[float], dict[str, Any]]:
    """The rescorer's share with the best AP, and `chosen_thresholds` for it."""
    shares = _SHARES if detector.rescorer else _SHARES[:1]
    tried = [(s, *chosen_thresholds(_with_share(detector, s), validation, n_jobs)) for s in shares]
    return max(tried, key=lambda outcome: outcome[2].get("validation_map", 0))


def _with_share(detector: Detector, share: float) -> Detector:
    return replace(detector, rescorer=detector.rescorer and replace(detector.rescorer, share=share))


def _ap_by_c(
    split: Split, classes: list[str], settings: DetectorSettings, n_jobs: int | None
) -> dict[float, float]:
    """The scanner's AP on the validation scenes, for a few values of C; the given one last."""
    if not split.validation:
        raise InputError("Tuning C needs several scenes or crops to validate on; drop --tune.")
    results = {}
    with stage("Tuning C", 4) as advance, shown_by(None):
        for C in (float(f"{settings.C * factor:.3g}") for factor in (0.1, 10 / 3, 1 / 3, 1)):
            trainer = Trainer(
                split.training, [], classes, replace(settings, C=C, rescore=False), n_jobs
            )
            results[C] = evaluate(trainer.begin(), split.validation, n_jobs=n_jobs).ap
            advance(1)
    return results


class TemplateJob(Job):
    """With the option `tune`, it chooses C first."""

    learns_every_class = True

    def train(
        self, scenes: list[Scene], validation: list[Scene], name: str | None, twins: Twins | None
    ) -> BaseDetector:
        tune = bool(self.options["tune"])
        detector = train_detector(scenes, name, self.settings, self.n_jobs, twins, validation, tune)
        detector.save(self.result)
        for C, ap in sorted(detector.history.get("validation_ap", {}).items()):
            mark = "  <- best" if detector.history["C"] == C else ""
            self.say(f"C = {C:<7g} validation AP {ap:.3f}{mark}")
        return detector

    def remarks(self, history: dict[str, Any]) -> list[str]:
        few = [f"{name} ({count})" for name, count in history.get("too_few", {}).items()]
        line = f"Not learned, with fewer than {FEWEST_OBJECTS} objects: {listed(few, 100)}."
        return [line] if few else []
