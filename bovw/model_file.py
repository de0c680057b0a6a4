"""Model files: a NumPy .npz archive of plain arrays and one JSON header. Loading runs no code.

docs/model-files.md describes the format.
"""

import json
import os
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from bovw.encoding.codebook import Codebook
from bovw.encoding.coders import CODERS
from bovw.encoding.projection import Projection
from bovw.errors import InputError
from bovw.features.describe import descriptor_lengths
from bovw.files import atomic_write
from bovw.model import Model
from bovw.settings import PARAMETERS, Settings, checked, values
from bovw.svm import BinarySvm
from bovw.svm.calibration import Calibration
from bovw.svm.kernels import Kernel
from bovw.vectoriser import Vectoriser, channel_settings

FORMAT, VERSION = "bovw classifier", 1
MAX_BYTES = 16 * 2**30


class ModelFileError(InputError):
    """A file that is not a model that this version can use."""


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write the model to exactly this path, replacing an earlier file only once it is whole."""
    header = {
        "format": FORMAT,
        "version": VERSION,
        "settings": values(model.settings),
        "classes": model.classes.tolist(),
        "class_sizes": model.class_sizes,
        "sharpness": model.calibration.sharpness,
    }
    arrays: dict[str, Any] = {
        "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
        "weights": np.array([svm.weights for svm in model.svms]),
        "biases": np.array([svm.bias for svm in model.svms]),
        "gains": model.calibration.gains,
        "digests": np.array(sorted(model.digests), np.uint64),
    }
    if model.svms[0].basis is not None:
        arrays["basis"] = model.svms[0].basis
    for channel, codebook in enumerate(model.vectoriser.codebooks):
        parts: dict[object, Any] = {
            "projection": codebook.projection,
            **dict(enumerate(codebook.coders)),
        }
        for name, part in parts.items():
            arrays |= {f"{channel}.{name}.{f.name}": getattr(part, f.name) for f in fields(part)}
    with atomic_write(Path(path)) as file:
        np.savez(file, **arrays)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model that `save_model` of this or an earlier version wrote."""
    foreign = ModelFileError(f"{path} is not a bovw model; make one with `bovw train`.")
    try:
        with open(path, "rb") as file:
            if file.read(2) != b"PK":
                raise foreign
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                assert archive.zip is not None
                if "header" not in archive.files:
                    raise foreign
                if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_BYTES:
                    raise ModelFileError(f"{path} is over the limit of 16 GB for a model.")
                header = json.loads(archive["header"].tobytes())
                if header["format"] != FORMAT:
                    raise foreign
                if header["version"] > VERSION:
                    raise ModelFileError(
                        f"{path} has format version {header['version']}, and this bovw reads up "
                        f"to {VERSION}; upgrade bovw."
                    )
                return _assemble(header, archive)
    except ModelFileError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise ModelFileError(f"Cannot read {path}: {error.strerror}; check the path.") from None
    except Exception as error:  # zipfile, NumPy and json report damage in a dozen ways
        raise ModelFileError(
            f"{path} is damaged or cut short; copy it again or train it anew."
        ) from error


def _assemble(header: dict[str, Any], archive: Any) -> Model:
    # The compiled kernels trust their inputs, so every shape is checked here.
    def array(name: str, *shape: int, dtype: type = np.float32) -> np.ndarray:
        found: np.ndarray = np.ascontiguousarray(archive[name], dtype)
        expected = tuple(len(found) if size < 0 else size for size in shape)
        if found.shape != expected or not np.isfinite(found).all():
            raise ValueError(f"{name} has the shape {found.shape}, or is not finite")
        return found

    settings = checked(Settings(**{n: header["settings"][n] for n in PARAMETERS}), Settings)
    lengths, codebooks, total = descriptor_lengths(settings), [], 0
    for channel, (own, _) in enumerate(channel_settings(settings, len(lengths))):
        length, coder = lengths[channel], CODERS[own.encoder]
        width = min(own.dimensions or length, length) // own.vocabularies
        projection = Projection(
            array(f"{channel}.projection.mean", length),
            array(f"{channel}.projection.matrix", length, width * own.vocabularies),
        )
        shapes = {"branches": (-1, width), "priors": (own.words,)}
        coders = [
            coder(
                **{
                    f.name: array(
                        f"{channel}.{n}.{f.name}", *shapes.get(f.name, (own.words, width))
                    )
                    for f in fields(coder)  # type: ignore[arg-type]
                }
            )
            for n in range(own.vocabularies)
        ]
        codebooks.append(Codebook(own, projection, coders))
        per_cell = own.vocabularies * own.words * (coder.moments * width or 1)
        total += per_cell * sum(side * side for side in own.cells)

    classes, count = header["classes"], len(header["classes"])
    if count < 2 or len(set(classes)) != count or len(header["class_sizes"]) != count:
        raise ValueError("the classes do not fit together")
    basis = None if settings.kernel == "linear" else array("basis", -1, total)
    if basis is None:
        weights = array("weights", count, total)
    else:
        weights = array("weights", count, len(basis), dtype=float)
    kernel = Kernel.of(settings)
    biases = array("biases", count, dtype=float).tolist()
    return Model(
        settings,
        Vectoriser(codebooks),
        [BinarySvm(*svm, kernel, basis) for svm in zip(classes, weights, biases, strict=True)],
        Calibration(array("gains", count, dtype=float), float(header["sharpness"])),
        [int(size) for size in header["class_sizes"]],
        frozenset(array("digests", -1, dtype=np.uint64).tolist()),
    )
