"""Training a template detector, from annotated scenes to a model with thresholds.

`plan.py` chooses the classes and window shapes, and `learning.py` learns a linear filter, a
template, for each. The rescorer is a second SVM that judges the best windows again
(`rescoring.py`). Validation then chooses each class's threshold: the lowest score that is shown.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bovw.data.annotations import Scene, label_order
from bovw.detection.matching import count_objects
from bovw.detection.mirroring import MirrorPairs
from bovw.detection.preparation import prepare_scenes
from bovw.detection.scoring import evaluate
from bovw.detection.templates.detector import Detector
from bovw.detection.templates.learning import (
    first_examples,
    learn_held_out,
    learn_templates,
    with_rescorer,
)
from bovw.detection.templates.plan import choose_plan, labelled_for, learnable_classes
from bovw.detection.templates.settings import DetectorSettings
from bovw.detection.thresholds import ValidationResult, validate
from bovw.detection.validation import ValidationSplit
from bovw.support.errors import InputError
from bovw.support.parallel import single_threaded_libraries
from bovw.support.progress import shown_by, stage

#: A score is a weighted mean of the rescorer's and the template's. Validation chooses the
#: rescorer's weight from these, since it is the better judge of rigid objects but not always of
#: varied ones.
_RESCORER_SHARES = (0.7, 0.5)
#: Tuning tries these multiples of the SVM's cost C. The nearest to 1 come last, and win ties.
_C_FACTORS = (0.1, 10 / 3, 1 / 3, 1)


def train_detector(
    scenes: Sequence[Scene],
    name: str | None = None,
    settings: DetectorSettings | None = None,
    n_jobs: int | None = -1,
    mirror_pairs: MirrorPairs | None = None,
    validation: Sequence[Scene] = (),
    tune: bool = False,
) -> Detector:
    """Learn HOG templates that find the objects of `scenes`, as `SceneSet.of_classes` gives them.

    With a `name`, all objects are one class. Otherwise each class with enough objects is learned.

    The `validation` scenes choose the thresholds, and with `tune` also the SVM's cost C. Without
    any, some of `scenes` are held out for that, and learned from afterwards. `mirror_pairs` are
    classes that are each other's mirror image; by default they are found from the scenes.
    """
    settings = (settings or DetectorSettings()).checked()
    classes, too_few = learnable_classes(scenes, name)
    scenes = labelled_for(scenes, classes, name)
    validation = labelled_for(validation, classes, name)
    data = prepare_scenes(
        scenes, validation, settings, n_jobs, as_one_class=bool(name), mirror_pairs=mirror_pairs
    )
    if settings.mirror == "auto":
        settings = replace(settings, mirror="none" if data.mirror_pairs else "augment")
    notes: dict[str, Any] = {"label_order": label_order(scenes), **data.history()}
    if too_few:
        notes["too_few"] = too_few

    with single_threaded_libraries():
        if tune:
            best_c, notes["validation_ap"] = _tune_c(data.split, classes, settings, n_jobs)
            settings = replace(settings, C=best_c)
        plan = choose_plan(data.split.training, data.held_out, classes, settings)
        examples = first_examples(data.split.training, plan, settings, n_jobs)
        detector = learn_templates(examples, settings, n_jobs)
        detector = with_rescorer(detector, examples, n_jobs)
        share, validated = _best_share(detector, data.split.validation, n_jobs)
        if data.held_out:
            detector = learn_held_out(examples, detector, data.held_out, settings, n_jobs)
            detector = with_rescorer(detector, examples, n_jobs)

    counts = {"scenes": len(scenes), "objects": count_objects(scenes)}
    return replace(
        _with_share(detector, share),
        thresholds=validated.thresholds,
        fingerprints=data.seen_pictures(n_jobs),
        history=counts | validated.history() | settings.values() | notes,
    )


def _best_share(
    detector: Detector, validation: Sequence[Scene], n_jobs: int | None
) -> tuple[float, ValidationResult]:
    """Find the rescorer's share that has the best AP. Returns it with its validation."""
    shares = _RESCORER_SHARES if detector.rescorer else _RESCORER_SHARES[:1]
    results = {
        share: validate(_with_share(detector, share), validation, n_jobs) for share in shares
    }
    best = max(shares, key=lambda share: results[share].mean_ap)
    return best, results[best]


def _with_share(detector: Detector, share: float) -> Detector:
    if not detector.rescorer:
        return detector
    return replace(detector, rescorer=replace(detector.rescorer, share=share))


def _tune_c(
    split: ValidationSplit, classes: list[str], settings: DetectorSettings, n_jobs: int | None
) -> tuple[float, dict[float, float]]:
    """Find the C whose templates have the best validation AP. Returns each value's AP too."""
    if not split.validation:
        raise InputError("Tuning C needs several scenes or crops to validate on; drop --tune.")
    plan = choose_plan(split.training, [], classes, settings)
    aps = {}
    with stage("Tuning C", len(_C_FACTORS)) as advance, shown_by(None):
        for factor in _C_FACTORS:
            trial = replace(settings, C=float(f"{settings.C * factor:.3g}"), rescore=False)
            examples = first_examples(split.training, plan, trial, n_jobs)
            detector = learn_templates(examples, trial, n_jobs)
            aps[trial.C] = evaluate(detector, split.validation, n_jobs=n_jobs).ap
            advance(1)
    best = max(reversed(aps), key=lambda C: aps[C])  # of equals, the nearest to the given C
    return best, aps
