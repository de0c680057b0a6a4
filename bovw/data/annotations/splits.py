"""The splits of a data set of scenes, and reading the one that is asked for.

A split has a *name*, such as val2017, and a *kind*: TRAIN, VALIDATION or TEST. The caller either
names the split that is *wanted*, or gives a *purpose*, TRAIN or TEST, for which one is chosen.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from bovw.data.annotations.paths import absolute
from bovw.data.annotations.scene_set import SceneSet, unannotated
from bovw.data.lists import preferring
from bovw.data.split_names import TEST, TRAIN, VALIDATION, choose_split, split_folders
from bovw.support.errors import InputError
from bovw.support.text import counted, listed

#: The name of a training split that includes the validation scenes.
_TRAINVAL = re.compile(r"train\W?_?val", re.IGNORECASE)


@dataclass(frozen=True)
class LazySplit:
    """A split whose scenes are read only on request, so that its faults stop no other split."""

    read: Callable[[], SceneSet]
    is_annotated: bool = True

    @classmethod
    def without_annotations(cls, pictures: list[Path]) -> LazySplit:
        """A split of pictures about which nothing is known."""
        return cls(lambda: unannotated(pictures), is_annotated=False)


@dataclass(frozen=True)
class DatasetSplits:
    """The splits that were found in a data set, before any is read."""

    #: A data set without splits has a single entry, named "".
    by_name: dict[str, LazySplit]
    #: TRAIN, VALIDATION or TEST, by the split's name. It is empty without splits.
    kinds: dict[str, str] = field(default_factory=dict)
    #: Files of the data set, for `SceneSet.files`.
    files: list[Path] = field(default_factory=list)
    #: What was left out, as phrases.
    notes: list[str] = field(default_factory=list)
    #: Annotation files that belong to no split.
    outside: list[Path] = field(default_factory=list)

    @property
    def is_annotated(self) -> bool:
        """Whether any of the data set's pictures are annotated."""
        return any(split.is_annotated for split in self.by_name.values())

    @property
    def annotated_kinds(self) -> dict[str, str]:
        """The kind of each split that has annotations, by its name."""
        return {name: kind for name, kind in self.kinds.items() if self.by_name[name].is_annotated}


def only_one(paths: Sequence[Path], what: str) -> Path:
    """The one path in a list. Several are an error."""
    check_at_most_one(paths, what)
    return paths[0]


def check_at_most_one(paths: Sequence[Path], what: str) -> None:
    """Refuse several paths. `what` is a plural for the message, such as "data sets"."""
    if len(paths) > 1:
        raise InputError(
            f"There are several {what}: {listed(list(map(str, paths)))}; give one of them."
        )


def read_split(
    path: Path, splits: DatasetSplits, wanted: str | None, purpose: str | None
) -> SceneSet:
    """Read the split that is `wanted`, or else the one that serves the purpose."""
    name = _choose(path, splits, wanted, purpose)
    found = splits.by_name[name].read()
    annotated = [other for other, split in splits.by_name.items() if split.is_annotated]
    if purpose == TRAIN and found.classes is None and annotated:
        raise InputError(
            f"Of the splits of {path}, only {listed(annotated)} can be trained on, since {name} "
            "is not annotated; choose one with --split."
        )

    notes = found.notes + splits.notes
    if splits.outside:
        outside = counted(len(splits.outside), "annotation file")
        notes.append(f"left out {outside} in no split, such as {splits.outside[0]}")
    if purpose == TEST and not wanted and TEST not in splits.annotated_kinds.values():
        tests = [other for other, kind in splits.kinds.items() if kind == TEST]
        if tests and name not in tests:
            notes.append(f"found no annotated pictures in the split {listed(tests)}")

    scenes = found.scenes
    if purpose == TRAIN and splits.kinds.get(name) == TRAIN:
        tested = _tested_pictures(path, splits, found, chosen_by_hand=bool(wanted))
        kept = [scene for scene in scenes if scene.path not in tested]
        # If no scene would be left, this is a toy set that tests on its training scenes on purpose.
        if 0 < len(kept) < len(scenes):
            left_out = counted(len(scenes) - len(kept), "scene")
            notes.append(f"left out {left_out} of {name}, on which tests are run")
            scenes = kept
    files = list(dict.fromkeys(splits.files + found.files))
    return replace(
        found, scenes=scenes, split=name or None, splits=splits.kinds, files=files, notes=notes
    )


def _tested_pictures(
    path: Path, splits: DatasetSplits, training: SceneSet, chosen_by_hand: bool
) -> set[Path]:
    """The training pictures that lie in a test folder, or are also in the split that tests use."""
    pictures = [scene.path for scene in training.scenes]
    folders = split_folders(path if path.is_dir() else path.parent, pictures)
    in_test_folder = {picture for picture in pictures if folders.kind_of(picture) == TEST}

    # Without a test split, tests use the validation split, so its pictures are held out too. But a
    # user who names the split, as in --split trainval, may mean to train on them.
    has_test = TEST in splits.annotated_kinds.values()
    held_out_kinds = [TEST] if has_test or chosen_by_hand else [TEST, VALIDATION]
    held_out: set[Path] = set()
    for name, kind in splits.kinds.items():
        if kind in held_out_kinds:
            with suppress(InputError):  # faults stop only the split that has them
                scenes = splits.by_name[name].read().scenes
                held_out.update(absolute(scene.path) for scene in scenes)
    return in_test_folder | {picture for picture in pictures if absolute(picture) in held_out}


def _choose(path: Path, splits: DatasetSplits, wanted: str | None, purpose: str | None) -> str:
    """The name of the split to read, which is "" in a data set without splits."""
    kinds = splits.kinds
    if not kinds:
        if wanted:
            raise InputError(
                f"{path} has no splits, so none is called {wanted}; leave out --split."
            )
        return ""
    if not wanted:
        if len(kinds) == 1 and not splits.outside:
            return next(iter(kinds))
        if not purpose:
            raise InputError(
                f"{path} has the splits {listed(list(kinds), 20)}; pass split= to choose one."
            )
        kinds = _candidates(splits, purpose)
    try:
        return choose_split(kinds, purpose or TEST, wanted)
    except InputError as error:
        advice = ""
        if splits.outside:
            file = splits.outside[0]
            other = file if file.suffix == ".json" else f"the folder of {file}"
            advice = f" Or give {other}."
        raise InputError(f"{path}: {error}{advice}") from None


def _candidates(splits: DatasetSplits, purpose: str) -> dict[str, str]:
    """The kind of each split worth choosing: annotated ones, and one of train and trainval."""
    kinds = splits.annotated_kinds
    training = [name for name in kinds if kinds[name] == TRAIN]
    held_out = [name for name in kinds if kinds[name] != TRAIN]
    usable = training if purpose == TRAIN else held_out
    if not usable:
        return splits.kinds
    # trainval is train plus val. It is the better choice only if val is not needed for tests.
    if TEST in kinds.values():
        training = preferring(training, _TRAINVAL.search)
    else:
        training = preferring(training, lambda name: not _TRAINVAL.search(name))
    return {name: kind for name, kind in kinds.items() if name in training or name in held_out}
