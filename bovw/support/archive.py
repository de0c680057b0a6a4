"""Reading and writing archives, the container of every saved model, detector and index.

An archive is a NumPy .npz of plain arrays and one JSON header, so loading it runs no code. The
header names the archive's kind, such as "bovw index", and the version of that format.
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

#: An archive that would unpack to more than this is refused, in case it fills the memory.
MAX_BYTES = 16 * 2**30
#: The name that `kind_of` gives to a file of vectors from `bovw embed`. Such a file is meant for
#: other programs, so it has no header to name its kind, only the arrays "paths" and "vectors".
VECTOR_FILE_KIND = "bovw vector file"
#: An .npz is a zip file, and those start with these bytes.
_ZIP_SIGNATURE = b"PK"


class ModelFileError(InputError):
    """The error for a file that this version cannot use as a model, a detector or an index."""


@dataclass(frozen=True)
class Archive:
    """The header and the arrays of an open archive."""

    header: dict[str, Any]
    arrays: Mapping[str, np.ndarray]

    def array(self, name: str, *shape: int, dtype: type = np.float32) -> np.ndarray:
        """Read an array, which must be finite and have this shape. -1 allows any length.

        For example, `archive.array("words", -1, 64)` reads any number of rows of 64 numbers.
        The shape matters: the loops that Numba compiles (see jit.py) do not check their indices,
        so they would read past the end of an array that is too short.
        """
        found: np.ndarray = np.ascontiguousarray(self.arrays[name], dtype)
        fits = all(size in (-1, got) for size, got in zip(shape, found.shape, strict=True))
        is_finite = found.dtype.kind != "f" or np.isfinite(found).all()
        if not (fits and is_finite):
            raise ValueError(f"{name} has the shape {found.shape}, or is not finite")
        return found


def as_number(value: object, low: float = -1e30, high: float = 1e30) -> float:
    """Check that a header's value is a number in this range. The default range fits float32."""
    if not (isinstance(value, int | float) and low <= value <= high):
        raise ValueError(f"{value!r} is not a number from {low} to {high}")
    return float(value)


def as_whole(value: object, low: int, high: int = 2**62) -> int:
    """Check that a header's value is a whole number in this range."""
    if not (isinstance(value, int) and low <= value <= high):
        raise ValueError(f"{value!r} is not a whole number from {low} to {high}")
    return value


def as_texts(value: object) -> list[str]:
    """Check that a header's value is a list of strings."""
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
    """Write an archive, adding no ".npz" to `path`. An old file stays until the new is whole."""
    text = json.dumps({"format": kind, "version": version, **header})
    with atomic_write(Path(path)) as file:
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


def kind_of(path: Path) -> str | None:
    """The kind of a file that this package wrote, such as "bovw index", or None for any other."""
    # Reading some other file as an archive can raise almost any error.
    with suppress(Exception), path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
        if sorted(arrays.files) == ["paths", "vectors"]:
            return VECTOR_FILE_KIND
        return str(json.loads(arrays["header"].tobytes())["format"])
    return None


@contextmanager
def reading_archive(
    path: str | os.PathLike[str], kind: str, newest: int, *others: tuple[str, int]
) -> Iterator[Archive]:
    """Open an archive of this kind, whose version is at most `newest`.

    `others` are pairs (kind, newest version) that are accepted too. An error inside the caller's
    `with` block, such as a failed `as_number`, is reported as damage to the file.
    """
    newest_by_kind = dict([(kind, newest), *others])
    try:
        with open(path, "rb") as file:
            if file.read(len(_ZIP_SIGNATURE)) != _ZIP_SIGNATURE:
                raise _not_an_archive(path)
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
                header = _read_header(arrays, path)
                if header["format"] not in newest_by_kind:
                    raise ModelFileError(f"{path} holds a {header['format']}, not a {kind}.")
                _check_version(header["version"], newest_by_kind[header["format"]], path)
                yield Archive(header, arrays)
    except ModelFileError, ModuleNotFoundError, MemoryError:  # these already say what is wrong
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise ModelFileError(f"Cannot read {path}: {error.strerror}; check the path.") from None
    except Exception as error:  # zipfile, NumPy and json report damage in a dozen ways
        raise ModelFileError(
            f"{path} is damaged or cut short; copy it again or make it anew."
        ) from error


def _read_header(arrays: np.lib.npyio.NpzFile, path: str | os.PathLike[str]) -> dict[str, Any]:
    if "header" not in arrays.files or not arrays.zip:
        raise _not_an_archive(path)
    if sum(entry.file_size for entry in arrays.zip.infolist()) > MAX_BYTES:
        raise ModelFileError(f"{path} is over the limit of 16 GB.")
    return json.loads(arrays["header"].tobytes())


def _check_version(version: object, newest: int, path: str | os.PathLike[str]) -> None:
    if as_whole(version, 1) > newest:
        raise ModelFileError(
            f"{path} has format version {version}, and this bovw reads up to {newest}; "
            "upgrade bovw."
        )


def _not_an_archive(path: str | os.PathLike[str]) -> ModelFileError:
    return ModelFileError(f"{path} is not a bovw model or index; give a file that bovw made.")
