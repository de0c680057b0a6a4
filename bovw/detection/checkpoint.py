"""The file from which an interrupted training run resumes."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bovw.data.annotations import Scene
from bovw.detection.options import CHECKPOINT_FORMAT, CHECKPOINT_VERSION
from bovw.detection.preparation import PreparedScenes
from bovw.detection.validation import ValidationSplit
from bovw.support.archive import Archive, as_texts, as_whole, reading_archive, write_archive
from bovw.support.errors import InputError
from bovw.support.parameters import Parameters


def scenes_digest(scenes: Sequence[Scene]) -> str:
    """A hash of the scenes' file names, file sizes and objects. Their folder does not affect it."""
    contents = []
    for scene in scenes:
        objects = [(item.label, item.box, item.difficult) for item in scene.objects]
        contents.append((scene.path.name, scene.path.stat().st_size, objects))
    return hashlib.sha256(json.dumps(contents).encode()).hexdigest()


@dataclass(frozen=True)
class Checkpoint:
    """The checkpoint file of one run of training. Without a `path`, nothing is saved.

    If the file belongs to a different run that is unfinished, `is_resumable` raises an error. So
    that run is neither resumed with the wrong data nor overwritten.
    """

    path: str | os.PathLike[str] | None
    #: The method's name and hashes of the inputs. Runs are the same if this and `settings` agree.
    identity: Mapping[str, str]
    settings: Parameters

    @property
    def _run(self) -> dict[str, Any]:
        return {**self.identity, **self.settings.values()}

    def is_resumable(self) -> bool:
        """Whether this run was begun and not finished."""
        if not self.path or not Path(self.path).exists():
            return False
        with self.reading() as archive:
            if as_whole(archive.header["finished"], 0, 1):
                return False
            saved = dict(archive.header["run"])
            # Files have had "twins", the mirror pairs, since the version that added --mirror auto.
            is_older_than_auto = "twins" not in archive.header
        for name, rule in self.settings.rules().items():
            saved.setdefault(name, rule.default)  # an older file lacks the newer parameters
        run = self._run
        if is_older_than_auto and saved["mirror"] != "none":
            # Such a run mirrored every scene. That matches any setting now, except "none".
            saved["mirror"] = "auto" if run["mirror"] == "none" else run["mirror"]
        changed = [name for name, value in saved.items() if run.get(name) != value]
        if changed:
            raise InputError(
                f"{self.path} is an unfinished run that differs in {', '.join(changed[:4])}; "
                "repeat its command to resume it, delete it, or give -r another name."
            )
        return True

    def reading(self) -> AbstractContextManager[Archive]:
        """Open the checkpoint's archive."""
        return reading_archive(self.path or "", CHECKPOINT_FORMAT, CHECKPOINT_VERSION)

    def save(
        self,
        data: PreparedScenes,
        header: Mapping[str, Any],
        arrays: dict[str, Any],
        finished: bool = False,
    ) -> None:
        """Save what was decided about the scenes, and the method's own `header` and `arrays`."""
        if self.path:
            choices = {"twins": data.mirror_pairs, "held": data.split.held}
            header = {"run": self._run, "finished": finished, **header, **choices}
            write_archive(self.path, CHECKPOINT_FORMAT, CHECKPOINT_VERSION, header, arrays)


def with_stored_choices(
    data: PreparedScenes, archive: Archive, default_held: list[int]
) -> PreparedScenes:
    """Take over a checkpoint's mirror pairs and held-out scenes, so that its run goes on as it was.

    An older checkpoint stores neither. Its run had no mirror pairs (see `mirroring.py`), and held
    out the scenes at the positions `default_held`.
    """
    pairs = [(first, second) for first, second in map(as_texts, archive.header.get("twins", []))]
    last = len(data.scenes) - 1
    held = [as_whole(index, 0, last) for index in archive.header.get("held", default_held)]
    if held != data.split.held:
        data = replace(data, split=ValidationSplit.of(data.scenes, held))
    return replace(data, mirror_pairs=pairs)
