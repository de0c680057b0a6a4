"""The splits of annotated scenes, and reading the one that is asked for."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from bovw.data.annotations.scenes import SceneSet
from bovw.data.annotations.survey import absolute
from bovw.data.split_names import TEST, TRAIN, VALIDATION, choose_split, split_folders
from bovw.support.errors import InputError
from bovw.support.text import counted, listed

_WITH_VALIDATION = re.compile(r"train\W?_?val", re.IGNORECASE)


@dataclass(frozen=True)
class Part:
    """Scenes that are read only if they are chosen."""

    read: Callable[[], SceneSet]
    is_annotated: bool = True


@dataclass(frozen=True)
class Layout:
    """A data set's splits by name. One without splits has a single part, named ""."""

    parts: dict[str, Part]
    kinds: dict[str, str] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: Annotation files that belong to no split.
    outside: list[Path] = field(default_factory=list)

    @property
    def is_annotated(self) -> bool:
        """Whether any part is."""
        return any(part.is_annotated for part in self.parts.values())


def only_one(paths: Sequence[Path], what: str) -> Path:
    """The one path, where more would leave it open which is meant."""
    if len(paths) > 1:
        raise InputError(
            f"There are several {what}: {listed([*map(str, paths)])}; give one of them."
        )
    return paths[0]


def read_split(path: Path, layout: Layout, split: str | None, purpose: str | None) -> SceneSet:
    """The scenes of the split that is named, or else of the one that serves the purpose."""
    notes = list(layout.notes)
    if layout.outside:
        outside = counted(len(layout.outside), "annotation file")
        notes.append(f"left out {outside} in no split, such as {layout.outside[0]}")
    if not layout.kinds and split:
        raise InputError(f"{path} has no splits, so none is called {split}; leave out --split.")
    name = _choose(path, layout, split, purpose) if layout.kinds else ""
    found = layout.parts[name].read()
    annotated = [other for other, part in layout.parts.items() if part.is_annotated]
    if purpose == TRAIN and found.classes is None and annotated:
        raise InputError(
            f"Of the splits of {path}, only {listed(annotated)} can be trained on, since {name} "
            "is not annotated; choose one with --split."
        )
    usable = {other: layout.kinds.get(other) for other in annotated}
    if not split and TEST not in usable.values():
        tests = [other for other, kind in layout.kinds.items() if kind == TEST]
        if purpose == TEST and tests and name not in tests:
            notes.append(f"found no annotated pictures in the split {listed(tests)}")
    if purpose == TRAIN and layout.kinds.get(name) == TRAIN:
        tested = _tested_pictures(path, layout, found, chosen_by_hand=bool(split))
        kept = [scene for scene in found.scenes if scene.path not in tested]
        if 0 < len(kept) < len(found.scenes):  # a toy set may test on all that it trains on
            left_out = counted(len(found.scenes) - len(kept), "scene")
            notes.append(f"left out {left_out} of {name}, on which tests are run")
            found = replace(found, scenes=kept)
    return replace(
        found,
        split=name or None,
        splits=layout.kinds,
        files=list(dict.fromkeys(layout.files + found.files)),
        notes=found.notes + notes,
    )


def _tested_pictures(
    path: Path, layout: Layout, training: SceneSet, chosen_by_hand: bool
) -> set[Path]:
    """Those of the training pictures that lie in a test folder, or in the split that tests use."""
    pictures = [scene.path for scene in training.scenes]
    folders = split_folders(path if path.is_dir() else path.parent, pictures)
    tested = {picture for picture in pictures if folders.kind_of(picture) == TEST}

    annotated = {kind for name, kind in layout.kinds.items() if layout.parts[name].is_annotated}
    # Without a test split, tests use the validation split; --split trainval asks for it too.
    held_kinds = [TEST] if TEST in annotated or chosen_by_hand else [TEST, VALIDATION]
    held: set[Path] = set()
    for name, kind in layout.kinds.items():
        if kind in held_kinds:
            with suppress(InputError):  # faults stop only the split that has them
                held.update(absolute(scene.path) for scene in layout.parts[name].read().scenes)
    return tested | {picture for picture in pictures if absolute(picture) in held}


def _choose(path: Path, layout: Layout, split: str | None, purpose: str | None) -> str:
    kinds = layout.kinds
    if not split and len(kinds) == 1 and not layout.outside:
        return next(iter(kinds))
    if not split and not purpose:
        raise InputError(
            f"{path} has the splits {listed([*kinds], 20)}; pass split= to choose one."
        )
    if not split:
        kinds = _candidates(layout, purpose or TEST)
    try:
        return choose_split(kinds, purpose or TEST, split)
    except InputError as error:
        advice = ""
        if layout.outside:
            file = layout.outside[0]
            advice = f" Or give {'' if file.suffix == '.json' else 'the folder of '}{file}."
        raise InputError(f"{path}: {error}{advice}") from None


def _candidates(layout: Layout, purpose: str) -> dict[str, str]:
    """The splits without those that give way to a better one."""
    kinds = {name: kind for name, kind in layout.kinds.items() if layout.parts[name].is_annotated}
    if not any((kind == TRAIN) == (purpose == TRAIN) for kind in kinds.values()):
        return layout.kinds
    training = [name for name, kind in kinds.items() if kind == TRAIN]
    # The validation scenes are free to train on only where tests have scenes of their own.
    has_test = TEST in kinds.values()
    best = [name for name in training if bool(_WITH_VALIDATION.search(name)) == has_test]
    return {n: kind for n, kind in kinds.items() if kind != TRAIN or n in (best or training)}
