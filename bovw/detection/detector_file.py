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
    """Write the detector to this path, adding no extension. A failed write keeps the old file."""
    detector.save(Path(path))


def load_detector(path: str | os.PathLike[str]) -> BaseDetector:
    """Read a file from `save_detector`, or a part model from the C++ detector FFLD."""
    kind: type[BaseDetector] = resolve_name(_method_of(Path(path)).detector)
    return kind.load(Path(path))


def _method_of(path: Path) -> Method:
    """Recognise which method a model file belongs to."""
    # An unreadable file is passed over here, since `reading_detector` gives a better error for it.
    with suppress(OSError), path.open("rb") as file:
        start = file.read(256)
        for method in METHODS.values():
            if method.file_start and re.match(method.file_start, start):
                return method
    with reading_detector(path) as archive:
        # A checkpoint holds a usable detector only if it names a method, as a network's does.
        if archive.header["format"] != FORMAT and "method" not in archive.header:
            raise ModelFileError(f"{path} is an unfinished run; repeat its command to finish it.")
        return METHODS[archive.header.get("method", DEFAULT.name)]
