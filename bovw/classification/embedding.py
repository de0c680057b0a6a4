"""Exporting the vectors that a model makes of pictures, for use in other programs."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from bovw.classification.model import Model
from bovw.data.decode import UnreadableImageError
from bovw.data.pictures import Source
from bovw.support.errors import InputError
from bovw.support.files import atomic_write
from bovw.support.parallel import parallel_map

_LITTLE_ENDIAN_FLOAT32 = "<f4"


def vectors_of(
    model: Model,
    sources: Sequence[Source],
    n_jobs: int | None,
    on_error: Callable[[InputError], object],
) -> Iterator[tuple[Source, np.ndarray]]:
    """Yield each readable picture with its vector (D,). The others' errors go to `on_error`."""

    def vector(source: Source) -> np.ndarray | UnreadableImageError:
        image = model.vectoriser.preprocessing.image_or_error(source)
        return model.vector(image) if isinstance(image, np.ndarray) else image

    outcomes = parallel_map(vector, sources, n_jobs, "Encoding pictures")
    for source, outcome in zip(sources, outcomes, strict=True):
        if isinstance(outcome, np.ndarray):
            yield source, outcome
        else:
            on_error(outcome)


def save_vectors(path: Path, rows: Iterable[tuple[Source, np.ndarray]]) -> tuple[int, int]:
    """Write `paths` and `vectors` to an .npz, a row at a time. Returns the vectors' shape."""
    names = []
    # An .npz is a zip of .npy files. An .npy file starts with its array's shape, which is known
    # only once every picture has been read. Until then, the numbers wait in a temporary file.
    with atomic_write(path) as file, TemporaryFile(dir=path.parent) as numbers:
        for source, vector in rows:
            names.append(str(source))
            numbers.write(vector.astype(_LITTLE_ENDIAN_FLOAT32).tobytes())
        if not names:
            raise InputError(f"No picture could be read, so {path} was not written.")
        shape = len(names), len(vector)
        numbers.seek(0)
        with ZipFile(file, "w") as archive:
            with archive.open("paths.npy", "w", force_zip64=True) as entry:
                npy.write_array(entry, np.array(names), allow_pickle=False)
            with archive.open("vectors.npy", "w", force_zip64=True) as entry:
                header = {"descr": _LITTLE_ENDIAN_FLOAT32, "fortran_order": False, "shape": shape}
                npy.write_array_header_1_0(entry, header)
                shutil.copyfileobj(numbers, entry)
    return shape
