"""Saving and loading a classifier. docs/model-files.md describes the format.

A file has a JSON header of plain values, and named arrays. Two names in it differ from the code's:
"sharpness" is the softmax's inverse temperature, and "framing" is the preprocessing.
"""

import os
from typing import Any

import numpy as np

from bovw.classification.channels import build_channels, build_preprocessing
from bovw.classification.model import Model
from bovw.classification.model_header import check_header
from bovw.classification.novelty import Novelty
from bovw.classification.settings import Settings
from bovw.data.copies import Fingerprints
from bovw.encoding.vectoriser import Vectoriser, header_entries
from bovw.support.archive import Archive, ModelFileError, reading_archive, write_archive
from bovw.support.errors import InputError
from bovw.svm.calibration import Calibration
from bovw.svm.kernels import Kernel
from bovw.svm.one_versus_all import BinarySvm

FORMAT = "bovw classifier"
VERSION = 3


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write the model to exactly this path, replacing an earlier file only once it is whole."""
    header, arrays = model.vectoriser.saved()
    novelty_header, novelty_arrays = model.novelty.saved()
    header |= {
        **novelty_header,
        "findings": model.findings,
        "settings": model.settings.values(),
        "classes": model.classes.tolist(),
        "class_sizes": model.class_sizes,
        "sharpness": model.calibration.inverse_temperature,
    }
    arrays |= {
        "weights": np.array([svm.weights for svm in model.svms]),
        "biases": np.array([svm.bias for svm in model.svms]),
        "gains": model.calibration.gains,
        **novelty_arrays,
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
    """Add the list of channels, which version 1 left to be worked out from its settings."""
    settings = Settings.restored(header["settings"])
    return header | header_entries(build_preprocessing(settings), build_channels(settings))


def _assemble(header: dict[str, Any], archive: Archive) -> Model:
    settings = Settings.restored(header["settings"])
    vectoriser = Vectoriser.restored(header, archive)
    n_classes = len(header["classes"])
    # A linear SVM has a weight for each entry of a picture's vector. A kernel SVM has a weight for
    # each row of `basis`, the support vectors, of which there may be any number (-1).
    if settings.kernel == "linear":
        basis = None
        weights = archive.array("weights", n_classes, vectoriser.length)
    else:
        basis = archive.array("basis", -1, vectoriser.length)
        weights = archive.array("weights", n_classes, len(basis), dtype=float)
    biases = archive.array("biases", n_classes, dtype=float).tolist()
    gains = archive.array("gains", n_classes, dtype=float)
    novelty = Novelty.restored(archive)
    if not (weights.size and novelty.examples.size):
        raise ValueError("an array has no rows")
    svms = [
        BinarySvm(label, weights[row], biases[row], Kernel.of(settings), basis)
        for row, label in enumerate(header["classes"])
    ]
    return Model(
        settings=settings,
        vectoriser=vectoriser,
        svms=svms,
        calibration=Calibration(gains, float(header["sharpness"])),
        class_sizes=header["class_sizes"],
        findings=header.get("findings", ""),
        fingerprints=Fingerprints.stored(archive),
        novelty=novelty,
    )
