"""Training a network: steps of gradient descent, with regular validations and checkpoints.

The network sees each picture fitted into a square (`letterbox.py`). `networks.py` describes the two
networks: one on a pretrained backbone, and the reference, which starts from scratch. A validation
measures the mean average precision (mAP) on scenes that are not trained on.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from math import ceil, cos, isfinite, pi
from typing import Any

import numpy as np
import torch

from bovw.data.annotations import Scene, label_order
from bovw.data.decode import read_size
from bovw.detection.checkpoint import Checkpoint, scenes_digest, with_stored_choices
from bovw.detection.matching import count_objects
from bovw.detection.mirroring import MirrorPairs
from bovw.detection.preparation import PreparedScenes, prepare_scenes
from bovw.detection.thresholds import validate
from bovw.detection.validation import MOST_SCENES, hold_out
from bovw.detection.yolo.batches import Batch, Batches
from bovw.detection.yolo.choices import choose_anchors, choose_side
from bovw.detection.yolo.detector import YoloDetector
from bovw.detection.yolo.grid import BOXES
from bovw.detection.yolo.loss import LossRules, loss_terms
from bovw.detection.yolo.networks import Architecture
from bovw.detection.yolo.resnet import pretrained
from bovw.detection.yolo.settings import YOLO, YoloSettings
from bovw.detection.yolo.state import NetworkTrainingState, first_state, stored_state
from bovw.support.devices import chosen_device, mixed_precision, pytorch_threads
from bovw.support.errors import InputError
from bovw.support.parallel import worker_count
from bovw.support.progress import stage

#: Without `iterations`, a run makes so many passes over the scenes, and at least so many steps.
_PASSES = 15
_FEWEST_STEPS = 400
#: Without `validate_every`, a run validates so many times, and at least after so many steps.
_VALIDATIONS = 8
_MOST_STEPS_BETWEEN = 1000
#: The learning rate rises over this share of a run.
_WARM_UP = 0.04
_MOST_WORKERS = 12


def train_yolo(
    scenes: Sequence[Scene],
    settings: YoloSettings | None = None,
    n_jobs: int | None = -1,
    checkpoint: str | os.PathLike[str] | None = None,
    on_validation: Callable[[YoloDetector], object] | None = None,
    mirror_pairs: MirrorPairs | None = None,
    validation: Sequence[Scene] = (),
) -> YoloDetector:
    """Learn a network that finds every class in `scenes`, as `SceneSet.of_classes` gives them.

    Returns the network with the best mAP on the `validation` scenes, or else on held-out ones.
    After each validation, `on_validation` is called with the best detector so far, and the run is
    saved to the file `checkpoint`. An interrupted call resumes from there when it is repeated.

    `mirror_pairs` are classes that are each other's mirror image, so their scenes are not mirrored.
    By default they are found from the scenes.
    """
    settings = (settings or YoloSettings()).checked()
    chosen_device(settings.device)  # raises an error for a wrong device now, before any work
    classes = _classes_to_learn(scenes)
    validation = [_with_only(classes, scene) for scene in validation]
    on_any_device = replace(settings, device="auto")  # a run may resume on another device
    saved = Checkpoint(checkpoint, _identity(scenes, validation), on_any_device)
    data = prepare_scenes(
        scenes, validation, settings, n_jobs, as_one_class=False, mirror_pairs=mirror_pairs
    )
    is_resumed = saved.is_resumable()
    if is_resumed:
        # An older checkpoint does not list its held-out scenes, so they are chosen again as they
        # were then: with each scene as a group of its own.
        held = hold_out(scenes, np.arange(len(scenes)), settings.validation, settings.seed)
        with saved.reading() as archive:
            data = with_stored_choices(data, archive, default_held=held)
    settings = _decided(settings, data.split.training)

    with pytorch_threads(n_jobs):
        if is_resumed:
            with stage("Resuming from the checkpoint"), saved.reading() as archive:
                state = stored_state(archive, classes, settings)
        else:
            state = first_state(_untrained(data, classes, settings), settings)
        state.latest = replace(state.latest, fingerprints=data.seen_pictures(n_jobs))

        steps = range(state.steps_done, settings.iterations)
        source = Batches(data.split.training, classes, settings, data.mirror_pairs)
        batches = source.prepared(steps, _batch_workers(state.device, n_jobs))
        scored_scenes = data.split.validation or data.split.training[:MOST_SCENES]
        for first in steps[:: settings.validate_every]:
            last = min(first + settings.validate_every, settings.iterations)
            loss = _take_steps(state, range(first, last), batches, settings)
            _record_validation(state, scored_scenes, last, loss, n_jobs)
            if on_validation:
                on_validation(state.best())
            finished = last == settings.iterations
            saved.save(data, *state.packed(finished), finished=finished)
        return state.best()


def _classes_to_learn(scenes: Sequence[Scene]) -> list[str]:
    """List the classes that have objects. Scenes that a network cannot learn from are refused."""
    labels = {item.label for scene in scenes for item in scene.objects if not item.difficult}
    if not labels:
        raise InputError("The training scenes hold no object (difficult ones do not count).")
    if any(scene.is_crop for scene in scenes):
        raise InputError("A network learns from whole scenes; for crops use --method hog.")
    return sorted(labels)


def _with_only(classes: list[str], scene: Scene) -> Scene:
    return replace(scene, objects=[item for item in scene.objects if item.label in classes])


def _identity(scenes: Sequence[Scene], validation: Sequence[Scene]) -> dict[str, str]:
    """What tells this run's checkpoint from another's."""
    return {
        "scenes": scenes_digest(scenes),
        "method": YOLO.name,
        "validation_scenes": scenes_digest(validation),
    }


def _relative_boxes(scenes: Sequence[Scene]) -> np.ndarray:
    """The objects' boxes (n, 4), as shares of their pictures' longer sides."""
    boxes = [s.boxes[~s.difficult] / max(read_size(s.path)) for s in scenes if s.objects]
    return np.concatenate(boxes)


def _decided(settings: YoloSettings, scenes: Sequence[Scene]) -> YoloSettings:
    """Fill in the settings that are left to the training scenes: the square and the schedule."""
    steps = max(ceil(_PASSES * len(scenes) / settings.batch), _FEWEST_STEPS)
    iterations = settings.iterations or steps
    steps_between = min(ceil(iterations / _VALIDATIONS), _MOST_STEPS_BETWEEN)
    return replace(
        settings,
        size=settings.size or choose_side(_relative_boxes(scenes)),
        iterations=iterations,
        validate_every=settings.validate_every or steps_between,
    )


def _untrained(data: PreparedScenes, classes: list[str], settings: YoloSettings) -> YoloDetector:
    """Build the network that training starts from: random, except for a pretrained backbone."""
    architecture = Architecture(len(classes))
    weights = None
    if settings.backbone != "scratch":
        with stage("Loading the backbone"):
            shape, weights = pretrained(settings.backbone)
        anchors = None
        if settings.anchors:
            anchors = choose_anchors(_relative_boxes(data.split.training), BOXES, settings.seed)
        reach = 0.5 if settings.neighbours else 0
        architecture = Architecture(
            len(classes), settings.size, shape, settings.stride, anchors, reach
        )
    torch.default_generator.manual_seed(settings.seed)  # torch.manual_seed would seed GPUs too
    network = architecture.build()
    if weights:
        network.get_submodule("backbone").load_state_dict(weights)
    return YoloDetector(classes, architecture, network, history=_history(data, settings))


def _history(data: PreparedScenes, settings: YoloSettings) -> dict[str, Any]:
    scenes = data.split.training
    history = {
        "scenes": len(scenes),
        "objects": count_objects(scenes),
        "held_out": len(data.split.validation),
        "label_order": label_order(scenes),
        **settings.values(),
        **data.history(),
    }
    # A backbone's path would tell whoever gets the model about this computer's folders.
    history["backbone"] = os.path.basename(settings.backbone.rstrip("/\\"))
    if settings.mirror == "auto" and not data.mirror_pairs:
        history["mirror"] = "augment"
    return history


def _batch_workers(device: torch.device, n_jobs: int | None) -> int:
    """The threads that prepare batches. On a CPU, the network needs the other cores itself."""
    if device.type == "cpu":
        return 1
    return max(min(worker_count(n_jobs) - 1, _MOST_WORKERS), 1)


def _take_steps(
    state: NetworkTrainingState, numbers: range, batches: Iterator[Batch], settings: YoloSettings
) -> float:
    """Take a step of gradient descent for each number. Returns the mean loss a picture."""
    rules = LossRules(
        state.latest.architecture.anchors,
        neighbours=settings.neighbours,
        graded=settings.graded,
        cross_entropy=settings.cross_entropy,
    )
    total = 0.0
    title = f"Iterations {numbers.start + 1}-{numbers.stop} of {settings.iterations}"
    with stage(title, len(numbers)) as advance:
        for number, (squares, truths) in zip(numbers, batches, strict=False):
            for group, rate in zip(state.optimiser.param_groups, state.rates, strict=True):
                group["lr"] = rate * _rate_share(number, settings)
            with mixed_precision(state.device):
                grid = state.latest.network(torch.from_numpy(squares).to(state.device))
            loss = loss_terms(grid, truths, rules).loss(settings.loss_weights())
            total += loss.item()
            if not isfinite(total):
                raise InputError("The loss is no longer a number; lower --learning-rate.")
            state.optimiser.zero_grad()
            state.scaler.scale(loss).backward()
            state.scaler.step(state.optimiser)
            state.scaler.update()
            advance(1)
    return total / len(numbers) / settings.batch


def _rate_share(step: int, settings: YoloSettings) -> float:
    """The share of the highest learning rate that a step has.

    It rises quickly and falls as a cosine. The reference network's rate is constant.
    """
    if settings.backbone == "scratch":
        return 1
    progress = (step + 0.5) / settings.iterations
    return min(progress / _WARM_UP, 1) * (1 + cos(pi * progress)) / 2


def _record_validation(
    state: NetworkTrainingState,
    scenes: Sequence[Scene],
    steps_done: int,
    loss: float,
    n_jobs: int | None,
) -> None:
    """Score the latest network, add a point to its curve, and keep a copy if it is the best."""
    # A detector caches a copy of its network for prediction. `replace` makes one without that copy.
    validated = validate(replace(state.latest, thresholds=()), scenes, n_jobs)
    if all(validated.mean_ap >= earlier for _, _, earlier in state.latest.curve):
        state.best_network = deepcopy(state.latest.network)
        state.best_thresholds = validated.thresholds
    curve = [*state.latest.curve, [steps_done, loss, validated.mean_ap]]
    state.latest = replace(state.latest, thresholds=validated.thresholds, curve=curve)
