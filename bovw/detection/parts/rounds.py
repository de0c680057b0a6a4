"""One round of training a part model, as a latent SVM.

Annotations give each object's box, but not which component it belongs to or where the root and the
parts lie (see `mixture.py`). Those choices are latent, so a round has two steps:

1. Relabel: the model so far makes these choices for each object, which gives the positive examples.
2. Mine and solve, in turns. To mine is to scan background scenes and keep the windows that score
   high as negative examples. To solve is to train the SVM on all the examples so far.
"""

from collections.abc import Sequence
from contextlib import closing
from math import ceil
from typing import NamedTuple

import cv2
import numpy as np

from bovw.data.annotations import Scene
from bovw.data.decode import read_image
from bovw.detection.matching import count_objects
from bovw.detection.parts.examples import hard_negatives, latent_positives
from bovw.detection.parts.settings import PartSettings
from bovw.detection.parts.starting import ROOT_CELL
from bovw.detection.parts.state import PartTrainingState
from bovw.detection.windows.latent_svm import ComponentExamples, Solution, objective, solve
from bovw.detection.windows.negatives import MARGIN, Negative, add_to_caches, require_negatives
from bovw.detection.windows.positives import MAX_OBJECTS, shuffled, training_boxes
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map
from bovw.support.progress import shown_by, stage

#: The most negatives that one scene gives for each component.
_MOST_NEGATIVES = 50
#: If fewer scenes than this are free of objects, scenes with objects are mined too.
_FEWEST_BACKGROUNDS = 50
#: With this many objects or fewer, each gives several positives. Its picture is enlarged slightly
#: for each, by less than the step between two pyramid levels.
_FEW_OBJECTS = 1000
_SCALES_FOR_FEW = 3
#: Mining has converged when fresh negatives raise the objective by less than this share.
_CONVERGED = 0.03


class RoundScenes(NamedTuple):
    """The scenes that give a round its positives and negatives for the class `name`."""

    name: str
    with_objects: list[Scene]
    #: The boxes (n, 4) of the objects in `with_objects` that are not difficult.
    boxes: np.ndarray
    backgrounds: list[Scene]

    @property
    def n_scales(self) -> int:
        """The number of scales at which each object is placed."""
        return _SCALES_FOR_FEW if len(self.boxes) <= _FEW_OBJECTS else 1


def round_scenes(scenes: Sequence[Scene], name: str, seed: int) -> RoundScenes:
    """Choose the scenes for positives, up to `MAX_OBJECTS`, and those for negatives."""
    scenes = shuffled(scenes, seed)
    with_objects = []
    n_objects = 0
    for scene in scenes:
        count = count_objects([scene])
        if count and n_objects < MAX_OBJECTS:
            with_objects.append(scene)
            n_objects += count
    # Scenes without objects come first, since a window on part of an object is a bad negative.
    backgrounds = [scene for scene in scenes if not scene.objects]
    others = [scene for scene in scenes if scene.objects and not scene.is_crop]
    backgrounds += others[: max(_FEWEST_BACKGROUNDS - len(backgrounds), 0)]
    return RoundScenes(name, with_objects, training_boxes(with_objects, name), backgrounds)


def train_round(
    state: PartTrainingState,
    scenes: RoundScenes,
    settings: PartSettings,
    n_jobs: int | None,
    *,
    title: str,
    until_converged: bool,
) -> None:
    """Advance the state by one round, in which every background is mined once.

    With `until_converged`, mining goes on until new negatives hardly raise the SVM's objective.
    Either way the SVM is solved at most `settings.datamine` times, and then the round ends.
    """
    rng = np.random.default_rng([settings.seed, state.rounds_done])
    # C is the SVM's cost of an error, and an error on a positive costs J times as much. An object
    # gives a positive at each scale, so these positives share its cost.
    C = settings.C
    J = settings.J / scenes.n_scales
    positives = _relabel(state, scenes, settings, n_jobs, f"{title}: objects")
    unseen = len(scenes.backgrounds)
    with stage(f"{title}: mining", unseen) as advance, shown_by(None):
        for _ in range(settings.datamine):
            seen = _mine(state, scenes, unseen or len(scenes.backgrounds), settings, n_jobs)
            problems = _svm_problems(state, positives)
            current = [Solution(c.vector(), c.bias) for c in state.components]
            before = objective(problems, current, C, J)
            solutions = solve(problems, C, J, rng)
            after = objective(problems, solutions, C, J)
            for n, (weights, bias) in enumerate(solutions):
                state.components[n] = state.components[n].with_vector(weights, bias)
                state.caches[n].rescore(weights, bias)
            advance(min(seen, unseen))
            unseen = max(unseen - seen, 0)
            has_converged = before < (1 + _CONVERGED) * after
            if not unseen and (has_converged or not until_converged):
                break
    state.rounds_done += 1


