"""Saving and loading a classifier. docs/model-files.md describes the format."""

import os
from dataclasses import fields
from typing import Any

import numpy as np

from bovw.classification.model import Model
from bovw.classification.settings import PARAMETERS, Settings, checked, values
from bovw.data.copies import Prints
from bovw.encoding.codebook import Codebook
from bovw.encoding.coders import CODERS
from bovw.encoding.projection import Projection
from bovw.encoding.vectoriser import Vectoriser, channel_settings
from bovw.features.describe import descriptor_lengths
from bovw.support.archive import Archive, reading_archive, write_archive
from bovw.svm import BinarySvm
from bovw.svm.calibration import Calibration
from bovw.svm.kernels import Kernel

FORMAT, VERSION = "bovw classifier", 1


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write the model to exactly this path, replacing an earlier file only once it is whole."""
    header = {
        "settings": values(model.settings),
        "classes": model.classes.tolist(),
        "class_sizes": model.class_sizes,
        "sharpness": model.calibration.sharpness,
    }
    arrays: dict[str, Any] = {
        "weights": np.array([svm.weights for svm in model.svms]),
        "biases": np.array([svm.bias for svm in model.svms]),
        "gains": model.calibration.gains,
        **model.prints.arrays(),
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
    write_archive(path, FORMAT, VERSION, header, arrays)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model that `save_model` of this or an earlier version wrote."""
    with reading_archive(path, FORMAT, VERSION) as archive:
        return _assemble(archive)


def _assemble(archive: Archive) -> Model:
    header, array = archive.header, archive.array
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
        Prints.stored(archive),
    )
