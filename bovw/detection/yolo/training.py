"""Training a network, with validation on held-out scenes and a checkpoint at each."""

import os
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from math import ceil, cos, isfinite, pi
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from bovw.data.annotations import Scene, label_order
from bovw.data.copies import Fingerprints
from bovw.data.decode import read_size
from bovw.detection.base import FORMAT, BaseDetector
from bovw.detection.checkpoint import FORMAT as CHECKPOINT_FORMAT
from bovw.detection.checkpoint import Checkpoint, scenes_digest, stored_held
from bovw.detection.job import Job
from bovw.detection.mirroring import Twins, find_twins, stored_twins
from bovw.detection.scoring import chosen_thresholds
from bovw.detection.validation import MOST_SCENES, Split, hold_out
from bovw.detection.yolo.batches import Batch, Batches
from bovw.detection.yolo.choices import choose_anchors, choose_side
from bovw.detection.yolo.detector import YoloDetector
from bovw.detection.yolo.grid import BOXES
from bovw.detection.yolo.loss import Rules, errors
from bovw.detection.yolo.network_file import stored, stored_network, weights_of
from bovw.detection.yolo.networks import Design, Pretrained
from bovw.detection.yolo.resnet import REPOSITORIES, pretrained
from bovw.detection.yolo.settings import YOLO, YoloSettings
from bovw.support.archive import Archive, as_number
from bovw.support.devices import borrowed_pytorch, chosen_device, mixed_precision
from bovw.support.errors import InputError
from bovw.support.parallel import worker_count
from bovw.support.progress import stage

#: Without `iterations`, this many passes over the scenes, and at least this many iterations.
_PASSES, _FEWEST = 15, 400
#: The pretrained layers learn this much more slowly than the head.
_BACKBONE_RATE = 0.25


def train_yolo(
    scenes: Sequence[Scene],
    settings: YoloSettings | None = None,
    n_jobs: int | None = -1,
    checkpoint: str | os.PathLike[str] | None = None,
    on_validation: Callable[[YoloDetector], object] | None = None,
    twins: Twins | None = None,
    validation: Sequence[Scene] = (),
) -> YoloDetector:
    """Learn to find every class in `scenes`, as `SceneSet.of_classes` gives them.

    Returns the network with the best mAP on the `validation` scenes, or else on held-out ones.
    `on_validation` is given the best so far. The latest is saved to `checkpoint`, and the same call
    goes on from there. `twins` stands in for `find_twins(scenes, as_one_class=False)`.
    """
    settings = (settings or YoloSettings()).checked()
    on_any_device = replace(settings, device="auto")  # a run may move from one to another
    names = _classes_of(scenes)
    validation = [
        replace(s, objects=[o for o in s.objects if o.label in names]) for s in validation
    ]
    facts = {"method": YOLO.name, "validation_scenes": scenes_digest(validation)}
    saved = Checkpoint(checkpoint, scenes, on_any_device, **facts)
    fingerprints = Fingerprints.of([scene.path for scene in scenes], n_jobs)
    split = Split.choose(scenes, validation, fingerprints, settings.validation, settings.seed)
    if is_resumed := saved.is_resumable():
        with saved.reading() as archive:
            held = stored_held(archive, len(scenes))
        if held is None:  # an older run, which held scenes out one by one
            held = hold_out(scenes, np.arange(len(scenes)), settings.validation, settings.seed)
        if held != split.held:
            split = Split.of(scenes, held)
    with borrowed_pytorch(n_jobs):
        trainer = _Trainer(split, split.seen(fingerprints, n_jobs), settings, n_jobs)
        if is_resumed:
            with stage("Resuming from the checkpoint"), saved.reading() as archive:
                trainer.restore(archive)
        else:
            if settings.mirror == "auto" and settings.augment:
                if twins is None:
                    twins = find_twins(scenes, n_jobs, as_one_class=False)
                trainer.twins = twins
            trainer.begin(trainer.untrained())
        return trainer.run(saved, on_validation)


def _classes_of(scenes: Sequence[Scene]) -> list[str]:
    return sorted({item.label for scene in scenes for item in scene.objects if not item.difficult})


