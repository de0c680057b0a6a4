"""The container of every model file: a NumPy .npz of plain arrays and one JSON header.

Loading runs no code.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bovw.support.errors import InputError
from bovw.support.files import atomic_write

MAX_BYTES = 16 * 2**30
#: The format of what `bovw embed` writes, which is for other programs and so has no header.
VECTORS = "bovw vector file"


class ModelFileError(InputError):
    """A file that is not a model that this version can use."""


@dataclass(frozen=True)
class Archive:
    """An open model file."""

    header: dict[str, Any]
    arrays: Mapping[str, np.ndarray]

    def array(self, name: str, *shape: int, dtype: type = np.float32) -> np.ndarray:
        """The named array, checked because compiled kernels trust it. -1 allows any length."""
        found: np.ndarray = np.ascontiguousarray(self.arrays[name], dtype)
        fits = all(size in (-1, got) for size, got in zip(shape, found.shape, strict=True))
        if not fits or (found.dtype.kind == "f" and not np.isfinite(found).all()):
            raise ValueError(f"{name} has the shape {found.shape}, or is not finite")
        return found


def as_number(value: object, low: float = -1e30, high: float = 1e30) -> float:
    """A header's value, which must be a number in this range. By default, one that fits float32."""
    if not (isinstance(value, int | float) and low <= value <= high):
        raise ValueError(f"{value!r} is not a number from {low} to {high}")
    return float(value)


def as_whole(value: object, low: int, high: int = 2**62) -> int:
    """A header's value, which must be a whole number in this range."""
    if not (isinstance(value, int) and low <= value <= high):
        raise ValueError(f"{value!r} is not a whole number from {low} to {high}")
    return value


def as_texts(value: object) -> list[str]:
    """A header's value, which must be a list of strings."""
    if not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
        raise ValueError(f"{value!r} is not a list of strings")
    return value


def write_archive(
    path: str | os.PathLike[str],
    kind: str,
    version: int,
    header: Mapping[str, Any],
    arrays: dict[str, Any],
) -> None:
    """Write to exactly this path, replacing an earlier file only once the new one is whole."""
    text = json.dumps({"format": kind, "version": version, **header})
    with atomic_write(Path(path)) as file:
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


def kind_of(path: Path) -> str | None:
    """The format of an .npz file, if it is one of this package's."""
    # Any other file fails in its own way.
    with suppress(Exception), path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
        if sorted(arrays.files) == ["paths", "vectors"]:
            return VECTORS
        return str(json.loads(arrays["header"].tobytes())["format"])
    return None


@contextmanager
def reading_archive(
    path: str | os.PathLike[str], kind: str, newest: int, *others: tuple[str, int]
) -> Iterator[Archive]:
    """Open a file of this kind and at most this version, or of the `others`.

    Whatever goes wrong inside the block is reported as damage.
    """
    versions = dict([(kind, newest), *others])
    foreign = ModelFileError(f"{path} is not a bovw model or index; give a file that bovw made.")
    try:
        with open(path, "rb") as file:
            if file.read(2) != b"PK":
                raise foreign
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
                if "header" not in arrays.files or not arrays.zip:
                    raise foreign
                if sum(entry.file_size for entry in arrays.zip.infolist()) > MAX_BYTES:
                    raise ModelFileError(f"{path} is over the limit of 16 GB.")
                header = json.loads(arrays["header"].tobytes())
                if header["format"] not in versions:
                    raise ModelFileError(f"{path} holds a {header['format']}, not a {kind}.")
                if as_whole(header["version"], 1) > (newest := versions[header["format"]]):
                    raise ModelFileError(
                        f"{path} has format version {header['version']}, and this bovw reads up "
                        f"to {newest}; upgrade bovw."
                    )
                yield Archive(header, arrays)
    except ModelFileError, ModuleNotFoundError, MemoryError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise ModelFileError(f"Cannot read {path}: {error.strerror}; check the path.") from None
    except Exception as error:  # zipfile, NumPy and json report damage in a dozen ways
        raise ModelFileError(
            f"{path} is damaged or cut short; copy it again or make it anew."
        ) from error
