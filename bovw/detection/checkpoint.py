"""The file from which an interrupted training run resumes."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from bovw.data.annotations import Scene
from bovw.support.archive import Archive, as_whole, reading_archive, write_archive
from bovw.support.errors import InputError
from bovw.support.parameters import Parameters

FORMAT, VERSION = "bovw checkpoint", 1


def scenes_digest(scenes: Sequence[Scene]) -> str:
    """From names and sizes, not whole paths, so that a run survives a move to another machine."""
    contents = [
        (s.path.name, s.path.stat().st_size, [(o.label, o.box, o.difficult) for o in s.objects])
        for s in scenes
    ]
    return hashlib.sha256(json.dumps(contents).encode()).hexdigest()


def stored_held(archive: Archive, n_scenes: int) -> list[int] | None:
    """The numbers of the scenes that a run holds out. Older runs do not say."""
    if "held" not in archive.header:
        return None
    return [as_whole(index, 0, n_scenes - 1) for index in archive.header["held"]]


class Checkpoint:
    """Belongs to one run: its scenes, its settings and other `facts`. Without a path, does nothing.

    Another run's checkpoint is neither resumed nor, until that run has finished, replaced.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None,
        scenes: Sequence[Scene],
        settings: Parameters,
        **facts: str,
    ) -> None:
        self.path = None if path is None else Path(path)
        self.run = {"scenes": scenes_digest(scenes), **facts, **settings.values()}
        self._before = {name: rule.before for name, rule in settings.rules().items()}

    def is_resumable(self) -> bool:
        """Whether this run was begun and not finished."""
        if not self.path or not self.path.exists():
            return False
        with self.reading() as archive:
            if as_whole(archive.header["finished"], 0, 1):
                return False
            # A parameter that the file lacks came later, and the run has its old behaviour.
            saved = dict(archive.header["run"])
            saved |= {name: value for name, value in self._before.items() if name not in saved}
            is_older_than_auto = "twins" not in archive.header
        if is_older_than_auto and saved.get("mirror") != "none":
            # Such a run mirrored everything, and goes on so unless it is now told not to.
            saved["mirror"] = "auto" if self.run["mirror"] == "none" else self.run["mirror"]
        changed = [name for name, value in saved.items() if self.run.get(name) != value]
        if changed:
            raise InputError(
                f"{self.path} is an unfinished run that differs in {', '.join(changed[:4])}; "
                "repeat its command to resume it, delete it, or give -r another name."
            )
        return True

    def reading(self) -> AbstractContextManager[Archive]:
        """Open what `save` wrote."""
        return reading_archive(self.path or "", FORMAT, VERSION)

    def save(
        self, header: Mapping[str, Any], arrays: dict[str, Any], finished: bool = False
    ) -> None:
        """Replace the last checkpoint, once this one is whole."""
        if self.path:
            header = {"run": self.run, "finished": finished, **header}
            write_archive(self.path, FORMAT, VERSION, header, arrays)
