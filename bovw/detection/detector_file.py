"""Saving and loading a detector of any kind. docs/model-files.md describes the formats."""

import os
import re
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

from bovw.detection.base import FORMAT, BaseDetector, reading_detector
from bovw.detection.methods import DEFAULT, METHODS
from bovw.detection.options import Method
from bovw.support.archive import ModelFileError


def save_detector(detector: BaseDetector, path: str | os.PathLike[str]) -> None:
    """Write the detector to exactly this path, replacing an earlier file only once it is whole."""
    detector.save(Path(path))


def load_detector(path: str | os.PathLike[str]) -> BaseDetector:
    """Read what `save_detector` of this or an earlier version wrote, or one of FFLD's models."""
    kind: type[BaseDetector] = resolve_name(_method_of(Path(path)).detector)
    return kind.load(Path(path))


def _method_of(path: Path) -> Method:
    """Recognise which method a model file belongs to."""
    # If the file cannot be read, opening it as an archive says why.
    with suppress(OSError), path.open("rb") as file:
        start = file.read(256)
        for method in METHODS.values():
            if method.file_start and re.match(method.file_start, start):
                return method
    with reading_detector(path) as archive:
        if archive.header["format"] != FORMAT and "method" not in archive.header:
            raise ModelFileError(f"{path} is an unfinished run; repeat its command to finish it.")
        return METHODS[archive.header.get("method", DEFAULT.name)]
