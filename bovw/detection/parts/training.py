"""Training a part model (Felzenszwalb et al. 2010): first its roots alone, then with parts.

The root is the filter for the whole object; `mixture.py` describes the model. `starting.py` makes
the first guess at it, and `rounds.py` improves it.
"""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import replace

from bovw.data.annotations import Scene
from bovw.detection.checkpoint import Checkpoint, scenes_digest, with_stored_choices
from bovw.detection.mirroring import MirrorPairs
from bovw.detection.parts.detector import PartDetector
from bovw.detection.parts.mixture import Component, come_in_pairs, moves_in_scale
from bovw.detection.parts.rounds import RoundScenes, round_scenes, train_round
from bovw.detection.parts.settings import PARTS, PartSettings
from bovw.detection.parts.starting import first_roots, with_parts
from bovw.detection.parts.state import PartTrainingState, empty_caches, stored_state
from bovw.detection.preparation import prepare_scenes
from bovw.detection.thresholds import validate
from bovw.detection.windows.positives import shuffled
from bovw.support.errors import InputError
from bovw.support.parallel import single_threaded_libraries
from bovw.support.progress import stage


def train_parts(
    scenes: Sequence[Scene],
    name: str,
    settings: PartSettings | None = None,
    n_jobs: int | None = -1,
    start: PartDetector | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    mirror_pairs: MirrorPairs | None = None,
    validation: Sequence[Scene] = (),
) -> PartDetector:
    """Learn a part model that finds the objects of `scenes`, from nothing or onward from `start`.

    Each round is saved to the file `checkpoint`, so an interrupted call resumes when it is
    repeated. The `validation` scenes choose the threshold. Without any, some of `scenes` are held
    out for that, and learned from in one last round. `mirror_pairs` are classes that are each
    other's mirror image (see `detection/mirroring.py`); by default they are found from the scenes.
    """
    settings = (settings or PartSettings()).checked()
    given = list(start.components) if start else []
    saved = Checkpoint(checkpoint, _identity(scenes, given, settings), settings)
    with single_threaded_libraries():
        data = prepare_scenes(
            scenes, validation, settings, n_jobs, as_one_class=True, mirror_pairs=mirror_pairs
        )
        state = None
        if saved.is_resumable():
            with stage("Resuming from the checkpoint"), saved.reading() as archive:
                data = with_stored_choices(data, archive, default_held=[])
                state = stored_state(archive, settings)
        settings = _decided(settings, given, data.mirror_pairs)
        training = round_scenes(data.split.training, name, settings.seed)
        state = state or _first_state(training, given, settings, n_jobs)

        root_rounds = 0 if start else settings.relabel // 2
        total = root_rounds + settings.relabel
        for number in range(state.rounds_done, total):
            if number == root_rounds:
                _add_parts(state, settings)
            kind = "roots" if number < root_rounds else "parts"
            title = f"Round {number + 1} of {total}, {kind}"
            is_last = number == total - 1
            train_round(state, training, settings, n_jobs, title=title, until_converged=is_last)
            saved.save(data, *state.packed())

        validated = validate(state.detector(name, settings), data.split.validation, n_jobs)
        if data.held_out:
            training = round_scenes(scenes, name, settings.seed)
            title = "With the held-out scenes"
            train_round(state, training, settings, n_jobs, title=title, until_converged=True)

    fingerprints = data.seen_pictures(n_jobs)
    if start:  # the pictures that `start` was trained on are no fair test of this model either
        fingerprints = start.fingerprints + fingerprints
    left_out = len(training.boxes) - state.n_placed
    counts = {"scenes": len(scenes), "objects": state.n_placed, "left_out": left_out}
    return replace(
        state.detector(name, settings),
        thresholds=validated.thresholds,
        fingerprints=fingerprints,
        history=counts | validated.history() | settings.values() | data.history(),
    )


def _identity(
    scenes: Sequence[Scene], given: list[Component], settings: PartSettings
) -> dict[str, str]:
    """What tells this run's checkpoint from another's: hashes of its scenes and its first model."""
    distinct = given[::2] if come_in_pairs(given) else given
    weights = b"".join(component.vector().tobytes() for component in distinct)
    return {
        "scenes": scenes_digest(shuffled(scenes, settings.seed)),
        "method": PARTS.name,
        "model": hashlib.sha256(weights).hexdigest(),
    }


def _decided(
    settings: PartSettings, given: list[Component], mirror_pairs: MirrorPairs
) -> PartSettings:
    """Settle `mirror` and `three_d`, which depend on the scenes and on the `given` model too."""
    if settings.mirror == "pair" and not come_in_pairs(given):
        raise InputError(
            "--mirror pair goes on only from a model in which each component is followed by "
            "its mirror image; drop it, or drop -m."
        )
    is_mirrored = settings.mirror != "none" and come_in_pairs(given) and not mirror_pairs
    return replace(
        settings,
        mirror="pair" if is_mirrored else "none",
        three_d=settings.three_d or moves_in_scale(given),
    )


def _first_state(
    scenes: RoundScenes, given: list[Component], settings: PartSettings, n_jobs: int | None
) -> PartTrainingState:
    """Start from the `given` components, or else from roots trained on random negatives."""
    if given:
        components = given[:: settings.facings()]
    else:
        components = first_roots(
            scenes.with_objects, scenes.backgrounds, scenes.boxes, settings, n_jobs
        )
    return PartTrainingState(components, empty_caches(components, settings))


def _add_parts(state: PartTrainingState, settings: PartSettings) -> None:
    """Give parts to the components that have none. The negatives so far no longer fit them."""
    state.components = [c if c.parts else with_parts(c) for c in state.components]
    state.caches = empty_caches(state.components, settings)
