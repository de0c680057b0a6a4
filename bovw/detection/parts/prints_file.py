"""The file beside a part model that remembers its training pictures, as FFLD's text cannot."""

import hashlib
from contextlib import suppress
from pathlib import Path

from bovw.data.copies import Prints
from bovw.support.archive import ModelFileError, reading_archive, write_archive

FORMAT, VERSION = "bovw training pictures", 1


def prints_path(model: Path) -> Path:
    """Where it lies."""
    return Path(f"{model}.pictures")


def write_prints(model: Path, prints: Prints) -> None:
    """Beside a model that has been written, if there are any."""
    if len(prints.digests):
        write_archive(
            prints_path(model), FORMAT, VERSION, {"model": _digest(model)}, prints.arrays()
        )


def read_prints(model: Path) -> Prints:
    """Empty unless the file is there, whole, and was written for this very model."""
    with suppress(ModelFileError), reading_archive(prints_path(model), FORMAT, VERSION) as archive:
        if archive.header["model"] == _digest(model):
            return Prints.stored(archive)
    return Prints.none()


def _digest(model: Path) -> str:
    return hashlib.sha256(model.read_bytes()).hexdigest()
