"""What a network's training carries from step to step, and how a checkpoint stores it.

A checkpoint is the file from which an interrupted training resumes. `networks.py` explains the
backbone, the head and the reference network.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import nn

from bovw.detection.yolo.detector import YoloDetector
from bovw.detection.yolo.network_file import stored_network, stored_tensor, weights_of
from bovw.detection.yolo.networks import ResNetYolo
from bovw.detection.yolo.settings import YoloSettings
from bovw.support.archive import Archive, as_number
from bovw.support.devices import chosen_device

#: The pretrained layers learn at this share of the head's rate.
_BACKBONE_RATE = 0.25


@dataclass
class NetworkTrainingState:
    """A network in training, its optimiser, and the best that it has been."""

    #: Its `curve` has every validation so far.
    latest: YoloDetector
    best_network: nn.Module
    best_thresholds: list[float]
    device: torch.device
    optimiser: torch.optim.Optimizer
    #: The highest learning rate of each of the optimiser's groups of parameters.
    rates: list[float]
    #: Keeps small gradients from vanishing in half precision.
    scaler: torch.amp.GradScaler

    @property
    def steps_done(self) -> int:
        """The number of steps that had been taken at the last validation."""
        if not self.latest.curve:
            return 0
        iteration, _, _ = self.latest.curve[-1]
        return int(iteration)

    def best(self) -> YoloDetector:
        """Make a detector of the network with the best validation mAP; of equals, the later."""
        # A point of the curve is an iteration, a loss and a validation mAP.
        iteration, _, score = max(reversed(self.latest.curve), key=lambda point: point[2])
        facts = {"best_iteration": int(iteration), "validation_map": round(score, 4)}
        return replace(
            self.latest,
            network=self.best_network,
            thresholds=self.best_thresholds,
            history=self.latest.history | facts,
        )

    def packed(self, finished: bool) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The header and the arrays of a checkpoint. A finished run keeps only its last network."""
        header, arrays = self.latest.packed()
        if not finished:
            arrays |= weights_of(self.best_network, "best")
            for index, entries in self.optimiser.state_dict()["state"].items():
                for key, value in entries.items():
                    arrays[f"optimiser.{index}.{key}"] = value.cpu().numpy()
        return header | {"best_thresholds": self.best_thresholds}, arrays


def first_state(detector: YoloDetector, settings: YoloSettings) -> NetworkTrainingState:
    """Move a detector's network to its device, and give it a new optimiser."""
    device = chosen_device(settings.device)
    detector.network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = _optimiser(detector.network, settings)
    return NetworkTrainingState(
        latest=replace(detector, device=settings.device),
        best_network=detector.network,
        best_thresholds=[],
        device=device,
        optimiser=optimiser,
        rates=[group["lr"] for group in optimiser.param_groups],
        scaler=torch.amp.GradScaler(init_scale=64, enabled=device.type == "cuda"),
    )


def _optimiser(network: nn.Module, settings: YoloSettings) -> torch.optim.Optimizer:
    """Make SGD for the reference network, or AdamW for one with a pretrained backbone.

    The backbone's first layer and its first `settings.frozen` stages keep their weights.
    """
    rate = settings.learning_rate
    if not isinstance(network, ResNetYolo):
        return torch.optim.SGD(network.parameters(), rate, momentum=0.9, fused=True)
    # The early layers' edges and textures suit any picture, and those layers take half of the
    # time. So the whole backbone is frozen, and then its later stages are unfrozen.
    network.backbone.requires_grad_(False).eval()
    head = [parameter for parameter in network.parameters() if parameter.requires_grad]
    unfrozen = nn.ModuleList(network.backbone.stages()[settings.frozen :])
    unfrozen.requires_grad_().train()
    groups: list[dict[str, Any]] = [
        {"params": head},
        {"params": unfrozen.parameters(), "lr": rate * _BACKBONE_RATE},
    ]
    return torch.optim.AdamW(groups, rate, weight_decay=0.05, fused=True)


def stored_state(
    archive: Archive, classes: list[str], settings: YoloSettings
) -> NetworkTrainingState:
    """Read the state that was `packed` into the checkpoint of a run that learns these classes."""
    latest = YoloDetector.unpacked(archive)
    thresholds = [as_number(value) for value in archive.header.get("best_thresholds", [])]
    if latest.classes != classes or len(thresholds) not in (0, len(classes)):
        raise ValueError("the classes or their thresholds are not this run's")
    state = first_state(latest, settings)
    if not 0 < state.steps_done < settings.iterations:
        raise ValueError("the last iteration is not within this run")
    state.best_network = stored_network(archive, latest.architecture, "best")
    state.best_thresholds = thresholds
    _restore_optimiser(state.optimiser, archive)
    return state


def _restore_optimiser(optimiser: torch.optim.Optimizer, archive: Archive) -> None:
    contents = optimiser.state_dict()
    parameters = [p for group in optimiser.param_groups for p in group["params"]]
    for name in archive.arrays:
        if name.startswith("optimiser."):
            _, index, key = name.split(".")
            like = torch.zeros(()) if key == "step" else parameters[int(index)]
            # Fused optimisers need a parameter and its state in the same order in memory.
            value = torch.empty_like(like).copy_(stored_tensor(archive, name, like))
            contents["state"].setdefault(int(index), {})[key] = value
    optimiser.load_state_dict(contents)