class NetworkJob(Job):
    """An earlier model under the name of the result stays whole until this one is finished."""

    learns_every_class = True
    spared = "scenes that show them were not"

    def train(
        self, scenes: list[Scene], validation: list[Scene], name: str | None, twins: Twins | None
    ) -> BaseDetector:
        detector = train_yolo(
            scenes, self.settings, self.n_jobs, self.checkpoint, self._keep, twins, validation
        )
        detector.save(self.result)
        self._best_so_far.unlink(missing_ok=True)
        return detector

    def inputs(self) -> list[Path]:
        backbone = Path(self.settings.backbone).expanduser()
        named = self.settings.backbone in (*REPOSITORIES, "scratch")
        return [] if named else [backbone, backbone / "model.safetensors"]

    def outputs(self) -> dict[Path, str | None]:
        return {
            self.result: FORMAT,
            self.checkpoint: CHECKPOINT_FORMAT,
            self._best_so_far: FORMAT,
            self.curve_file: None,
        }

    def remarks(self, history: dict[str, Any]) -> list[str]:
        best = history["best_iteration"]
        return [f"The best network came at iteration {best}. The curve is in {self.curve_file}"]

    def looks_for_twins(self) -> bool:
        return super().looks_for_twins() and self.settings.augment

    @property
    def _best_so_far(self) -> Path:
        return Path(f"{self.result}.best")

    def _keep(self, best: YoloDetector) -> None:
        iteration, loss, score = best.curve[-1]
        self.note(f"Iteration {iteration:.0f}: loss {loss:.2f}, validation mAP {score:.3f}")
        best.save(self._best_so_far)
        self.draw(best.curve, self.curve_file)


