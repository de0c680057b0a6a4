"""Saving and loading a classifier. docs/model-files.md describes the format."""

import os
from typing import Any

import numpy as np

from bovw.classification.model import Model
from bovw.classification.model_header import check_header
from bovw.classification.novelty import Novelty
from bovw.classification.recipes import planned
from bovw.classification.settings import Settings
from bovw.data.copies import Fingerprints
from bovw.encoding.vectoriser import Vectoriser
from bovw.support.archive import Archive, ModelFileError, reading_archive, write_archive
from bovw.support.errors import InputError
from bovw.svm.calibration import Calibration
from bovw.svm.kernels import Kernel
from bovw.svm.one_versus_all import BinarySvm

FORMAT, VERSION = "bovw classifier", 3


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write the model to exactly this path, replacing an earlier file only once it is whole."""
    header, arrays = model.vectoriser.saved()
    novelty, examples = model.novelty.saved()
    header |= {
        **novelty,
        "findings": model.findings,
        "settings": model.settings.values(),
        "classes": model.classes.tolist(),
        "class_sizes": model.class_sizes,
        "sharpness": model.calibration.sharpness,
    }
    arrays |= {
        "weights": np.array([svm.weights for svm in model.svms]),
        "biases": np.array([svm.bias for svm in model.svms]),
        "gains": model.calibration.gains,
        **examples,
        **model.fingerprints.arrays(),
    }
    if model.svms[0].basis is not None:
        arrays["basis"] = model.svms[0].basis
    write_archive(path, FORMAT, VERSION, header, arrays)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model that `save_model` of this or an earlier version wrote."""
    with reading_archive(path, FORMAT, VERSION) as archive:
        header = archive.header
        try:
            if header["version"] == 1:
                header = _from_version_1(header)
            check_header(header)
            model = _assemble(header, archive)
        except InputError as error:
            raise ModelFileError(
                f"{path} is damaged; copy it again or train it anew. In its header, {error}"
            ) from None
    for channel in model.vectoriser.channels:
        channel.extractor.prepare()
    return model


def _from_version_1(header: dict[str, Any]) -> dict[str, Any]:
    """It lists no channels, since its flat settings say what they are. Its arrays are the same."""
    return header | planned(Settings.restored(header["settings"])).saved()[0]


def _assemble(header: dict[str, Any], archive: Archive) -> Model:
    settings, vectoriser = (
        Settings.restored(header["settings"]),
        Vectoriser.restored(header, archive),
    )
    classes, count = header["classes"], len(header["classes"])
    if settings.kernel == "linear":
        basis, weights = None, archive.array("weights", count, vectoriser.length)
    else:
        basis = archive.array("basis", -1, vectoriser.length)
        weights = archive.array("weights", count, len(basis), dtype=float)
    kernel, biases = Kernel.of(settings), archive.array("biases", count, dtype=float).tolist()
    novelty = Novelty.restored(archive)
    if not (weights.size and novelty.examples.size):
        raise ValueError("an array has no rows")
    return Model(
        settings,
        vectoriser,
        [BinarySvm(*svm, kernel, basis) for svm in zip(classes, weights, biases, strict=True)],
        Calibration(archive.array("gains", count, dtype=float), float(header["sharpness"])),
        header["class_sizes"],
        Fingerprints.stored(archive),
        novelty,
        header.get("findings", ""),
    )
