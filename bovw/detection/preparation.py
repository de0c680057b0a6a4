"""What every detector's training starts with: fingerprints, a validation split and mirror pairs.

A fingerprint identifies a picture and its near copies (`data/copies.py`). A mirror pair is two
classes that are each other's mirror image, such as "turn left" and "turn right" (`mirroring.py`).
"""

from collections.abc import Sequence
from dataclasses import dataclass

from bovw.data.annotations import Scene
from bovw.data.copies import Fingerprints
from bovw.detection.mirroring import MirrorPairs, find_mirror_pairs
from bovw.detection.options import TrainingSettings
from bovw.detection.validation import ValidationSplit, choose_split


@dataclass(frozen=True)
class PreparedScenes:
    """The scenes that a training was given, and what was decided about them."""

    scenes: Sequence[Scene]
    fingerprints: Fingerprints
    split: ValidationSplit
    #: The classes that mirroring would turn into each other.
    mirror_pairs: MirrorPairs

    @property
    def held_out(self) -> list[Scene]:
        """The validation scenes that were taken from `scenes`, and so may be learned afterwards."""
        return self.split.validation if self.split.held else []

    def seen_pictures(self, n_jobs: int | None) -> Fingerprints:
        """The fingerprints of the training and validation pictures, which are no fair test."""
        if self.split.held:  # the validation scenes are among `scenes`
            return self.fingerprints
        paths = [scene.path for scene in self.split.validation]
        return self.fingerprints + Fingerprints.of(paths, n_jobs)

    def history(self) -> dict[str, MirrorPairs]:
        """The mirror pairs, if there are any, for a detector's `history`. Files call them twins."""
        return {"twins": self.mirror_pairs} if self.mirror_pairs else {}


def prepare_scenes(
    scenes: Sequence[Scene],
    validation: Sequence[Scene],
    settings: TrainingSettings,
    n_jobs: int | None,
    *,
    as_one_class: bool,
    mirror_pairs: MirrorPairs | None,
) -> PreparedScenes:
    """Fingerprint the scenes, choose those to validate on, and find the mirror pairs.

    `as_one_class` says that all objects are learned as one class. `mirror_pairs` are found from the
    scenes if they are None.
    """
    if not settings.looks_for_mirror_pairs():
        mirror_pairs = []
    elif mirror_pairs is None:
        mirror_pairs = find_mirror_pairs(scenes, n_jobs, as_one_class)
    fingerprints = Fingerprints.of([scene.path for scene in scenes], n_jobs)
    split = choose_split(scenes, validation, fingerprints, settings.validation, settings.seed)
    return PreparedScenes(scenes, fingerprints, split, mirror_pairs)