def _svm_problems(state: PartTrainingState, positives: list[np.ndarray]) -> list[ComponentExamples]:
    require_negatives(state.caches)
    return [
        ComponentExamples(its_positives, cache.rows, len(component.parts))
        for its_positives, cache, component in zip(
            positives, state.caches, state.components, strict=True
        )
    ]


def _relabel(
    state: PartTrainingState,
    scenes: RoundScenes,
    settings: PartSettings,
    n_jobs: int | None,
    title: str,
) -> list[np.ndarray]:
    """Find each component's positives (n, length). A component that gets no object is dropped."""
    detector = state.detector(scenes.name, settings)
    zooms = 2 ** (np.arange(scenes.n_scales) / scenes.n_scales / settings.interval)

    def place(scene: Scene) -> list[tuple[int, np.ndarray]]:
        image = read_image(scene.path, colour=True)
        objects = scene.boxes[~scene.difficult]
        found = []
        for zoom in zooms:
            search = detector.search(cv2.resize(image, None, None, zoom, zoom))
            found += latent_positives(search, objects * zoom, settings.overlap, settings.facings())
        return found

    by_scene = parallel_map(place, scenes.with_objects, n_jobs, title)
    found = [positive for in_scene in by_scene for positive in in_scene]
    if not found:
        side = ROOT_CELL * min(np.prod(c.root.shape[:2]) for c in state.components) ** 0.5
        raise InputError(
            f"No window overlaps any {scenes.name} by {settings.overlap:g}. A part model needs "
            f"objects of about {side:.0f} pixels or more; use --method hog, or enlarge the "
            "pictures."
        )
    state.n_placed = ceil(len(found) / scenes.n_scales)
    by_component: dict[int, list[np.ndarray]] = {}
    for component, vector in found:
        by_component.setdefault(component, []).append(vector)
    winners = sorted(by_component)
    state.components = [state.components[n] for n in winners]
    state.caches = [state.caches[n] for n in winners]
    return [np.array(by_component[n]) for n in winners]


def _mine(
    state: PartTrainingState,
    scenes: RoundScenes,
    count: int,
    settings: PartSettings,
    n_jobs: int | None,
) -> int:
    """Scan up to `count` more backgrounds for negatives. Returns the number that were scanned.

    It stops early once there are enough new negatives to make the SVM worth solving again.
    """
    detector = state.detector(scenes.name, settings)
    if all(map(len, state.caches)):
        threshold: float = MARGIN
        enough = settings.cache // 2
    else:  # new filters' scores mean little yet, so take any windows, and solve sooner
        threshold = -np.inf
        enough = settings.cache // 5

    def scan(number: int) -> list[Negative]:
        scene = scenes.backgrounds[number]
        search = detector.search(read_image(scene.path, colour=True))
        return hard_negatives(search, scene, number, threshold, _MOST_NEGATIVES, settings.facings())

    numbers = [(state.next_scene + n) % len(scenes.backgrounds) for n in range(count)]
    seen = 0
    taken = np.zeros(len(state.caches), int)
    with closing(parallel_map(scan, numbers, n_jobs)) as scans:
        for found in scans:
            add_to_caches(found, state.caches)
            taken += np.bincount([negative.component for negative in found], minlength=len(taken))
            seen += 1
            if taken.max() >= enough and all(map(len, state.caches)):
                break
    state.next_scene += seen
    return seen
