"""What a part model's training carries from round to round, and how a checkpoint stores it.

`rounds.py` explains a round, and `mixture.py` a component. A checkpoint is the file from which an
interrupted training resumes.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bovw.detection.parts.detector import PartDetector
from bovw.detection.parts.ffld_file import MAX_SIDE
from bovw.detection.parts.mixture import Component, Part, with_mirrors
from bovw.detection.parts.settings import PartSettings
from bovw.detection.parts.starting import in_three_d
from bovw.detection.windows.latent_svm import DEFORMATION_TERMS
from bovw.detection.windows.negatives import NegativeCache
from bovw.detection.windows.pyramid import CELL_FEATURES
from bovw.support.archive import Archive, as_number, as_whole


@dataclass
class PartTrainingState:
    """A part model in training, and how far the training has come."""

    #: One component of each mirrored pair, or each component if nothing is mirrored.
    components: list[Component]
    #: Each component's negative examples: background windows that it has scored high.
    caches: list[NegativeCache]
    rounds_done: int = 0
    #: How many scenes have been scanned for negatives. After the last scene comes the first again.
    next_scene: int = 0
    #: The number of objects that gave a positive example in the last round.
    n_placed: int = 0

    def detector(self, name: str, settings: PartSettings) -> PartDetector:
        """Make a detector of the components as they are now."""
        components = self.components
        if settings.three_d:
            components = [in_three_d(component) for component in components]
        if settings.mirror == "pair":
            components = with_mirrors(components)
        return PartDetector(name, list(components), settings.interval, settings.padding)

    def packed(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The header and the arrays of a checkpoint."""
        shapes = []
        arrays = {}
        for n, (component, cache) in enumerate(zip(self.components, self.caches, strict=True)):
            parts = [[part.weights.shape, part.anchor] for part in component.parts]
            shapes.append({"root": component.root.shape, "parts": parts, "bias": component.bias})
            arrays[f"{n}.vector"] = component.vector()
            arrays |= cache.arrays(str(n))
        header = {
            "rounds": self.rounds_done,
            "next_scene": self.next_scene,
            "placed": self.n_placed,
            "components": shapes,
        }
        return header, arrays


def empty_caches(components: list[Component], settings: PartSettings) -> list[NegativeCache]:
    """Make an empty cache of negatives for each component."""
    return [NegativeCache(settings.cache) for _ in components]


def stored_state(archive: Archive, settings: PartSettings) -> PartTrainingState:
    """Read the state that was `packed` into a checkpoint."""
    header = archive.header
    components = []
    caches = []
    for n, facts in enumerate(header["components"]):
        blank = _blank_component(facts)
        length = blank.root.size + sum(p.weights.size + DEFORMATION_TERMS for p in blank.parts)
        vector = archive.array(f"{n}.vector", length)
        components.append(blank.with_vector(vector, as_number(facts["bias"])))
        cache = NegativeCache(settings.cache)
        cache.restore(archive, str(n), length)
        caches.append(cache)
    if not components:
        raise ValueError("there is no component")
    return PartTrainingState(
        components,
        caches,
        rounds_done=as_whole(header["rounds"], 0, 2 * settings.relabel),
        next_scene=as_whole(header["next_scene"], 0),
        n_placed=as_whole(header["placed"], 0),
    )


def _blank_component(facts: dict[str, Any]) -> Component:
    """Make a component with the shapes and anchors in a checkpoint's header, and no weights yet."""

    def blank(shape: list[int]) -> np.ndarray:
        rows, columns, _ = (as_whole(side, 1, MAX_SIDE) for side in shape)
        return np.empty((rows, columns, CELL_FEATURES))

    parts = []
    for shape, anchor in facts["parts"]:
        x, y = (as_whole(offset, -2 * MAX_SIDE, 2 * MAX_SIDE) for offset in anchor)
        parts.append(Part(blank(shape), (x, y), np.empty(DEFORMATION_TERMS)))
    return Component(blank(facts["root"]), parts, 0)