class _Trainer:
    def __init__(
        self, split: Split, fingerprints: Fingerprints, settings: YoloSettings, n_jobs: int | None
    ) -> None:
        self.split, self.fingerprints, self.n_jobs = split, fingerprints, n_jobs
        self.scenes = scenes = split.training
        self.device = chosen_device(settings.device)
        self.names = _classes_of(scenes)
        if not self.names:
            raise InputError("The training scenes hold no object (difficult ones do not count).")
        if any(scene.is_crop for scene in scenes):
            raise InputError("A network learns from whole scenes; for crops use --method hog.")
        passes = ceil(_PASSES * len(self.scenes) / settings.batch)
        iterations = settings.iterations or max(passes, _FEWEST)
        every = settings.validate_every or min(ceil(iterations / 8), 1000)
        #: The objects, as shares of their pictures' longer sides.
        self.boxes = np.concatenate(
            [s.boxes[~s.difficult] / max(read_size(s.path)) for s in self.scenes if s.objects]
        )
        size = settings.size or choose_side(self.boxes)
        self.settings = replace(settings, size=size, iterations=iterations, validate_every=every)
        self.curve: list[list[float]] = []
        self.twins: Twins = []

    def run(
        self, checkpoint: Checkpoint, on_validation: Callable[[YoloDetector], object] | None
    ) -> YoloDetector:
        total, every = self.settings.iterations, self.settings.validate_every
        done = int(self.curve[-1][0]) if self.curve else 0
        workers = 1 if self.device.type == "cpu" else max(min(worker_count(self.n_jobs) - 1, 12), 1)
        source = Batches(self.scenes, self.names, self.settings, self.twins)
        batches = source.prepared(range(done, total), workers)
        for first in range(done, total, every):
            numbers = range(first, min(first + every, total))
            self.validate(numbers.stop, self.learn(numbers, batches))
            if on_validation:
                on_validation(self.result())
            self.save(checkpoint, finished=numbers.stop == total)
        return self.result()

    def untrained(self) -> YoloDetector:
        settings = self.settings
        design = Design(len(self.names))
        weights = None
        if settings.backbone != "scratch":
            with stage("Loading the backbone"):
                shape, weights = pretrained(settings.backbone)
            anchors = choose_anchors(self.boxes, BOXES, settings.seed) if settings.anchors else None
            reach = 0.5 if settings.neighbours else 0
            design = Design(len(self.names), settings.size, shape, settings.stride, anchors, reach)
        torch.default_generator.manual_seed(settings.seed)  # torch.manual_seed would seed GPUs too
        network = design.build()
        if weights:
            network.get_submodule("backbone").load_state_dict(weights)
        history = {
            "scenes": len(self.scenes),
            "objects": sum(int((~scene.difficult).sum()) for scene in self.scenes),
            "held_out": len(self.split.validation),
            "label_order": label_order(self.scenes),
        }
        # A backbone's path would tell whoever gets the model about this computer's folders.
        backbone = os.path.basename(settings.backbone.rstrip("/\\"))
        facts = history | settings.values() | {"backbone": backbone}
        if self.twins:
            facts["twins"] = self.twins
        elif settings.mirror == "auto":
            facts["mirror"] = "augment"
        return YoloDetector(self.names, design, network, history=facts)

    def begin(self, detector: YoloDetector) -> None:
        self.latest = replace(
            detector, device=self.settings.device, curve=self.curve, fingerprints=self.fingerprints
        )
        network = detector.network
        rate = self.settings.learning_rate
        network.to(self.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        self.optimiser: torch.optim.Optimizer
        if isinstance(network, Pretrained):
            # The early layers find edges and textures in any picture, and cost half of the time.
            network.backbone.requires_grad_(False).eval()
            learning = nn.ModuleList(network.backbone.stages()[self.settings.frozen :])
            head = [p for p in network.parameters() if p.requires_grad]
            learning.requires_grad_().train()
            groups: list[dict[str, Any]] = [
                {"params": head},
                {"params": learning.parameters(), "lr": rate * _BACKBONE_RATE},
            ]
            self.optimiser = torch.optim.AdamW(groups, rate, weight_decay=0.05, fused=True)
        else:
            self.optimiser = torch.optim.SGD(network.parameters(), rate, momentum=0.9, fused=True)
        self.rates = [group["lr"] for group in self.optimiser.param_groups]
        self.scaler = torch.amp.GradScaler(init_scale=64, enabled=self.device.type == "cuda")

    def learn(self, numbers: range, batches: Iterator[Batch]) -> float:
        """Take these steps. Returns their mean loss a picture."""
        settings = self.settings
        total = 0.0
        switches = settings.neighbours, settings.graded, settings.cross_entropy
        rules = Rules(self.latest.design.anchors, *switches)
        title = f"Iterations {numbers.start + 1}-{numbers.stop} of {settings.iterations}"
        with stage(title, len(numbers)) as advance:
            for number, (squares, truths) in zip(numbers, batches, strict=False):
                for group, rate in zip(self.optimiser.param_groups, self.rates, strict=True):
                    group["lr"] = rate * self._pace(number)
                with mixed_precision(self.device):
                    grid = self.latest.network(torch.from_numpy(squares).to(self.device))
                loss = errors(grid, truths, rules).loss(settings.loss_weights())
                total += loss.item()
                if not isfinite(total):
                    raise InputError("The loss is no longer a number; lower --learning-rate.")
                self.optimiser.zero_grad()
                self.scaler.scale(loss).backward()
                self.scaler.step(self.optimiser)
                self.scaler.update()
                advance(1)
        return total / len(numbers) / settings.batch

    def _pace(self, number: int) -> float:
        """The reference's rate is constant. Otherwise it rises quickly and falls as a cosine."""
        if not self.latest.design.backbone:
            return 1
        share = (number + 0.5) / self.settings.iterations
        return min(share / 0.04, 1) * (1 + cos(pi * share)) / 2

    def validate(self, done: int, loss: float) -> None:
        # A new detector, which prepares the weights as they are now.
        detector = replace(self.latest, thresholds=())
        scenes = self.split.validation or self.scenes[:MOST_SCENES]
        thresholds, facts = chosen_thresholds(detector, scenes, self.n_jobs)
        self.latest = replace(self.latest, thresholds=thresholds)
        if all(facts["validation_map"] >= earlier for *_, earlier in self.curve):
            self.best, self.best_thresholds = deepcopy(detector.network), thresholds
        self.curve.append([done, loss, facts["validation_map"]])

    def result(self) -> YoloDetector:
        iteration, _, score = max(reversed(self.curve), key=lambda point: point[2])
        facts = {"best_iteration": int(iteration), "validation_map": round(score, 4)}
        history = self.latest.history | facts
        best = replace(self.latest, network=self.best, thresholds=self.best_thresholds)
        return replace(best, history=history, curve=list(self.curve))

    def save(self, checkpoint: Checkpoint, finished: bool) -> None:
        header, arrays = self.latest.packed()
        if not finished:
            arrays |= weights_of(self.best, "best")
            for index, state in self.optimiser.state_dict()["state"].items():
                arrays |= {f"optimiser.{index}.{k}": v.cpu().numpy() for k, v in state.items()}
        header |= {"twins": self.twins, "held": self.split.held}
        checkpoint.save(header | {"best_thresholds": self.best_thresholds}, arrays, finished)

    def restore(self, archive: Archive) -> None:
        latest = YoloDetector.unpacked(archive)
        self.best = stored_network(archive, latest.design, "best")
        thresholds = archive.header.get("best_thresholds", [])
        self.best_thresholds = [as_number(value) for value in thresholds]
        self.curve = latest.curve
        if latest.classes != self.names or len(thresholds) not in (0, len(self.names)):
            raise ValueError("the classes or their thresholds are not this run's")
        if not 0 < self.curve[-1][0] < self.settings.iterations:
            raise ValueError("the last iteration is not within this run")
        self.twins = stored_twins(archive.header)
        self.begin(latest)
        state = self.optimiser.state_dict()
        parameters = [p for group in self.optimiser.param_groups for p in group["params"]]
        for name in archive.arrays:
            if name.startswith("optimiser."):
                _, index, key = name.split(".")
                like = torch.zeros(()) if key == "step" else parameters[int(index)]
                # Fused optimisers need a parameter and its state in the same order in memory.
                value = torch.empty_like(like).copy_(stored(archive, name, like))
                state["state"].setdefault(int(index), {})[key] = value
        self.optimiser.load_state_dict(state)
